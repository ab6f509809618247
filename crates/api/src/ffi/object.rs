//! The objects behind OpenCL handles.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use opencl_sys::cl_int;

use super::{Result, ensure, error};
use crate::context::Context;
use crate::dispatch::{DISPATCH, Dispatch};

/// Tells the kinds of object apart. The values are unlikely in other memory.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Tag {
    Platform = 0x7ef7_c101,
    Device,
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
    CommandBuffer,
    MutableCommand,
    Semaphore,
}

pub trait Kind: Send + Sync + Sized + 'static {
    const TAG: Tag;
    /// The error for a handle that is not of this kind, and the kind's name in its message.
    const INVALID: (cl_int, &'static str);

    /// Whose callback hears of errors about `object`.
    fn context_of(object: &Object<Self>) -> Option<&Object<Context>>;
}

/// What a loader of `cl_khr_icd` 2.0 wants to find in every object.
static DISPATCH_DATA: AtomicUsize = AtomicUsize::new(0);

pub fn set_dispatch_data<T>(existing: &Object<T>, data: usize) {
    DISPATCH_DATA.store(data, Relaxed);
    existing.header.dispatch_data.store(data, Relaxed);
}

/// The span of all objects so far. A number that is passed as a handle by mistake mostly lies outside, and is not read.
static LOWEST: AtomicUsize = AtomicUsize::new(usize::MAX);
static HIGHEST: AtomicUsize = AtomicUsize::new(0);

fn is_in_span(address: usize) -> bool {
    (LOWEST.load(Relaxed)..=HIGHEST.load(Relaxed)).contains(&address)
}

#[repr(C)]
struct Header {
    dispatch: &'static Dispatch,
    dispatch_data: AtomicUsize,
    /// Cleared on drop, which catches most uses of a destroyed object.
    tag: AtomicU32,
    /// The references that the host owns. Each also holds one count of the `Arc`.
    references: AtomicU32,
}

/// Always lives in an `Arc`.
#[repr(C)]
pub struct Object<T> {
    header: Header,
    value: T,
}

impl<T: Kind> Object<T> {
    pub fn new(value: T) -> Arc<Self> {
        let (dispatch_data, tag) = (DISPATCH_DATA.load(Relaxed).into(), (T::TAG as u32).into());
        let header = Header { dispatch: &DISPATCH, dispatch_data, tag, references: 0.into() };
        let object = Arc::new(Self { header, value });
        let address = Arc::as_ptr(&object).addr();
        if !is_in_span(address) {
            LOWEST.fetch_min(address, Relaxed);
            HIGHEST.fetch_max(address, Relaxed);
        }
        object
    }

    pub fn share(&self) -> Arc<Self> {
        // SAFETY: `new` is the only constructor, and the borrow keeps the `Arc` alive.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    /// The handle, without a reference for the host.
    pub fn handle(&self) -> Handle<T> {
        Handle(self)
    }

    /// Gives the host a reference.
    pub fn hand_out(self: Arc<Self>) -> Handle<T> {
        self.header.references.fetch_add(1, Relaxed);
        Handle(Arc::into_raw(self))
    }

    pub fn retain(&self) -> Result<()> {
        self.share().hand_out();
        Ok(())
    }

    pub fn reference_count(&self) -> u32 {
        self.header.references.load(Relaxed).max(1)
    }

    /// Whether the host has given up all its references.
    pub fn is_released(&self) -> bool {
        // Pairs with `Handle::release`, so that the last thread to release sees what the others did.
        self.header.references.load(Acquire) == 0
    }

    pub fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: a write to our own field; volatile, since the memory is about to be freed.
        unsafe { self.header.tag.as_ptr().write_volatile(0) };
    }
}

/// Null, or some live OpenCL object of any kind and vendor.
#[repr(transparent)]
pub struct Handle<T>(*const Object<T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T: Kind> Handle<T> {
    pub const NULL: Self = Self(ptr::null());

    pub fn of(object: Option<&Arc<Object<T>>>) -> Self {
        object.map_or(Self::NULL, |object| object.handle())
    }

    /// # Safety
    /// The host must have given `word` as a handle.
    pub unsafe fn from_word(word: u64) -> Self {
        Self(word as *const _)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn as_pointer(self) -> *mut c_void {
        self.0 as *mut c_void
    }

    fn checked<'a>(self) -> Option<&'a Object<T>> {
        if !is_in_span(self.0.addr()) || !self.0.is_aligned() {
            return None;
        }
        let header = self.0.cast::<Header>();
        // SAFETY: every vendor's objects begin with a dispatch pointer, and ours with a whole header.
        unsafe {
            let is_ours = ptr::eq(header.cast::<*const Dispatch>().read(), &DISPATCH);
            (is_ours && (*header).tag.load(Relaxed) == T::TAG as u32).then(|| &*self.0)
        }
    }

    /// The object, which the host keeps alive during its call. `label` names the argument in the error.
    pub fn get<'a>(self, label: &str) -> Result<&'a Object<T>> {
        self.checked().ok_or_else(|| error!(T::INVALID.0, "{label} ({:p}) is not a valid {}", self.0, T::INVALID.1))
    }

    pub fn context<'a>(self) -> Option<&'a Object<Context>> {
        self.checked().and_then(T::context_of)
    }

    pub fn release(self) -> Result<()> {
        let references = &self.get("the handle")?.header.references;
        let owned = references.fetch_update(Release, Relaxed, |count| count.checked_sub(1)).is_ok();
        ensure!(owned, T::INVALID.0, "the {} has been released more often than retained", T::INVALID.1);
        // SAFETY: the host's reference held this count.
        unsafe { Arc::decrement_strong_count(self.0) };
        Ok(())
    }
}

/// Lets `#[entry]` name the handle for a parameter of type `&Object<T>`.
pub trait Reference {
    type Kind;
}

impl<T> Reference for &Object<T> {
    type Kind = T;
}
