//! What a running kernel may ask of the runtime.

use std::ffi::c_void;
use std::panic::catch_unwind;

use weft_abi::launch::Service;

use crate::family::Member;
use crate::printf;

/// The [`weft_abi::launch::HostCall`] of every launch.
///
/// # Safety
/// `data` must be the record of `service`, and `context` the launch's own.
pub unsafe extern "C" fn host_call(context: *mut c_void, service: u32, data: *mut u8) -> i64 {
    // SAFETY: the caller's promise.
    let serve = || unsafe {
        match Service::from_number(service)? {
            Service::Printf => Some(printf::print(data)),
            Service::Report => {
                weft_program::check::report(&*data.cast());
                Some(0)
            }
            service => context.cast::<Member>().as_ref()?.serve(service, data).map(|answer| answer as i64),
        }
    };
    catch_unwind(serve).ok().flatten().unwrap_or(-1)
}
