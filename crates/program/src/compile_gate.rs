//! Lets one thread at a time compile a kernel for its launches, so that threads with the same need compile once.

use std::sync::{Condvar, Mutex, PoisonError};
use weft_process::fork::PerProcess;
use weft_process::lock;

/// Not in each kernel, where a forked child would find it held by a thread that it does not have.
static GATES: PerProcess<Gates> = PerProcess::new();

#[derive(Default)]
struct Gates {
    /// The addresses of the kernels being compiled.
    held: Mutex<Vec<usize>>,
    released: Condvar,
}

pub(crate) struct CompileGate {
    gates: &'static Gates,
    kernel: usize,
}

impl CompileGate {
    pub fn enter<T>(kernel: &T) -> Self {
        let (gates, kernel) = (GATES.get(), std::ptr::from_ref(kernel).addr());
        let free = gates.released.wait_while(lock(&gates.held), |held| held.contains(&kernel));
        free.unwrap_or_else(PoisonError::into_inner).push(kernel);
        Self { gates, kernel }
    }
}

impl Drop for CompileGate {
    fn drop(&mut self) {
        lock(&self.gates.held).retain(|&kernel| kernel != self.kernel);
        self.gates.released.notify_all();
    }
}
