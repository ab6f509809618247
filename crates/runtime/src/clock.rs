//! The one clock of profiling, timers and scheduling, and waiting briefly on it.

use std::cell::Cell;

/// Long enough for a hand-over between two running cores.
const BUSY_SPIN_NS: u64 = 3_000;
/// Bridges the gap between the launches of an interpreted host program; waking a sleeping core takes about 50 µs.
const SPIN_NS: u64 = 200_000;

/// A yield this long means that other work wants the CPU, and would take a whole time slice at each one.
const CROWDED_YIELD_NS: u64 = 500_000;
/// For this long afterwards the thread spins briefly without yielding, and then sleeps: a woken thread runs at once.
const CROWDED_NS: u64 = 50_000_000;
const CROWDED_SPIN_NS: u64 = 10_000;

thread_local!(static CROWDED_UNTIL: Cell<u64> = const { Cell::new(0) });

/// Nanoseconds on `CLOCK_MONOTONIC`.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Polls for as long as that is cheaper than sleeping. Returns whether `ready` came true.
pub(crate) fn spin_until(ready: impl Fn() -> bool) -> bool {
    spin_for(SPIN_NS, ready)
}

/// Soon starts yielding, since the thread that we wait for may need this very CPU.
pub(crate) fn spin_for(nanoseconds: u64, ready: impl Fn() -> bool) -> bool {
    let start = now();
    let is_crowded = start < CROWDED_UNTIL.get();
    let nanoseconds = if is_crowded { nanoseconds.min(CROWDED_SPIN_NS) } else { nanoseconds };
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
        if waited >= BUSY_SPIN_NS && !is_crowded {
            std::thread::yield_now();
            let back = now();
            if back - start - waited >= CROWDED_YIELD_NS {
                CROWDED_UNTIL.set(back + CROWDED_NS);
            }
        }
    }
}
