//! Strings and buffers that cross between Rust and LLVM.

use llvm_sys::{core::*, prelude::LLVMMemoryBufferRef};
use std::ffi::{CStr, CString, c_char, c_void};

/// The text up to its first NUL.
pub(crate) fn c_string(text: impl AsRef<[u8]>) -> CString {
    CString::new(text.as_ref().split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default()
}

/// # Safety
/// `data` is null or points to `length` bytes that outlive the result.
pub(crate) unsafe fn bytes<'a>(data: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), length) } }
}

/// # Safety
/// `message` is null or a string that LLVM allocated for the caller.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
/// The caller owns `buffer`.
pub(crate) unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the caller's promise.
    unsafe {
        let contents = bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        contents
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn weft_sink_append(sink: *mut c_void, data: *const c_char, size: usize) {
    // SAFETY: the shim passes back the vector that it was given, and `size` bytes.
    unsafe { (*sink.cast::<Vec<u8>>()).extend_from_slice(bytes(data, size)) }
}
