//! The one clock of profiling, timers and scheduling, and waiting briefly on it.

/// Long enough for a hand-over between two running cores.
const BUSY_SPIN_NS: u64 = 3_000;
/// Bridges the gap between the launches of an interpreted host program; waking a sleeping core takes about 50 µs.
const SPIN_NS: u64 = 200_000;

/// Nanoseconds on `CLOCK_MONOTONIC`.
pub fn now() -> u64 {
    read(libc::CLOCK_MONOTONIC)
}

/// Changes every few milliseconds, and is several times cheaper to read.
pub(crate) fn coarse() -> u64 {
    read(libc::CLOCK_MONOTONIC_COARSE)
}

fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Polls for as long as that is cheaper than sleeping. Returns whether `ready` came true.
pub(crate) fn spin_until(ready: impl Fn() -> bool) -> bool {
    spin_for(SPIN_NS, ready)
}

/// Soon starts yielding, since the thread that we wait for may need this very CPU.
pub(crate) fn spin_for(nanoseconds: u64, ready: impl Fn() -> bool) -> bool {
    let start = now();
    loop {
        for _ in 0..8 {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        let waited = now() - start;
        if waited >= nanoseconds {
            return ready();
        }
        if waited >= BUSY_SPIN_NS {
            std::thread::yield_now();
        }
    }
}
