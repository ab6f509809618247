//! What a context knows of its queues.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use weft_process::lock;

use super::{Orderings, Queue};
use crate::device::Device;
use crate::ffi::Object;

/// Bounds the released memory that the commands of a host that never flushes keep alive.
const MAX_HELD_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Roster {
    /// Those of released queues stay while they have work.
    orderings: Mutex<Vec<Arc<Orderings>>>,
    /// At most one on-device queue for each device.
    defaults: Mutex<Vec<(usize, Weak<Object<Queue>>)>>,
    /// What [`Roster::count_held`] has been told since it last flushed.
    held_bytes: AtomicUsize,
}

fn key(device: &Object<Device>) -> usize {
    device.handle().as_pointer().addr()
}

impl Roster {
    pub(super) fn add(&self, orderings: Arc<Orderings>) {
        let mut all = lock(&self.orderings);
        // Pruning only before the list would grow keeps the cost of a queue constant.
        if all.len() == all.capacity() {
            all.retain(|other| Arc::strong_count(other) > 1 || !other.iter().all(weft_runtime::Queue::is_idle));
        }
        all.push(orderings);
    }

    fn for_all(&self, call: fn(&weft_runtime::Queue)) {
        let all = lock(&self.orderings).clone();
        all.iter().flat_map(|orderings| orderings.iter()).for_each(call);
    }

    pub fn finish_all(&self) {
        self.for_all(weft_runtime::Queue::flush);
        self.for_all(weft_runtime::Queue::finish);
    }

    /// Notes that the host has released memory which commands may still hold.
    pub fn count_held(&self, bytes: usize) {
        if self.held_bytes.fetch_add(bytes, Relaxed) + bytes >= MAX_HELD_BYTES {
            self.held_bytes.store(0, Relaxed);
            self.for_all(weft_runtime::Queue::flush);
        }
    }

    /// The default on-device queue.
    pub fn default_for(&self, device: &Object<Device>) -> Option<Arc<Object<Queue>>> {
        lock(&self.defaults).iter().find(|row| row.0 == key(device))?.1.upgrade()
    }

    pub(super) fn set_default(&self, queue: &Object<Queue>) {
        let mut defaults = lock(&self.defaults);
        defaults.retain(|row| row.0 != key(&queue.device) && row.1.strong_count() != 0);
        defaults.push((key(&queue.device), Arc::downgrade(&queue.share())));
    }
}
