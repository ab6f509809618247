//! One command's work, spread over the workers of a device.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Condvar, Mutex};

use weft_process::{lock, sleep};

use super::ranges::Ranges;
use super::{Pool, Runner};
use crate::clock;
use crate::device::Device;
use crate::trace::{Span, Track};
use crate::workspace::Workspace;

/// Each seat invites this many others, so 256 workers are awake after four rounds.
const FAN_OUT: u32 = 4;

/// Runs every range that the iterator yields. It must drain the iterator, and must not unwind.
pub type Body<'a> = dyn Fn(&mut dyn Iterator<Item = Range<u32>>, &mut Workspace) + Sync + 'a;

pub struct Shape {
    pub pieces: u32,
    /// How many threads are worth their wake-up.
    pub threads: u32,
    pub in_order: bool,
}

pub(super) struct Job {
    /// Borrowed from the leader, who stays until `unfinished` is zero. Only a holder of pieces may use it.
    body: *const Body<'static>,
    ranges: Ranges,
    units: Arc<[u32]>,
    /// Seat `s` belongs to the worker of `units[first_unit + s]`.
    first_unit: u32,
    seats: u32,
    leader_seat: u32,
    unfinished: AtomicU32,
    busy_ns: AtomicU64,
    leader_sleeps: Mutex<bool>,
    finished: Condvar,
}

// SAFETY: `body` is `Sync`, and the other fields are thread-safe.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

/// Runs `body` over all pieces, with the caller in the seat of its own CPU. Returns the threads' summed time.
pub fn spread(device: &Device, runner: &mut Runner, shape: Shape, body: &Body) -> u64 {
    let units = device.shared_units();
    let seats = shape.threads.min(shape.pieces).clamp(1, units.len() as u32);
    let place = units.binary_search(&runner.unit()).unwrap_or(0) as u32;
    let first_unit = (place / seats * seats).min(units.len() as u32 - seats);
    let job = Arc::new(Job {
        // SAFETY: only the lifetime changes; see the field.
        body: unsafe { std::mem::transmute::<*const Body<'_>, *const Body<'static>>(body) },
        ranges: Ranges::new(shape.pieces, seats, shape.in_order),
        units,
        first_unit,
        seats,
        leader_seat: place - first_unit,
        unfinished: AtomicU32::new(shape.pieces),
        busy_ns: AtomicU64::new(0),
        leader_sleeps: Mutex::new(false),
        finished: Condvar::new(),
    });
    job.invite_children_of(0);
    job.work(0, runner.workspace());
    job.wait();
    job.busy_ns.load(Relaxed)
}

/// A worker's place in a job. Ranks count from the leader, and number the nodes of the tree of invitations.
pub(super) struct Invitation {
    job: Arc<Job>,
    rank: u32,
    /// False if the inviter has done so, expecting this worker to be late.
    invites_children: bool,
}

impl Invitation {
    pub fn is_stale(&self) -> bool {
        self.job.ranges.is_drained()
    }

    pub fn accept(self, workspace: &mut Workspace) {
        if self.invites_children && !self.is_stale() {
            self.job.invite_children_of(self.rank);
        }
        self.job.work(self.rank, workspace);
    }
}

impl Job {
    fn seat_of(&self, rank: u32) -> u32 {
        (self.leader_seat + rank) % self.seats
    }

    fn invite_children_of(self: &Arc<Self>, parent: u32) {
        for rank in parent * FAN_OUT + 1..(parent * FAN_OUT + 1 + FAN_OUT).min(self.seats) {
            let unit = self.units[(self.first_unit + self.seat_of(rank)) as usize];
            let worker = Pool::get().worker(unit);
            let prompt = !worker.is_occupied();
            worker.invite(Invitation { job: self.clone(), rank, invites_children: prompt });
            if !prompt {
                self.invite_children_of(rank);
            }
        }
    }

    fn work(&self, rank: u32, workspace: &mut Workspace) {
        let seat = self.seat_of(rank);
        let Some(first) = self.ranges.next(seat) else { return };
        let (start, mut done) = (clock::now(), 0);
        let rest = std::iter::from_fn(|| self.ranges.next(seat));
        let mut ranges = std::iter::once(first).chain(rest).inspect(|range| done += range.len() as u32);
        let span = Span::begin();
        // SAFETY: this thread holds unfinished pieces, so the leader is still in `spread`.
        unsafe { (*self.body)(&mut ranges, workspace) };
        if let Some(span) = span {
            let worker = Track::Worker(self.units[(self.first_unit + seat) as usize]);
            span.end("work", if workspace.is_workers() { worker } else { Track::CallingThread }, 0, "share");
        }
        self.busy_ns.fetch_add(clock::now() - start, Relaxed);
        // Publishes the pieces' writes to the load in `wait`.
        if self.unfinished.fetch_sub(done, AcqRel) == done && rank != 0 && *lock(&self.leader_sleeps) {
            self.finished.notify_one();
        }
    }

    fn wait(&self) {
        let finished = || self.unfinished.load(Acquire) == 0;
        if finished() || clock::spin_until(finished) {
            return;
        }
        let mut sleeps = lock(&self.leader_sleeps);
        *sleeps = true;
        while !finished() {
            sleeps = sleep(&self.finished, sleeps);
        }
    }
}
