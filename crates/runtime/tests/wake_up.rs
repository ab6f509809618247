//! Checks the workers' wake-up protocol under every interleaving and memory ordering that loom can produce.

#[path = "../src/pool/bell.rs"]
mod bell;

/// What `bell` imports, from loom.
mod sync {
    use loom::sync::MutexGuard;
    pub use loom::sync::atomic::AtomicU32;
    pub use loom::sync::{Condvar, Mutex};

    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }

    pub fn sleep<'a, T>(condition: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        condition.wait(guard).unwrap()
    }
}

use std::sync::Arc;

use bell::Bell;
use sync::{Mutex, lock};

/// One worker serves `senders` threads with `each` pieces of work. A lost wake-up is a deadlock, which loom reports.
fn deliver(senders: usize, each: usize) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(4);
    model.check(move || {
        let (bell, inbox) = (Arc::new(Bell::new()), Arc::new(Mutex::new(0)));
        for (bell, inbox) in std::iter::repeat_n((bell.clone(), inbox.clone()), senders) {
            loom::thread::spawn(move || {
                for _ in 0..each {
                    *lock(&inbox) += 1;
                    bell.ring();
                }
            });
        }
        loop {
            bell.answer();
            if *lock(&inbox) == senders * each {
                break;
            }
            bell.wait(|| assert!(bell.is_spinning() || bell.is_rung()));
        }
    });
}

#[test]
fn no_ring_of_one_sender_is_lost() {
    deliver(1, 3);
}

#[test]
fn no_ring_of_racing_senders_is_lost() {
    deliver(2, 1);
}
