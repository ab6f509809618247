//! The commands and events that one launch's kernels create, and which of the commands may run.

use std::collections::HashMap;

use crate::clock;
use crate::event::Status;

/// What a kernel holds as a `clk_event_t`. Numbers are never used twice.
pub type Id = u64;

/// The launch that the host enqueued.
pub const ROOT: Id = 1;
/// Bounds the memory of a kernel that enqueues without end, or never releases its events.
pub const MAX_DEVICE_EVENTS: u32 = 1 << 20;

struct Node<T> {
    /// Taken when the command becomes ready. `None` for a marker or a user event.
    work: Option<T>,
    is_user_event: bool,
    parent: Option<Id>,
    /// The references that kernels hold.
    references: u32,
    unmet_waits: u32,
    /// The command itself and its children.
    unfinished: u32,
    status: Status,
    dependants: Vec<Id>,
    /// When the command started, ended, and was complete with its children.
    times: [u64; 3],
    /// Where kernels want the times.
    captures: Vec<u64>,
}

pub struct Graph<T> {
    nodes: HashMap<Id, Node<T>>,
    newest: Id,
    ready: Vec<(Id, T)>,
    /// Addresses, each with the two durations to store there.
    captured: Vec<(u64, [u64; 2])>,
}

impl<T> Graph<T> {
    pub fn new() -> Self {
        let mut graph = Self { nodes: HashMap::new(), newest: ROOT - 1, ready: Vec::new(), captured: Vec::new() };
        graph.insert(None, None, 1);
        graph
    }

    fn insert(&mut self, work: Option<T>, parent: Option<Id>, references: u32) -> Option<Id> {
        if self.nodes.len() > MAX_DEVICE_EVENTS as usize {
            return None;
        }
        self.newest += 1;
        let node = Node {
            work,
            is_user_event: parent.is_none() && self.newest != ROOT,
            parent,
            references,
            unmet_waits: 1,
            unfinished: 1,
            status: Status::COMPLETE,
            dependants: Vec::new(),
            times: [0; 3],
            captures: Vec::new(),
        };
        self.nodes.insert(self.newest, node);
        Some(self.newest)
    }

    fn node(&mut self, id: Id) -> &mut Node<T> {
        self.nodes.get_mut(&id).expect("a node stays until it is complete")
    }

    /// An event that a kernel holds a reference to.
    fn held(&mut self, id: Id) -> Option<&mut Node<T>> {
        self.nodes.get_mut(&id).filter(|node| node.references != 0 && id != ROOT)
    }

    pub fn is_held(&mut self, id: Id) -> bool {
        self.held(id).is_some()
    }

    pub fn add_user_event(&mut self) -> Option<Id> {
        self.insert(None, None, 1)
    }

    /// Adds a child of the running command `parent`. `None` if an event is not valid or the graph is full.
    pub fn add_command(&mut self, parent: Id, work: Option<T>, waits: &[Id], wants_event: bool) -> Option<Id> {
        if !waits.iter().all(|&event| self.is_held(event)) {
            return None;
        }
        let id = self.insert(work, Some(parent), wants_event.into())?;
        self.node(parent).unfinished += 1;
        for &event in waits {
            let event = self.node(event);
            if event.unfinished != 0 {
                event.dependants.push(id);
                self.node(id).unmet_waits += 1;
            } else if event.status.is_failure() {
                self.node(id).status = Status::DEPENDENCY_FAILED;
            }
        }
        if self.meet_wait(id) {
            self.settle(id);
        }
        Some(id)
    }

    /// Returns whether the command is now over without having to run.
    fn meet_wait(&mut self, id: Id) -> bool {
        let node = self.node(id);
        node.unmet_waits -= 1;
        if node.unmet_waits != 0 {
            return false;
        }
        let work = node.work.take().filter(|_| !node.status.is_failure());
        work.map(|work| self.ready.push((id, work))).is_none()
    }

    pub fn retain(&mut self, id: Id) -> Option<()> {
        self.held(id).map(|node| node.references = node.references.saturating_add(1))
    }

    pub fn release(&mut self, id: Id) -> Option<()> {
        self.held(id)?.references -= 1;
        self.forget_if_unused(id);
        Some(())
    }

    fn forget_if_unused(&mut self, id: Id) {
        let node = self.node(id);
        if node.references == 0 && node.unfinished == 0 {
            self.nodes.remove(&id);
        }
    }

    pub fn end_user_event(&mut self, id: Id, status: Status) -> Option<()> {
        self.held(id).filter(|node| node.is_user_event && node.unfinished != 0 && status.is_final())?.status = status;
        self.settle(id);
        Some(())
    }

    /// Records that a command's own work-items have ended.
    pub fn end_command(&mut self, id: Id, status: Status, started: u64) {
        let node = self.node(id);
        (node.status, node.times) = (node.status.min(status), [started, clock::now(), 0]);
        self.settle(id);
    }

    /// Counts one part of `id` as finished, with all that follows from it.
    fn settle(&mut self, id: Id) {
        let mut finished = smallvec::SmallVec::<[Id; 4]>::from_slice(&[id]);
        while let Some(id) = finished.pop() {
            let node = self.node(id);
            node.unfinished -= 1;
            if node.unfinished != 0 {
                continue;
            }
            node.times[2] = clock::now();
            let (status, parent, dependants) = (node.status, node.parent, std::mem::take(&mut node.dependants));
            self.deliver_times(id);
            self.forget_if_unused(id);
            for dependant in dependants {
                if status.is_failure() {
                    self.node(dependant).status = Status::DEPENDENCY_FAILED;
                }
                finished.extend(self.meet_wait(dependant).then_some(dependant));
            }
            if let Some(parent) = parent {
                self.node(parent).status = self.node(parent).status.min(status);
                finished.push(parent);
            }
        }
    }

    /// Has the command's times appear in [`Graph::take_captured`] once it is complete.
    pub fn capture_times(&mut self, id: Id, address: u64) -> Option<()> {
        let node = self.held(id)?;
        node.captures.push(address);
        if node.unfinished == 0 {
            self.deliver_times(id);
        }
        Some(())
    }

    fn deliver_times(&mut self, id: Id) {
        let node = self.node(id);
        let ([started, ended, complete], addresses) = (node.times, std::mem::take(&mut node.captures));
        let durations = if started == 0 { [0; 2] } else { [ended - started, complete - started] };
        self.captured.extend(addresses.into_iter().map(|address| (address, durations)));
    }

    pub fn take_captured(&mut self) -> Vec<(u64, [u64; 2])> {
        std::mem::take(&mut self.captured)
    }

    pub fn take_ready(&mut self) -> Vec<(Id, T)> {
        std::mem::take(&mut self.ready)
    }

    /// `None` while some command is not complete.
    pub fn outcome(&self) -> Option<Status> {
        self.nodes.get(&ROOT).filter(|root| root.unfinished == 0).map(|root| root.status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependant_waits_for_the_children_of_what_it_awaits() {
        let mut graph = Graph::new();
        let first = graph.add_command(ROOT, Some("first"), &[], true).unwrap();
        let last = graph.add_command(ROOT, Some("last"), &[first], false).unwrap();
        graph.release(first).unwrap();
        graph.end_command(ROOT, Status::COMPLETE, 1);
        assert_eq!(graph.take_ready(), [(first, "first")]);
        let inner = graph.add_command(first, Some("inner"), &[], false).unwrap();
        graph.end_command(first, Status::COMPLETE, 1);
        assert_eq!(graph.take_ready(), [(inner, "inner")]);
        graph.end_command(inner, Status::COMPLETE, 1);
        assert_eq!((graph.take_ready(), graph.outcome()), (vec![(last, "last")], None));
        graph.end_command(last, Status::COMPLETE, 1);
        assert_eq!((graph.outcome(), graph.nodes.len()), (Some(Status::COMPLETE), 1));
    }

    #[test]
    fn a_failed_user_event_cancels_a_long_chain_and_fails_the_root() {
        let mut graph = Graph::new();
        let gate = graph.add_user_event().unwrap();
        (0..100_000).fold(gate, |before, _| graph.add_command(ROOT, Some(()), &[before], true).unwrap());
        graph.end_user_event(gate, Status(-3)).unwrap();
        assert_eq!(graph.end_user_event(gate, Status::COMPLETE), None);
        graph.end_command(ROOT, Status::COMPLETE, 1);
        assert_eq!((graph.take_ready().len(), graph.outcome()), (0, Some(Status::DEPENDENCY_FAILED)));
    }

    #[test]
    fn released_and_unknown_events_are_refused() {
        let mut graph = Graph::<()>::new();
        let event = graph.add_user_event().unwrap();
        graph.release(event).unwrap();
        assert_eq!([event, ROOT, 0, u64::MAX].map(|id| graph.add_command(ROOT, None, &[id], false)), [None; 4]);
    }
}
