//! The wake-up protocol of one worker. `tests/wake_up.rs` checks this file with loom.
//!
//! Whoever has work publishes it under a lock, then rings. The worker answers the bell, looks for work under the same
//! locks, and waits only if nobody has rung since it answered.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::sync::{AtomicU32, Condvar, Mutex, lock, sleep};

const BUSY: u32 = 0;
const RUNG: u32 = 1;
const SPINNING: u32 = 2;
const ASLEEP: u32 = 3;

pub struct Bell {
    state: AtomicU32,
    bed: Mutex<()>,
    alarm: Condvar,
}

impl Bell {
    /// The bell of a worker that has not started, which counts as asleep.
    pub fn new() -> Self {
        Self { state: AtomicU32::new(ASLEEP), bed: Mutex::new(()), alarm: Condvar::new() }
    }

    /// Makes the worker look for work once more. Returns whether it was idle, and so will look at once.
    pub fn ring(&self) -> bool {
        // If the worker looked before the work was published, that lock also shows us its answer.
        if self.is_rung() {
            return false;
        }
        let before = self.state.swap(RUNG, AcqRel);
        if before == ASLEEP {
            drop(lock(&self.bed));
            self.alarm.notify_one();
        }
        before >= SPINNING
    }

    pub fn is_rung(&self) -> bool {
        self.state.load(Relaxed) == RUNG
    }

    pub fn is_spinning(&self) -> bool {
        self.state.load(Relaxed) == SPINNING
    }

    /// Called by the worker before it looks for work. Pairs with the swap in `ring`.
    pub fn answer(&self) {
        self.state.swap(BUSY, AcqRel);
    }

    /// Returns once the bell has been rung since the last answer. Sleeps after `spin` returns.
    pub fn wait(&self, spin: impl FnOnce()) {
        if self.state.compare_exchange(BUSY, SPINNING, AcqRel, Acquire).is_err() {
            return;
        }
        spin();
        if self.is_rung() {
            return;
        }
        let mut bed = lock(&self.bed);
        if self.state.compare_exchange(SPINNING, ASLEEP, AcqRel, Acquire).is_ok() {
            while self.state.load(Acquire) == ASLEEP {
                bed = sleep(&self.alarm, bed);
            }
        }
    }
}
