//! Turns errors and panics into status codes, and tells the user why.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use opencl_sys::{CL_OUT_OF_RESOURCES, CL_SUCCESS, cl_int};
use weft_process::log;

use super::{Kind, Object, Out};
use crate::context::Context;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error(Box<(cl_int, String)>);

impl Error {
    #[cold]
    pub fn new(code: cl_int, reason: std::fmt::Arguments) -> Self {
        Self(Box::new((code, reason.to_string())))
    }

    pub fn code(&self) -> cl_int {
        self.0.0
    }

    /// The same reason under the code that another entry point uses for it.
    pub fn with_code(mut self, code: cl_int) -> Self {
        self.0.0 = code;
        self
    }

    #[cold]
    fn report(self, function: &str, context: Option<&Object<Context>>) -> cl_int {
        let (code, reason) = *self.0;
        let message = format!("{function}: {reason} (error {code})");
        log::write(&message);
        if let Some(context) = context {
            context.notify(&message);
        }
        code
    }
}

/// An [`Error`] from a code and a formatted reason.
macro_rules! error {
    ($code:expr, $($reason:tt)+) => { $crate::ffi::Error::new($code, format_args!($($reason)+)) };
}

/// Returns an [`Error`] unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::ffi::error!($($error)+));
        }
    };
}
pub(crate) use {ensure, error};

#[inline(always)]
fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(error!(CL_OUT_OF_RESOURCES, "internal error; set WEFT_LOG=1 to see where")))
}

/// The body of an entry point that returns a status.
#[inline(always)]
pub fn status<'a>(
    function: &str,
    context: impl FnOnce() -> Option<&'a Object<Context>>,
    body: impl FnOnce() -> Result<()>,
) -> cl_int {
    guarded(body).map_or_else(|error| error.report(function, context()), |()| CL_SUCCESS)
}

/// The body of an entry point that returns a pointer.
#[inline(always)]
pub fn create<'a, T: Created>(
    errcode_ret: Out<cl_int>,
    function: &str,
    context: impl FnOnce() -> Option<&'a Object<Context>>,
    body: impl FnOnce() -> Result<T>,
) -> *mut c_void {
    let mut pointer = ptr::null_mut();
    errcode_ret.set(status(function, context, || body()?.deliver(&mut pointer)));
    pointer
}

/// What such an entry point may return.
pub trait Created {
    fn deliver(self, pointer: &mut *mut c_void) -> Result<()>;
}

impl Created for *mut c_void {
    fn deliver(self, pointer: &mut *mut c_void) -> Result<()> {
        *pointer = self;
        Ok(())
    }
}

impl<T: Kind> Created for Arc<Object<T>> {
    fn deliver(self, pointer: &mut *mut c_void) -> Result<()> {
        self.hand_out().as_pointer().deliver(pointer)
    }
}

/// An object beside an error: a program that failed to link still carries its log.
impl<T: Created> Created for (T, Result<()>) {
    fn deliver(self, pointer: &mut *mut c_void) -> Result<()> {
        self.0.deliver(pointer).and(self.1)
    }
}
