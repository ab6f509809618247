//! The workers: one for each compute unit, pinned to it, and started when first needed.

mod bell;
mod job;
mod ranges;

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use weft_process::fork::PerProcess;
use weft_process::{CpuMask, fork, lock, thread};

use bell::Bell;
use job::Invitation;
pub use job::{Shape, spread};

use crate::clock;
use crate::machine::Units;
use crate::strand::Strand;
use crate::workspace::Workspace;

struct Pool {
    workers: Box<[Worker]>,
}

impl Pool {
    fn get() -> &'static Self {
        static POOL: PerProcess<Pool> = PerProcess::new();
        POOL.get_or(|| Self { workers: (0..Units::get().cpus.len() as u32).map(Worker::new).collect() })
    }

    fn worker(&self, unit: u32) -> &Worker {
        &self.workers[unit as usize]
    }
}

#[repr(align(128))]
struct Worker {
    bell: Bell,
    unit: u32,
    started: AtomicBool,
    /// A hint that the worker is in a command, and may not look at its bell for a long time.
    occupied: AtomicBool,
    inbox: Mutex<Inbox>,
}

#[derive(Default)]
struct Inbox {
    invitations: VecDeque<Invitation>,
    /// One for each device in use that includes this worker, the longest unserved first.
    backlogs: VecDeque<Arc<Backlog>>,
}

enum Work {
    Help(Invitation),
    Serve(Arc<Strand>),
}

impl Worker {
    fn new(unit: u32) -> Self {
        Self { bell: Bell::new(), unit, started: false.into(), occupied: false.into(), inbox: Mutex::default() }
    }

    fn is_occupied(&self) -> bool {
        self.occupied.load(Relaxed)
    }

    fn invite(&'static self, invitation: Invitation) {
        let mut inbox = lock(&self.inbox);
        inbox.invitations.retain(|earlier| !earlier.is_stale());
        inbox.invitations.push_back(invitation);
        drop(inbox);
        self.rouse();
    }

    /// Returns whether the worker will look for work at once.
    fn rouse(&'static self) -> bool {
        let idle = self.bell.ring();
        if self.started.load(Relaxed) || self.started.swap(true, Relaxed) {
            return idle;
        }
        let started = thread::spawn(c"weft-worker", &self.cpus(), || self.live());
        self.started.store(started, Relaxed);
        started
    }

    fn cpus(&self) -> CpuMask {
        let own = &Units::get().cpus[self.unit as usize];
        // A forked child may have been confined to other CPUs than its parent.
        let confined = (fork::generation() != 0).then(CpuMask::of_process);
        confined.filter(|mask| !own.iter().all(|&cpu| mask.contains(cpu))).unwrap_or_else(|| CpuMask::of(own))
    }

    fn live(&'static self) {
        let mut runner = Runner { worker: Some(self), workspace: Some(Workspace::for_worker()) };
        loop {
            self.bell.answer();
            if let Some(work) = self.find_work() {
                self.occupied.store(true, Relaxed);
                match work {
                    Work::Help(invitation) => invitation.accept(runner.workspace()),
                    Work::Serve(strand) => strand.serve(&mut runner),
                }
                self.occupied.store(false, Relaxed);
                continue;
            }
            self.bell.wait(|| {
                if !clock::spin_until(|| self.bell.is_rung()) {
                    runner.workspace().trim();
                }
            });
        }
    }

    fn find_work(&self) -> Option<Work> {
        let mut inbox = lock(&self.inbox);
        let mut work = inbox.invitations.pop_front().map(Work::Help);
        let mut unserved = smallvec::SmallVec::<[_; 2]>::new();
        let mut served = 0;
        for (index, backlog) in inbox.backlogs.iter().enumerate() {
            let mut strands = lock(&backlog.strands);
            if work.is_none() {
                work = strands.pop_front().map(Work::Serve);
                served = index + 1;
            }
            if !strands.is_empty() && backlog.units.len() > 1 {
                unserved.push(backlog.clone());
            }
        }
        inbox.backlogs.rotate_left(served);
        drop(inbox);
        // Our bell may have been rung for one of these, so pass that on.
        for backlog in unserved {
            backlog.rouse_one(self.unit, true);
        }
        work
    }
}

/// The strands of one device that wait for a worker.
struct Backlog {
    units: Arc<[u32]>,
    strands: Mutex<VecDeque<Arc<Strand>>>,
}

impl Backlog {
    /// Rings until one idle worker is found. Those on other CPUs than `near` come first, and of them a spinning one.
    fn rouse_one(&self, near: u32, skip_near: bool) -> bool {
        let (before, after) = self.units.split_at(self.units.partition_point(|&unit| unit <= near));
        let pool = Pool::get();
        let units = after.iter().chain(before).filter(|&&unit| !skip_near || unit != near);
        let mut workers = units.map(|&unit| pool.worker(unit));
        let mut spinning = workers.clone().filter(|worker| worker.unit != near && worker.bell.is_spinning());
        spinning.any(Worker::rouse) || workers.any(Worker::rouse)
    }
}

/// A device's claim on its workers.
pub struct Crew(Arc<Backlog>);

impl Crew {
    pub fn new(units: Arc<[u32]>) -> Self {
        let backlog = Arc::new(Backlog { units, strands: Mutex::default() });
        for &unit in backlog.units.iter() {
            lock(&Pool::get().worker(unit).inbox).backlogs.push_back(backlog.clone());
        }
        Self(backlog)
    }

    /// Has a worker serve `strand`. `free` names the calling worker if it is about to look for work anyway.
    pub fn submit(&self, strand: Arc<Strand>, free: Option<u32>) {
        let backlog = &self.0;
        lock(&backlog.strands).push_back(strand);
        if free.is_some_and(|unit| backlog.units.binary_search(&unit).is_ok()) {
            return;
        }
        let has_thread = |&unit: &u32| Pool::get().worker(unit).started.load(Relaxed);
        if !backlog.rouse_one(Units::get().current(), false) && !backlog.units.iter().any(has_thread) {
            self.stand_in();
        }
    }

    /// The system refuses us threads, so the caller does the work rather than let it hang.
    fn stand_in(&self) {
        let mut runner = Runner::host();
        while let Some(strand) = { lock(&self.0.strands).pop_front() } {
            strand.serve(&mut runner);
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        for &unit in self.0.units.iter() {
            lock(&Pool::get().worker(unit).inbox).backlogs.retain(|backlog| !Arc::ptr_eq(backlog, &self.0));
        }
    }
}

/// A thread that runs commands: a worker, or a host thread that waits for them.
pub struct Runner {
    worker: Option<&'static Worker>,
    workspace: Option<Workspace>,
}

impl Runner {
    pub fn host() -> Self {
        Self { worker: None, workspace: None }
    }

    pub fn worker_unit(&self) -> Option<u32> {
        self.worker.map(|worker| worker.unit)
    }

    fn unit(&self) -> u32 {
        self.worker_unit().unwrap_or_else(|| Units::get().current())
    }

    pub fn workspace(&mut self) -> &mut Workspace {
        self.workspace.get_or_insert_with(Workspace::borrow)
    }

    /// Idles until `deadline`, or until this worker is wanted for something else.
    pub fn linger(&self, deadline: u64) {
        if let Some(worker) = self.worker {
            worker.occupied.store(false, Relaxed);
            clock::spin_for(deadline.saturating_sub(clock::now()), || worker.bell.is_rung());
            worker.occupied.store(true, Relaxed);
        }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        if let Some(workspace) = self.workspace.take() {
            workspace.give_back();
        }
    }
}
