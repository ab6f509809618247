//! Sends what kernels print to the C library's standard output, in order with the host's own text.

use weft_process::log;

/// The longest text of one call. There is no limit on a whole launch, as nothing is held back.
pub const PRINTF_BUFFER_BYTES: usize = 16 << 20;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Returns the result of the kernel's `printf`.
///
/// # Safety
/// As for [`weft_printf::format`].
pub unsafe fn print(record: *const u8) -> i64 {
    // SAFETY: the caller's promise.
    match unsafe { weft_printf::format(record) } {
        Ok(text) if text.len() <= PRINTF_BUFFER_BYTES => {
            // SAFETY: `text` is readable, and the C library locks its stream.
            let written = unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
            if written == text.len() { 0 } else { -1 }
        }
        Ok(_) => -1,
        Err(error) => {
            log::write(error);
            -1
        }
    }
}

pub fn flush() {
    // SAFETY: the C library locks its stream.
    unsafe { libc::fflush(stdout) };
}
