//! A command's place in its queue: the last step of every enqueue, and the commands that do nothing else.

use std::sync::Arc;

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::{Action, Fence, Status, Submission, WaitList};

use super::Queue;
use crate::context::Context;
use crate::event::{Event, check_outcome};
use crate::ffi::{Handle, List, Object, Out, Result, ensure};

/// The last three parameters of an enqueue: what the command waits for, and where its event goes.
#[derive(Clone, Copy)]
pub struct Order {
    waits: List<Handle<Event>>,
    event: Out<Handle<Event>>,
    blocking: bool,
    tracked: bool,
    fence: Fence,
}

impl Order {
    /// # Safety
    /// The arguments must be those of an enqueue.
    pub unsafe fn from_parts(count: u32, waits: *const Handle<Event>, event: *mut Handle<Event>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(List::from_parts(count, waits), Out::from_pointer(event)) }
    }

    fn new(waits: List<Handle<Event>>, event: Out<Handle<Event>>) -> Self {
        Self { waits, event, blocking: false, tracked: false, fence: Fence::default() }
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != CL_FALSE, ..self }
    }

    /// The caller needs the command's event, even if the host does not.
    pub fn tracked(self) -> Self {
        Self { tracked: true, ..self }
    }

    fn marker(self) -> Self {
        Self { fence: Fence { after_all: self.waits.is_empty(), before_all: false }, ..self }
    }

    fn barrier(self) -> Self {
        Self { fence: Fence { after_all: self.waits.is_empty(), before_all: true }, ..self }
    }

    pub fn waits(&self, context: &Object<Context>) -> Result<WaitList> {
        let mut waits = WaitList::new();
        for handle in self.waits.optional("event_wait_list", CL_INVALID_EVENT_WAIT_LIST)? {
            let event = handle.get("an awaited event").map_err(|error| error.with_code(CL_INVALID_EVENT_WAIT_LIST))?;
            context.check_same(event.context(), "an awaited event")?;
            if event.progress.status() != Status::COMPLETE {
                waits.push(event.progress.clone());
            }
        }
        Ok(waits)
    }
}

impl Object<Queue> {
    pub fn enqueue(&self, command: cl_command_type, action: Action, order: Order) -> Result<()> {
        self.enqueue_after(order.waits(&self.context)?, command, action, order).map(drop)
    }

    /// For a caller that has read the wait list itself. Returns the command's event, if it has one.
    pub fn enqueue_after(
        &self,
        waits: WaitList,
        command: cl_command_type,
        action: Action,
        order: Order,
    ) -> Result<Option<Arc<weft_runtime::Event>>> {
        let Order { event, blocking, tracked, fence, .. } = order;
        let (wants_event, profiled) = (!event.is_null(), self.flags() & CL_QUEUE_PROFILING_ENABLE != 0);
        let submission = Submission { waits, fence, wants_event: wants_event || tracked, profiled, blocking };
        let Some(progress) = self.on_host()?.commands().enqueue(action, submission) else { return Ok(None) };
        if blocking {
            let status = progress.wait();
            self.check_faults()?;
            check_outcome(status)?;
        }
        if wants_event {
            event.set(Event::of_command(self, command, progress.clone()).hand_out());
        }
        Ok(Some(progress))
    }
}

#[entry]
fn clEnqueueMarkerWithWaitList(queue: &Object<Queue>, order: Order) -> Result<()> {
    queue.enqueue(CL_COMMAND_MARKER, Action::default(), order.marker())
}

#[entry]
fn clEnqueueBarrierWithWaitList(queue: &Object<Queue>, order: Order) -> Result<()> {
    queue.enqueue(CL_COMMAND_BARRIER, Action::default(), order.barrier())
}

#[entry]
fn clEnqueueMarker(queue: &Object<Queue>, event: Out<Handle<Event>>) -> Result<()> {
    ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
    queue.enqueue(CL_COMMAND_MARKER, Action::default(), Order::new(List::EMPTY, event).marker())
}

#[entry]
fn clEnqueueBarrier(queue: &Object<Queue>) -> Result<()> {
    queue.enqueue(CL_COMMAND_BARRIER, Action::default(), Order::new(List::EMPTY, Out::NULL).barrier())
}

#[entry]
fn clEnqueueWaitForEvents(queue: &Object<Queue>, events: List<Handle<Event>>) -> Result<()> {
    events.objects("event_list")?;
    queue.enqueue(CL_COMMAND_BARRIER, Action::default(), Order::new(events, Out::NULL).barrier())
}
