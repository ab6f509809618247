//! A sequence of commands that run one after another: an in-order queue, or one command of an out-of-order queue.
//!
//! Commands are numbered by tickets from 1. Whichever thread finds the strand free runs its next command, and
//! whoever leaves flushed commands behind summons a worker for them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use smallvec::SmallVec;
use weft_process::{fork, lock, sleep};

use crate::action::Action;
use crate::device::Device;
use crate::event::{Dependants, Event, Outcome, Status};
use crate::fault::Unreported;
use crate::pool::Runner;
use crate::trace::Track;
use crate::{callbacks, clock};

/// A command expected to take this long starts without a flush, to overlap with the host.
const EAGER_NS: u64 = 200_000;
/// How long the worker of such a command holds off, in case the host is about to wait and run it itself.
const GRACE_NS: u64 = 100_000;
/// Bounds the memory of a host that never flushes.
const MAX_UNFLUSHED: u64 = 4096;
/// A worker gives other strands a turn after this many commands.
const TURN: u64 = 256;
/// Hosts expect callbacks to have run when a wait returns, but a callback may itself wait for the host.
const CALLBACK_PATIENCE: Duration = Duration::from_millis(50);

pub type WaitList = SmallVec<[Arc<Event>; 2]>;

/// When an enqueued command is started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The caller is about to wait for it.
    ByCaller,
    WhenWorthwhile,
    Now,
}

struct Command {
    action: Action,
    waits: WaitList,
    event: Option<Arc<Event>>,
    failures_before: u64,
}

/// What the strands of one queue share.
pub struct Home {
    pub device: Arc<Device>,
    pub track: Track,
    pub fault: Unreported,
}

pub struct Strand {
    home: Arc<Home>,
    /// Will never hold more than one command.
    is_single: bool,
    state: Mutex<State>,
    /// The last ticket that has ended. Written under `state`; the release store pairs with spinning waiters.
    ended: AtomicU64,
    callbacks_due: AtomicU32,
    progressed: Condvar,
}

#[derive(Default)]
struct State {
    commands: VecDeque<Command>,
    issued: u64,
    flushed: u64,
    running: bool,
    /// The event of the running command, for a forked child to fail.
    running_event: Option<Arc<Event>>,
    /// A worker or an event has been asked to resume this strand.
    summoned: bool,
    grace_until: u64,
    /// The earliest ticket that a sleeping thread waits for.
    awaited: Option<u64>,
    /// The latest failure of a command. Commands enqueued before it fail too.
    failure: u64,
    generation: u32,
}

impl State {
    fn started(&self) -> u64 {
        self.issued - self.commands.len() as u64
    }
}

type Guard<'a> = MutexGuard<'a, State>;

impl Strand {
    pub fn new(home: Arc<Home>, is_single: bool) -> Arc<Self> {
        let commands = VecDeque::with_capacity(1);
        let state = Mutex::new(State { commands, generation: fork::generation(), ..State::default() });
        Arc::new(Self { home, is_single, state, ended: 0.into(), callbacks_due: 0.into(), progressed: Condvar::new() })
    }

    fn lock(&self) -> Guard<'_> {
        let state = lock(&self.state);
        if state.generation == fork::generation() { state } else { self.adopt_after_fork(state) }
    }

    /// The threads that served this strand stayed in the parent, so a command that was running has failed.
    #[cold]
    fn adopt_after_fork<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        (state.generation, state.summoned, state.awaited) = (fork::generation(), false, None);
        self.callbacks_due.store(0, Relaxed);
        if !state.running {
            return state;
        }
        let (event, outcome) = (state.running_event.take(), Outcome::of(Status::OUT_OF_RESOURCES));
        drop(state);
        let dependants = event.and_then(|event| event.reach(outcome)).unwrap_or_default();
        self.retire(outcome, dependants, None)
    }

    /// Adds a command. `event` says whether it gets one, and whether that is profiled.
    pub fn push(
        self: &Arc<Self>,
        action: Action,
        waits: WaitList,
        event: Option<bool>,
        start: Start,
    ) -> Option<Arc<Event>> {
        let is_long = start == Start::WhenWorthwhile && action.expected_ns() >= EAGER_NS;
        if is_long && !self.is_idle() {
            action.anticipate();
        }
        let mut state = self.lock();
        state.issued += 1;
        let event = event.map(|profiled| Event::new(Some((self.clone(), state.issued)), profiled));
        let failures_before = Outcome::failures_so_far();
        state.commands.push_back(Command { action, waits, event: event.clone(), failures_before });
        if is_long && !state.running && !state.summoned {
            state.grace_until = clock::now() + GRACE_NS;
        }
        if start == Start::Now || is_long || state.issued - state.flushed > MAX_UNFLUSHED {
            self.summon(self.mark_flushed(state), None);
        }
        event
    }

    pub fn flush(self: &Arc<Self>) {
        let mut state = self.lock();
        state.grace_until = 0;
        self.summon(self.mark_flushed(state), None);
    }

    /// Flushes the strands that this one depends on. The caller must see to this one.
    fn mark_flushed<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        let mut needed = SmallVec::new();
        self.flush_own(&mut state, &mut needed);
        if needed.is_empty() {
            return state;
        }
        drop(state);
        while let Some(strand) = needed.pop() {
            let mut state = strand.lock();
            strand.flush_own(&mut state, &mut needed);
            strand.summon(state, None);
        }
        self.lock()
    }

    fn flush_own(&self, state: &mut State, needed: &mut SmallVec<[Arc<Self>; 2]>) {
        let fresh = state.commands.range((state.flushed - state.started()) as usize..);
        for event in fresh.flat_map(|command| &command.waits).filter(|event| !event.status().is_final()) {
            let strand = event.origin().map(|(strand, _)| strand).filter(|&strand| !std::ptr::eq(&**strand, self));
            needed
                .extend(strand.filter(|&strand| needed.last().is_none_or(|last| !Arc::ptr_eq(last, strand))).cloned());
        }
        state.flushed = state.issued;
    }

    /// Makes sure that flushed commands go on. `free` is as for [`crate::pool::Crew::submit`].
    fn summon(self: &Arc<Self>, mut state: Guard, free: Option<u32>) {
        if state.running || state.summoned || state.started() >= state.flushed {
            return;
        }
        state.summoned = true;
        if !state.commands[0].waits.iter().any(|event| event.hold_back(self)) {
            drop(state);
            self.home.device.crew().submit(self.clone(), free);
        }
    }

    /// Called when the event that held this strand back has ended.
    pub fn resume(self: &Arc<Self>, free: Option<u32>) {
        let mut state = self.lock();
        state.summoned = false;
        self.summon(state, free);
    }

    /// Called by the worker that was summoned.
    pub fn serve(self: &Arc<Self>, runner: &mut Runner) {
        let mut state = self.lock();
        let grace_until = std::mem::take(&mut state.grace_until);
        if grace_until != 0 && !state.running {
            drop(state);
            runner.linger(grace_until);
            state = self.lock();
        }
        state.summoned = false;
        let last = if runner.worker_unit().is_some() { state.started() + TURN } else { u64::MAX };
        self.summon(self.run(state, last, runner, |_| true), runner.worker_unit());
    }

    /// Returns when `ticket` has ended, or everything enqueued so far. Runs what it can on the calling thread.
    pub fn wait(self: &Arc<Self>, ticket: Option<u64>) {
        let mut state = self.mark_flushed(self.lock());
        let ticket = ticket.unwrap_or(state.flushed);
        let mut runner = Runner::host();
        // A sub-device's work runs on its own CPUs only.
        let anywhere = self.home.device.is_whole_machine();
        state = self.run(state, ticket, &mut runner, |action| anywhere || action.is_trivial());
        self.summon(state, None);
        drop(runner);
        let ended = || self.ended.load(Acquire) >= ticket;
        if !ended() {
            clock::spin_until(ended);
            let mut state = self.lock();
            while !ended() {
                state.awaited = Some(state.awaited.map_or(ticket, |earlier| earlier.min(ticket)));
                state = sleep(&self.progressed, state);
            }
        }
        if self.has_callbacks_due() && !callbacks::is_current_thread() {
            drop(self.progressed.wait_timeout_while(self.lock(), CALLBACK_PATIENCE, |_| self.has_callbacks_due()));
        }
    }

    /// Runs flushed commands up to ticket `last`, until one is blocked, not allowed or taken by another thread.
    fn run<'a>(
        &'a self,
        mut state: Guard<'a>,
        last: u64,
        runner: &mut Runner,
        allowed: impl Fn(&Action) -> bool,
    ) -> Guard<'a> {
        let is_ready = |command: &mut Command| {
            command.waits.iter().all(|event| event.status().is_final()) && allowed(&command.action)
        };
        while !state.running && state.started() < last.min(state.flushed) {
            let Some(command) = state.commands.pop_front_if(is_ready) else { break };
            state.running = true;
            state.running_event.clone_from(&command.event);
            let inherited = if state.failure > command.failures_before { state.failure } else { 0 };
            drop(state);
            let (outcome, dependants) = self.execute(command, inherited, runner);
            state = self.retire(outcome, dependants, runner.worker_unit());
        }
        if state.commands.is_empty() && state.commands.capacity() > 2 * MAX_UNFLUSHED as usize {
            state.commands = VecDeque::new();
        }
        state
    }

    fn execute(&self, command: Command, inherited: u64, runner: &mut Runner) -> (Outcome, Dependants) {
        let Command { action, waits, event, .. } = command;
        let failure = waits.iter().map(|event| event.failure()).fold(inherited, u64::max);
        let outcome = if failure != 0 {
            Outcome { status: Status::DEPENDENCY_FAILED, failure }
        } else {
            let result = catch_unwind(AssertUnwindSafe(|| {
                if let Some(event) = &event {
                    if event.is_profiled() {
                        action.compile()?;
                    }
                    event.reach(Outcome::of(Status::RUNNING));
                }
                action.run(&self.home.device, runner, self.home.track)
            }));
            Outcome::of(self.home.fault.status_of(result.unwrap_or_else(|_| Err("internal error".to_owned()))))
        };
        // Memory is let go first, so that a host that waits and then releases it sees it destroyed at once.
        drop(action);
        (outcome, event.and_then(|event| event.reach(outcome)).unwrap_or_default())
    }

    fn retire(&self, outcome: Outcome, dependants: Dependants, worker: Option<u32>) -> Guard<'_> {
        let mut state = lock(&self.state);
        (state.running, state.running_event) = (false, None);
        state.failure = state.failure.max(outcome.failure);
        let ended = state.started();
        self.ended.store(ended, Release);
        let wake = state.awaited.take_if(|awaited| *awaited <= ended).is_some();
        if !wake && dependants.is_empty() {
            return state;
        }
        // Only a strand that can get no further command is sure to leave its worker free for a dependant.
        let free = worker.filter(|_| self.is_single);
        drop(state);
        dependants.iter().for_each(|strand| strand.resume(free));
        if wake {
            self.progressed.notify_all();
        }
        lock(&self.state)
    }

    pub fn is_idle(&self) -> bool {
        self.lock().issued == self.ended.load(Relaxed)
    }

    pub fn has_callbacks_due(&self) -> bool {
        self.callbacks_due.load(Acquire) != 0
    }

    pub fn promise_callbacks(self: &Arc<Self>) -> CallbackPromise {
        self.callbacks_due.fetch_add(1, Relaxed);
        CallbackPromise(self.clone())
    }
}

/// Holds up the strand's waiters, within their patience, until some callbacks have run.
pub struct CallbackPromise(Arc<Strand>);

impl CallbackPromise {
    pub fn keep(self, callbacks: impl FnOnce()) {
        callbacks();
        let state = self.0.lock();
        self.0.callbacks_due.fetch_sub(1, Release);
        drop(state);
        self.0.progressed.notify_all();
    }
}
