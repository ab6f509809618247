//! The progress of a command, or of something that the host does.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::sync::{Arc, Condvar, Mutex};

use smallvec::SmallVec;
use weft_process::{lock, sleep};

use crate::strand::Strand;
use crate::{callbacks, clock};

/// OpenCL's execution status. It only ever falls, and is negative after a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Status(pub i32);

impl Status {
    pub const SUBMITTED: Self = Self(2);
    pub const RUNNING: Self = Self(1);
    pub const COMPLETE: Self = Self(0);
    pub const OUT_OF_RESOURCES: Self = Self(-5);
    pub const DEPENDENCY_FAILED: Self = Self(-14);

    pub fn is_final(self) -> bool {
        self <= Self::COMPLETE
    }

    pub fn is_failure(self) -> bool {
        self < Self::COMPLETE
    }
}

/// Counts failures, to tell which commands were enqueued before one.
static FAILURES: AtomicU64 = AtomicU64::new(0);

/// How a command ended.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub status: Status,
    /// The number of the failure at the root of this one, or 0.
    pub failure: u64,
}

impl Outcome {
    pub fn of(status: Status) -> Self {
        Self { status, failure: if status.is_failure() { FAILURES.fetch_add(1, Relaxed) + 1 } else { 0 } }
    }

    pub fn failures_so_far() -> u64 {
        FAILURES.load(Relaxed)
    }
}

/// Times on [`clock::now`].
#[derive(Clone, Copy, Default)]
pub struct Profile {
    pub queued: u64,
    pub started: u64,
    pub ended: u64,
}

type Callback = Box<dyn FnOnce(Status) + Send>;
pub(crate) type Dependants = SmallVec<[Arc<Strand>; 1]>;

pub struct Event {
    /// Written under `state`. The release store publishes the command's writes to [`Event::status`].
    status: AtomicI32,
    /// The command's place, unless this is a user event.
    origin: Option<(Arc<Strand>, u64)>,
    is_profiled: bool,
    state: Mutex<State>,
    user_event_ended: Condvar,
}

#[derive(Default)]
struct State {
    dependants: Dependants,
    callbacks: Vec<(Status, Callback)>,
    profile: Option<Profile>,
    failure: u64,
}

impl Event {
    pub(crate) fn new(origin: Option<(Arc<Strand>, u64)>, profiled: bool) -> Arc<Self> {
        let profile = profiled.then(|| Profile { queued: clock::now(), ..Profile::default() });
        let state = Mutex::new(State { profile, ..State::default() });
        Arc::new(Self {
            status: Status::SUBMITTED.0.into(),
            origin,
            is_profiled: profiled,
            state,
            user_event_ended: Condvar::new(),
        })
    }

    /// An event that the host ends with [`Event::end_by_user`].
    pub fn user() -> Arc<Self> {
        Self::new(None, false)
    }

    pub fn status(&self) -> Status {
        Status(self.status.load(Acquire))
    }

    /// Known once the command is complete, on a queue that profiles.
    pub fn profile(&self) -> Option<Profile> {
        lock(&self.state).profile.filter(|_| self.status() == Status::COMPLETE)
    }

    pub(crate) fn is_profiled(&self) -> bool {
        self.is_profiled
    }

    pub(crate) fn origin(&self) -> Option<(&Arc<Strand>, u64)> {
        self.origin.as_ref().map(|(strand, ticket)| (strand, *ticket))
    }

    /// Whether waiting for one of the two flushes the other.
    pub fn shares_queue_with(&self, other: &Self) -> bool {
        self.origin().zip(other.origin()).is_some_and(|(ours, theirs)| Arc::ptr_eq(ours.0, theirs.0))
    }

    pub(crate) fn failure(&self) -> u64 {
        if self.status().is_failure() { lock(&self.state).failure } else { 0 }
    }

    /// Makes sure that the command will run although nobody waits for it.
    pub fn flush(&self) {
        if let Some((strand, _)) = self.origin().filter(|_| !self.status().is_final()) {
            strand.flush();
        }
    }

    /// Returns the final status. The caller may run the command itself.
    pub fn wait(&self) -> Status {
        if let Some((strand, ticket)) = self.origin() {
            strand.wait(Some(ticket));
        } else if !clock::spin_until(|| self.status().is_final()) {
            let mut state = lock(&self.state);
            while !self.status().is_final() {
                state = sleep(&self.user_event_ended, state);
            }
        }
        self.status()
    }

    /// Calls back once the status has fallen to `trigger`: with `trigger`, or with the status of a failure.
    pub fn on_status(&self, trigger: Status, callback: Callback) {
        let mut state = lock(&self.state);
        let status = self.status();
        if status > trigger {
            state.callbacks.push((trigger, callback));
            drop(state);
            self.flush();
        } else {
            drop(state);
            callback(if status.is_failure() { status } else { trigger });
        }
    }

    /// Returns false if the event has ended already.
    pub fn end_by_user(&self, status: Status) -> bool {
        let Some(dependants) = self.reach(Outcome::of(status)) else { return false };
        self.user_event_ended.notify_all();
        dependants.iter().for_each(|strand| strand.resume(None));
        true
    }

    /// Has `strand` resumed when this event ends. Returns false if it has ended already.
    pub(crate) fn hold_back(&self, strand: &Arc<Strand>) -> bool {
        if self.status().is_final() {
            return false;
        }
        let mut state = lock(&self.state);
        let pending = !self.status().is_final();
        if pending {
            state.dependants.push(strand.clone());
        }
        pending
    }

    /// Moves on to a later status, and returns the strands that the caller must resume. `None` after the end.
    pub(crate) fn reach(&self, Outcome { status, failure }: Outcome) -> Option<Dependants> {
        let mut state = lock(&self.state);
        if self.status().is_final() {
            return None;
        }
        state.failure = failure;
        if let Some(profile) = &mut state.profile {
            *(if status.is_final() { &mut profile.ended } else { &mut profile.started }) = clock::now();
        }
        let mut due: Vec<_> = state.callbacks.extract_if(.., |(trigger, _)| status <= *trigger).collect();
        let dependants = if status.is_final() { std::mem::take(&mut state.dependants) } else { Dependants::new() };
        let promise = self.origin().filter(|_| !due.is_empty()).map(|(strand, _)| strand.promise_callbacks());
        self.status.store(status.0, Release);
        drop(state);
        if !due.is_empty() {
            due.sort_by_key(|(trigger, _)| -trigger.0);
            let call = move || {
                for (trigger, callback) in due {
                    callback(if status.is_failure() { status } else { trigger });
                }
            };
            match promise {
                Some(promise) => callbacks::post(Box::new(move || promise.keep(call))),
                None => call(),
            }
        }
        Some(dependants)
    }
}
