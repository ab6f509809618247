//! Locks that ignore poisoning: a caught panic fails one call, and must not fail every later one.
//!
//! Lock order: kernel arguments, queue, strand, event, then any one lock of the pool or the callback thread.
//! User code never runs under any of them.

pub(crate) use std::sync::atomic::AtomicU32;
pub(crate) use std::sync::{Condvar, Mutex};
use std::sync::{MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn sleep<'a, T>(condition: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    condition.wait(guard).unwrap_or_else(PoisonError::into_inner)
}
