//! State that a forked child starts afresh.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The parent's value is abandoned in the child: its locks may be held by threads that do not exist there.
pub(crate) struct ProcessLocal<T: 'static>(AtomicPtr<(u32, T)>);

impl<T: Default + Sync> ProcessLocal<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&self) -> &'static T {
        let process = std::process::id();
        loop {
            // Pairs with the exchange below.
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: a published value is never freed.
            if let Some((_, value)) = unsafe { current.as_ref() }.filter(|(owner, _)| *owner == process) {
                return value;
            }
            let fresh = Box::into_raw(Box::new((process, T::default())));
            if self.0.compare_exchange(current, fresh, Ordering::Release, Ordering::Relaxed).is_err() {
                // SAFETY: it was never published.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

/// No panic leaves this crate's data unusable, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
