//! Tells the library why this process dies, so that the reason reaches the build log.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use weft_abi::protocol::{self, Reply};
use weft_llvm::sys::error_handling::LLVMInstallFatalErrorHandler;

/// A fault this close to the end of the stack is an overflow.
const GUARD_BYTES: usize = 1 << 20;

static STACK_END: AtomicUsize = AtomicUsize::new(0);
/// A signal handler cannot allocate, so its two messages are made beforehand.
static OVERFLOW_AND_CRASH: OnceLock<[Vec<u8>; 2]> = OnceLock::new();

pub fn report_crashes() {
    OVERFLOW_AND_CRASH.get_or_init(|| {
        ["the program's nesting is over the limit of the compiler's stack", "the compiler crashed"].map(frame)
    });
    std::panic::set_hook(Box::new(|panic| die(&format!("internal compiler error: {panic}"))));
    // SAFETY: zeros are a valid action, and both handlers have the signatures asked for.
    unsafe {
        LLVMInstallFatalErrorHandler(Some(on_fatal_error));
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGTRAP, libc::SIGFPE, libc::SIGABRT] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// To be called first thing on the compiling thread.
pub fn note_stack(bytes: usize) {
    STACK_END.store((&raw const bytes).addr() - bytes, Ordering::Relaxed);
}

pub fn die(reason: &str) -> ! {
    last_words(&frame(reason))
}

/// Runs no destructor, since another thread may be inside LLVM.
pub fn exit(status: c_int) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(status) }
}

fn frame(reason: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    _ = protocol::send(&mut bytes, &Reply::Died(format!("error: {reason}\n")));
    bytes
}

fn last_words(frame: &[u8]) -> ! {
    // SAFETY: the bytes are live.
    unsafe { libc::write(libc::STDIN_FILENO, frame.as_ptr().cast(), frame.len()) };
    exit(1)
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a string.
    die(&format!("internal compiler error: {}", unsafe { CStr::from_ptr(reason) }.to_string_lossy()))
}

extern "C" fn on_signal(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a record, and these signals all carry an address or plain numbers in its place.
    let overflow = unsafe { (*info).si_addr() }.addr().abs_diff(STACK_END.load(Ordering::Relaxed)) < GUARD_BYTES;
    last_words(OVERFLOW_AND_CRASH.get().map_or(&[], |frames| &frames[usize::from(!overflow)]))
}
