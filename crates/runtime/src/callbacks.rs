//! The thread that runs event callbacks.
//!
//! On a worker, a slow callback would stall a device. On a waiting host thread, it could need a lock that the host
//! holds. Here it may do anything, even block on the queue that it came from.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};

use weft_process::fork::PerProcess;
use weft_process::{CpuMask, lock, sleep, thread};

type Call = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Mailbox {
    state: Mutex<State>,
    posted: Condvar,
}

#[derive(Default)]
struct State {
    calls: VecDeque<Call>,
    started: bool,
}

thread_local!(static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) });

pub fn is_current_thread() -> bool {
    IS_CALLBACK_THREAD.get()
}

/// Runs `call` soon, after all that were posted before it.
pub fn post(call: Call) {
    static MAILBOX: PerProcess<Mailbox> = PerProcess::new();
    let mailbox = MAILBOX.get();
    let mut state = lock(&mailbox.state);
    state.started = state.started || thread::spawn(c"weft-callbacks", &CpuMask::of_process(), || deliver(mailbox));
    if state.started {
        state.calls.push_back(call);
        drop(state);
        mailbox.posted.notify_one();
    } else {
        drop(state);
        call();
    }
}

fn deliver(mailbox: &Mailbox) {
    IS_CALLBACK_THREAD.set(true);
    let mut state = lock(&mailbox.state);
    loop {
        state = match state.calls.pop_front() {
            Some(call) => {
                drop(state);
                call();
                lock(&mailbox.state)
            }
            None => sleep(&mailbox.posted, state),
        };
    }
}
