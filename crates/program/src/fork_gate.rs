//! Keeps a `fork` apart from our calls of the dynamic loader, whose locks would stay held in the child.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

/// Each side counts itself in and then looks at the other, so at least one of them sees the other.
static LOADING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// The wait cannot end if the application forks in a library's constructor, or runs kernels in a fork handler.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) fn between_forks<T>(call: impl FnOnce() -> T) -> T {
    static HANDLERS: Once = Once::new();
    // SAFETY: the handlers are functions of this library, which is never unloaded.
    HANDLERS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(prepare), Some(in_parent), Some(in_child)) });
    let start = Instant::now();
    LOADING.fetch_add(1, SeqCst);
    while FORKING.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        LOADING.fetch_sub(1, SeqCst);
        pause();
        LOADING.fetch_add(1, SeqCst);
    }
    let result = call();
    LOADING.fetch_sub(1, SeqCst);
    result
}

fn pause() {
    thread::sleep(Duration::from_micros(50));
}

extern "C" fn prepare() {
    let start = Instant::now();
    FORKING.fetch_add(1, SeqCst);
    while LOADING.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        pause();
    }
}

extern "C" fn in_parent() {
    FORKING.fetch_sub(1, SeqCst);
}

extern "C" fn in_child() {
    LOADING.store(0, SeqCst);
    FORKING.store(0, SeqCst);
}
