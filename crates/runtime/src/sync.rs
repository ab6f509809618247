//! The runtime's locks. The test of the wake-up protocol puts loom's in their place.
//!
//! Lock order: kernel arguments, queue, strand, event, then any one lock of the pool or the callback thread.
//! User code never runs under any of them.

pub(crate) use std::sync::atomic::AtomicU32;
pub(crate) use std::sync::{Condvar, Mutex};

pub(crate) use weft_process::{lock, sleep};
