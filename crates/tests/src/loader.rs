//! Calls into the system's ICD loader.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use bytemuck::Pod;
use opencl_sys::{CL_SUCCESS, cl_int};

/// Calls an OpenCL function by its name. Must be inside `unsafe`.
#[macro_export]
macro_rules! cl {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| $crate::entry_point(stringify!($name)));
        let slot = |table: $crate::sys::cl_icd::cl_icd_dispatch| table.$name;
        fn typed_as<F: Copy>(_: impl Fn($crate::sys::cl_icd::cl_icd_dispatch) -> Option<F>) -> unsafe fn(&usize) -> F {
            std::mem::transmute_copy
        }
        typed_as(slot)(&ADDRESS)($($argument),*)
    }};
}

/// Calls an OpenCL function that returns a pointer, adding its status argument. Gives `Result<_, cl_int>`.
#[macro_export]
macro_rules! create {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut status = i32::MAX;
        let pointer = $crate::cl!($name($($argument,)* &raw mut status));
        if status == 0 { Ok(pointer) } else { Err(status) }
    }};
}

/// The address of a function of the loader.
pub fn entry_point(name: &str) -> usize {
    static LOADER: OnceLock<usize> = OnceLock::new();
    let loader = *LOADER.get_or_init(|| {
        crate::built("");
        // SAFETY: the name is a C string.
        unsafe { libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW) as usize }
    });
    assert!(loader != 0, "no ICD loader is installed");
    // SAFETY: the library is open and the name is a C string.
    let address = unsafe { libc::dlsym(loader as *mut c_void, CString::new(name).unwrap().as_ptr()) };
    assert!(!address.is_null(), "the loader has no {name}");
    address as usize
}

/// A function of an extension.
///
/// # Safety
/// `F` must be its type.
pub unsafe fn extension<F: Copy>(name: &CStr) -> F {
    // SAFETY: the caller's promise.
    unsafe {
        let address = cl!(clGetExtensionFunctionAddressForPlatform(crate::platform(), name.as_ptr()));
        assert!(!address.is_null(), "the platform has no {name:?}");
        std::mem::transmute_copy(&address)
    }
}

#[track_caller]
pub fn check(status: cl_int) {
    assert_eq!(status, CL_SUCCESS, "an OpenCL call failed; WEFT_LOG=1 says why");
}

/// The answer of a `clGet...Info` call, given a closure that supplies all but its last three arguments.
#[track_caller]
pub fn info_list<T: Pod>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Vec<T> {
    let mut size = 0;
    check(query(0, null_mut(), &mut size));
    let mut values = vec![T::zeroed(); size / size_of::<T>()];
    check(query(size_of_val(&*values), values.as_mut_ptr().cast(), null_mut()));
    values
}

#[track_caller]
pub fn info<T: Pod>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> T {
    let values = info_list(query);
    assert_eq!(values.len(), 1);
    values[0]
}

#[track_caller]
pub fn info_text(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    CStr::from_bytes_with_nul(&info_list(query)).unwrap().to_string_lossy().into_owned()
}
