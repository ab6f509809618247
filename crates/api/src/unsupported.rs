//! What fills the dispatch slots for sharing with OpenGL, EGL and Direct3D, none of which is offered.
//!
//! Their arguments are all integers or pointers, so one function serves every slot with the same place for the status.

use std::ffi::c_void;

use opencl_sys::CL_INVALID_OPERATION;
use weft_entry::entry;

use crate::ffi::{Result, error};

fn refuse<T>() -> Result<T> {
    Err(error!(CL_INVALID_OPERATION, "sharing with graphics APIs is not supported"))
}

#[entry]
fn interop_call() -> Result<()> {
    refuse()
}

macro_rules! constructors {
    ($($name:ident($($argument:ident)*))*) => {$(
        #[entry]
        fn $name($($argument: usize),*) -> Result<*mut c_void> {
            refuse()
        }
    )*};
}

constructors! {
    interop_create_2(_a _b)
    interop_create_3(_a _b _c)
    interop_create_4(_a _b _c _d)
    interop_create_5(_a _b _c _d _e)
}
