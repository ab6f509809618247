//! Threads that wait on the compiler for code that no launch is waiting for yet. They exist only while there is work.

use crate::process_local::{ProcessLocal, lock};
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

type Job = Box<dyn FnOnce() + Send>;

static QUEUE: ProcessLocal<Mutex<Queue>> = ProcessLocal::new();

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    threads: usize,
}

/// The CPUs that the application's main thread may use. The caller may be a worker pinned to one of them.
pub(crate) fn process_cpus() -> Option<libc::cpu_set_t> {
    let mut set = MaybeUninit::<libc::cpu_set_t>::zeroed();
    // SAFETY: the set has the size given, and zeros are a valid set.
    unsafe {
        let known = libc::sched_getaffinity(libc::getpid(), size_of::<libc::cpu_set_t>(), set.as_mut_ptr()) == 0;
        known.then(|| set.assume_init())
    }
}

pub(crate) fn cpus() -> usize {
    // SAFETY: the set is initialised.
    process_cpus().map_or(1, |set| unsafe { libc::CPU_COUNT(&set) } as usize)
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
    if queue.threads < threads() && spawn_deaf(serve) {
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

/// Starts a thread that takes none of the application's signals.
fn spawn_deaf(body: fn()) -> bool {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled in before it is read, and the caller's mask is put back.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let spawned = std::thread::Builder::new().name("weft-tune".to_owned()).spawn(body);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        spawned.is_ok()
    }
}
