//! State that a forked child must not inherit, because the threads that serve it are gone.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many forks lie between the process that loaded the library and this one.
pub fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

/// Makes [`generation`] count. A racing second registration only makes it count in twos.
pub fn watch() {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    if !WATCHING.load(Ordering::Acquire) {
        // SAFETY: the handler is async-signal-safe, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        WATCHING.store(true, Ordering::Release);
    }
}

/// A lazy value that each forked child makes afresh. The parent's is left untouched, as its locks may be held.
pub struct PerProcess<T> {
    current: AtomicPtr<(u32, T)>,
    owns: PhantomData<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    fn if_current(&self, pointer: *mut (u32, T)) -> Option<&T> {
        // SAFETY: published boxes are freed only by `drop`.
        let (made_in, value) = unsafe { pointer.as_ref() }?;
        (*made_in == generation()).then_some(value)
    }

    /// Racing threads may each call `make`; one value wins.
    pub fn get_or(&self, make: impl Fn() -> T) -> &T {
        loop {
            let seen = self.current.load(Ordering::Acquire);
            if let Some(value) = self.if_current(seen) {
                return value;
            }
            watch();
            let fresh = Box::into_raw(Box::new((generation(), make())));
            if self.current.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Acquire).is_err() {
                // SAFETY: `fresh` was never shared.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl<T: Default> PerProcess<T> {
    pub fn get(&self) -> &T {
        self.get_or(T::default)
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let current = *self.current.get_mut();
        if self.if_current(current).is_some() {
            // SAFETY: the box was made by `get_or` in this process, and no borrow outlives `self`.
            drop(unsafe { Box::from_raw(current) });
        }
    }
}
