//! Predicts a launch's time from the kernel's earlier ones.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// How long a kernel's work-items have lately taken.
#[derive(Default)]
pub struct Pace {
    /// In 1/1024 ns for each item, on one thread. Zero until the first launch has ended.
    per_item: AtomicU64,
    /// The kernel spins on memory, so its time says nothing, and others may be waiting for it to start.
    waits: AtomicBool,
}

impl Pace {
    pub fn expected_ns(&self, items: u64) -> u64 {
        match self.per_item.load(Relaxed) {
            pace @ 1.. if !self.waits.load(Relaxed) => pace.checked_mul(items).map_or(u64::MAX, |time| time >> 10),
            _ => u64::MAX,
        }
    }

    pub fn is_unknown(&self) -> bool {
        self.per_item.load(Relaxed) == 0
    }

    pub fn record_waiting(&self) {
        self.waits.store(true, Relaxed);
    }

    /// Rises at once and falls gradually, since running a long launch on one thread is the costlier mistake.
    pub fn record(&self, items: u64, nanoseconds: u64) {
        let before = self.per_item.load(Relaxed);
        self.per_item.store((nanoseconds.saturating_mul(1024) / items).max(before - before / 3).max(1), Relaxed);
    }
}
