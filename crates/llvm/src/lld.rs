//! lld, in this process.

use crate::Error;
use crate::text::c_string;
use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

unsafe extern "C" {
    fn weft_lld_link(arguments: *const *const c_char, count: usize, log: *mut c_void) -> bool;
}

/// Runs `ld.lld ARGUMENTS`.
pub fn link(arguments: &[impl AsRef<[u8]>]) -> Result<(), Error> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let arguments: Vec<_> = std::iter::once(c_string("ld.lld")).chain(arguments.iter().map(c_string)).collect();
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut log = Vec::<u8>::new();
    // SAFETY: everything passed outlives the call, and the lock guards lld's global state.
    let linked = unsafe { weft_lld_link(pointers.as_ptr(), pointers.len(), (&raw mut log).cast()) };
    if linked { Ok(()) } else { Err(String::from_utf8_lossy(&log).into_owned()) }
}
