//! Reuses the pages of large buffers for a host that keeps making and releasing them.
//!
//! Fresh pages cost several times as much as copying into them. Pages are kept only once the host has asked for a
//! size that it had just released, and only briefly, so a release otherwise returns its memory at once.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use weft_process::fork::PerProcess;
use weft_process::{CpuMask, lock, thread};

use crate::clock;
use crate::machine;
use crate::mapping::Mapping;

const KEPT_NS: u64 = 100_000_000;
const REMEMBERED_RELEASES: usize = 16;
/// At most this fraction of the machine's memory is kept.
const MEMORY_DIVISOR: usize = 16;

static RECENT: PerProcess<Mutex<Recent>> = PerProcess::new();

#[derive(Default)]
struct Recent {
    /// Oldest first.
    releases: VecDeque<Release>,
    /// Until when released pages are worth keeping.
    churns_until: u64,
    has_sweeper: bool,
}

struct Release {
    bytes: usize,
    expires: u64,
    pages: Option<Mapping>,
}

fn recent() -> &'static Mutex<Recent> {
    RECENT.get()
}

/// Pages with any contents, as from [`Mapping::huge`].
pub fn take(bytes: usize) -> Option<Mapping> {
    let (now, mut state) = (clock::now(), lock(recent()));
    let fits =
        |release: &Release| release.expires > now && (bytes..=bytes.saturating_add(bytes / 8)).contains(&release.bytes);
    if let Some(index) = state.releases.iter().rposition(fits) {
        state.churns_until = now + 10 * KEPT_NS;
        if let Some(pages) = state.releases.remove(index).and_then(|release| release.pages) {
            return Some(pages);
        }
    }
    drop(state);
    Mapping::huge(bytes).or_else(|| {
        lock(recent()).releases.clear();
        Mapping::huge(bytes)
    })
}

pub fn give(pages: Mapping) {
    let (now, bytes, mut pages) = (clock::now(), pages.bytes(), Some(pages));
    let mut state = lock(recent());
    let kept: usize = state.releases.iter().filter_map(|release| release.pages.as_ref()).map(Mapping::bytes).sum();
    let keeps = now < state.churns_until && kept + bytes <= machine::memory_bytes() as usize / MEMORY_DIVISOR;
    state.has_sweeper = state.has_sweeper || (keeps && thread::spawn(c"weft-sweeper", &CpuMask::of_process(), sweep));
    let release = Release { bytes, expires: now + KEPT_NS, pages: pages.take_if(|_| keeps && state.has_sweeper) };
    state.releases.push_back(release);
    let forgotten = (state.releases.len() > REMEMBERED_RELEASES).then(|| state.releases.pop_front());
    // Unmapping takes a while, so it comes after the lock.
    drop((state, forgotten, pages));
}

/// Ends once nothing is kept.
fn sweep() {
    let mut has_work = true;
    while has_work {
        std::thread::sleep(Duration::from_nanos(KEPT_NS));
        let (now, mut state) = (clock::now(), lock(recent()));
        let count = state.releases.partition_point(|release| release.expires <= now);
        let expired: Vec<_> = state.releases.drain(..count).collect();
        has_work = !state.releases.is_empty();
        state.has_sweeper = has_work;
        drop((state, expired));
    }
}
