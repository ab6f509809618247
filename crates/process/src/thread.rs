//! Starts threads that the host process will not notice: detached, and deaf to its signals.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use weft_abi::launch::KERNEL_STACK_BYTES;

use crate::{CpuMask, FloatMode};

/// Beyond what kernels need: our own frames, and the host's thread-local storage.
const EXTRA_STACK_BYTES: usize = 2 << 20;
/// Blocking these would turn a fault in user code into a kill that bypasses the host's handler.
const FAULTS: [i32; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];

struct Start {
    name: &'static CStr,
    body: Box<dyn FnOnce() + Send>,
}

extern "C" fn begin(start: *mut c_void) -> *mut c_void {
    // SAFETY: `spawn` gave this thread the box.
    let start = unsafe { Box::from_raw(start.cast::<Start>()) };
    // SAFETY: the name is a C string.
    unsafe { libc::pthread_setname_np(libc::pthread_self(), start.name.as_ptr()) };
    let _mode = FloatMode::standard();
    (start.body)();
    ptr::null_mut()
}

/// Returns false if the system refuses another thread.
pub fn spawn(name: &'static CStr, cpus: &CpuMask, body: impl FnOnce() + Send + 'static) -> bool {
    let start = Box::into_raw(Box::new(Start { name, body: Box::new(body) }));
    // A CPU may have gone offline, or a sandbox may forbid pinning.
    let started = create(start, Some(cpus)) || create(start, None);
    if !started {
        // SAFETY: no thread took the box.
        drop(unsafe { Box::from_raw(start) });
    }
    started
}

fn create(start: *mut Start, cpus: Option<&CpuMask>) -> bool {
    let (mut attributes, mut blocked, mut previous) =
        (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    let (attributes, blocked, previous) = (attributes.as_mut_ptr(), blocked.as_mut_ptr(), previous.as_mut_ptr());
    // SAFETY: each structure is initialised by the first call that is given it, and `begin` expects `start`.
    unsafe {
        libc::pthread_attr_init(attributes);
        libc::pthread_attr_setdetachstate(attributes, libc::PTHREAD_CREATE_DETACHED);
        libc::pthread_attr_setstacksize(attributes, KERNEL_STACK_BYTES + EXTRA_STACK_BYTES);
        if let Some(cpus) = cpus {
            libc::pthread_attr_setaffinity_np(attributes, size_of::<CpuMask>(), cpus.0.as_ptr().cast());
        }
        libc::sigfillset(blocked);
        for fault in FAULTS {
            libc::sigdelset(blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked, previous);
        let status = libc::pthread_create(&mut 0, attributes, begin, start.cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, previous, ptr::null_mut());
        libc::pthread_attr_destroy(attributes);
        status == 0
    }
}
