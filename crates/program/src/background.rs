//! Threads that wait on the compiler for code that no launch is waiting for yet. They exist only while there is work.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use weft_process::fork::PerProcess;
use weft_process::{CpuMask, lock, thread};

type Job = Box<dyn FnOnce() + Send>;

static QUEUE: PerProcess<Mutex<Queue>> = PerProcess::new();

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    threads: usize,
}

pub(crate) fn cpus() -> usize {
    CpuMask::of_process().count()
}

/// How many jobs run at once.
pub(crate) fn threads() -> usize {
    cpus().clamp(1, 4)
}

/// Whether a compiler may be competing with kernels for the CPUs.
pub(crate) fn busy() -> bool {
    lock(QUEUE.get()).threads > 0
}

/// An urgent job goes before those waiting.
pub(crate) fn submit(urgent: bool, job: Job) {
    let mut queue = lock(QUEUE.get());
    if urgent {
        queue.jobs.push_front(job);
    } else {
        queue.jobs.push_back(job);
    }
    if queue.threads < threads() && thread::spawn(c"weft-tune", &CpuMask::of_process(), serve) {
        queue.threads += 1;
    }
}

fn serve() {
    loop {
        let mut queue = lock(QUEUE.get());
        let Some(job) = queue.jobs.pop_front() else {
            queue.threads -= 1;
            return;
        };
        drop(queue);
        // The work is optional: after a panic the kernel keeps the code that it has.
        let _ = catch_unwind(AssertUnwindSafe(job));
    }
}
