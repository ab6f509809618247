//! Command queues, as orderings over strands.

use std::sync::{Arc, Mutex};

use weft_process::{fork, lock};

use crate::action::Action;
use crate::device::Device;
use crate::event::Event;
use crate::fault::{Fault, Unreported};
use crate::strand::{Home, Start, Strand, WaitList};
use crate::trace::Track;

/// What a command waits for beside its wait list, and what waits for it. An in-order queue implies all of it.
#[derive(Clone, Copy, Default)]
pub struct Fence {
    pub after_all: bool,
    pub before_all: bool,
}

/// How a command joins its queue.
#[derive(Default)]
pub struct Submission {
    pub waits: WaitList,
    pub fence: Fence,
    pub wants_event: bool,
    pub profiled: bool,
    /// The caller will wait for the command's event next, so no worker need be woken.
    pub blocking: bool,
}

pub struct Queue {
    home: Arc<Home>,
    order: Order,
}

enum Order {
    InOrder(Arc<Strand>),
    OutOfOrder(Mutex<Outstanding>),
}

#[derive(Default)]
struct Outstanding {
    /// Every command that may not have ended, oldest first.
    events: Vec<Arc<Event>>,
    /// The commands from here on are not covered by a marker, which keeps the wait lists of many markers short.
    first_uncovered: usize,
    prune_at: usize,
    barrier: Option<Arc<Event>>,
}

impl Outstanding {
    fn add(&mut self, event: Arc<Event>) {
        if self.events.len() >= self.prune_at {
            let is_live = |event: &Arc<Event>| {
                !event.status().is_final() || event.origin().is_some_and(|(strand, _)| strand.has_callbacks_due())
            };
            let mut uncovered = self.events.split_off(self.first_uncovered);
            uncovered.retain(is_live);
            self.events.retain(is_live);
            self.first_uncovered = self.events.len();
            self.events.append(&mut uncovered);
            self.prune_at = 2 * self.events.len() + 16;
        }
        self.events.push(event);
    }
}

impl Queue {
    pub fn new(device: Arc<Device>, track: Track, in_order: bool) -> Self {
        fork::watch();
        let home = Arc::new(Home { device, track, fault: Unreported::default() });
        let order = match in_order {
            true => Order::InOrder(Strand::new(home.clone(), false)),
            false => Order::OutOfOrder(Mutex::default()),
        };
        Self { home, order }
    }

    /// Returns an event at least when the submission wants one or is blocking. Never runs the command.
    pub fn enqueue(&self, action: Action, submission: Submission) -> Option<Arc<Event>> {
        let Submission { mut waits, fence, wants_event, profiled, blocking } = submission;
        let profiled = profiled && wants_event;
        let outstanding = match &self.order {
            Order::OutOfOrder(outstanding) => outstanding,
            Order::InOrder(strand) => {
                let start = match (blocking, self.home.device.is_whole_machine()) {
                    (true, _) => Start::ByCaller,
                    (false, true) => Start::WhenWorthwhile,
                    (false, false) => Start::Now,
                };
                return strand.push(action, waits, (wants_event || blocking).then_some(profiled), start);
            }
        };
        let mut outstanding = lock(outstanding);
        let is_pending = |event: &&Arc<Event>| !event.status().is_final();
        if fence.after_all {
            waits.extend(outstanding.events[outstanding.first_uncovered..].iter().filter(is_pending).cloned());
            outstanding.first_uncovered = outstanding.events.len();
        }
        waits.extend(outstanding.barrier.iter().filter(is_pending).cloned());
        let strand = Strand::new(self.home.clone(), true);
        let event = strand.push(action, waits, Some(profiled), Start::ByCaller)?;
        if fence.before_all {
            outstanding.barrier = Some(event.clone());
        }
        outstanding.add(event.clone());
        drop(outstanding);
        if !blocking {
            strand.flush();
        }
        Some(event)
    }

    /// Why a command has failed, once for all that have since the last call.
    pub fn take_fault(&self) -> Option<Fault> {
        self.home.fault.take()
    }

    pub fn is_idle(&self) -> bool {
        match &self.order {
            Order::InOrder(strand) => strand.is_idle(),
            Order::OutOfOrder(outstanding) => lock(outstanding).events.iter().all(|event| event.status().is_final()),
        }
    }

    pub fn flush(&self) {
        // An out-of-order queue flushes each command as it comes.
        if let Order::InOrder(strand) = &self.order {
            strand.flush();
        }
    }

    pub fn finish(&self) {
        match &self.order {
            Order::InOrder(strand) => strand.wait(None),
            Order::OutOfOrder(outstanding) => {
                let events = lock(outstanding).events.clone();
                // Newest first: most of the others have ended by then, so the caller sleeps once.
                for event in events.iter().rev() {
                    event.wait();
                }
                lock(outstanding).prune_at = 0;
            }
        }
    }
}
