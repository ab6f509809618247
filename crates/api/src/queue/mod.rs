//! Command queues, and the last step of every enqueue.

mod roster;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::trace::Track;
use weft_runtime::{Action, Fence, Status, Submission, WaitList};

use crate::context::Context;
use crate::device::Device;
use crate::event::{Event, check_outcome};
use crate::ffi::{Handle, Kind, List, Object, Out, Properties, Query, Result, Tag, ensure, error, pairs};
use crate::limits::DEVICE_QUEUE_BYTES;
pub use roster::Roster;

pub const HOST_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

/// In order, then out of order: `clSetCommandQueueProperty` can switch between them.
type Orderings = [weft_runtime::Queue; 2];

pub struct Queue {
    pub context: Arc<Object<Context>>,
    pub device: Arc<Object<Device>>,
    flags: AtomicU64,
    properties: Vec<u64>,
    orderings: Arc<Orderings>,
}

impl Kind for Queue {
    const TAG: Tag = Tag::Queue;
    const INVALID: (cl_int, &str) = (CL_INVALID_COMMAND_QUEUE, "command queue");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(&object.context)
    }
}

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

impl Queue {
    fn create(
        context: &Object<Context>,
        device: &Object<Device>,
        flags: cl_command_queue_properties,
        properties: Vec<u64>,
    ) -> Result<Arc<Object<Self>>> {
        device.check_within(&context.devices, "context")?;
        check_flags(flags)?;
        let (is_default, roster) = (flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0, &context.queues);
        if let Some(existing) = roster.default_for(device).filter(|_| is_default) {
            return Ok(existing);
        }
        static CREATED: AtomicU32 = AtomicU32::new(0);
        let track = Track::Queue(CREATED.fetch_add(1, Relaxed));
        let orderings =
            Arc::new([true, false].map(|in_order| weft_runtime::Queue::new(device.units().clone(), track, in_order)));
        roster.add(orderings.clone());
        let (context, device) = (context.share(), device.share());
        let queue = Object::new(Self { context, device, flags: flags.into(), properties, orderings });
        if is_default {
            roster.set_default(&queue);
        }
        Ok(queue)
    }

    pub fn is_on_device(&self) -> bool {
        self.flags() & CL_QUEUE_ON_DEVICE != 0
    }

    pub fn flags(&self) -> cl_command_queue_properties {
        self.flags.load(Relaxed)
    }

    fn commands(&self) -> &weft_runtime::Queue {
        &self.orderings[usize::from(self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0)]
    }

    /// Ends every call that has waited on this queue.
    pub fn check_faults(&self) -> Result<()> {
        self.commands().take_fault().map_or(Ok(()), |fault| Err(error!(CL_OUT_OF_RESOURCES, "{fault}")))
    }

    pub fn flush(&self) {
        self.commands().flush();
    }
}

fn check_flags(flags: cl_command_queue_properties) -> Result<()> {
    let known = HOST_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let implies = |flag, needed| flags & flag == 0 || flags & needed != 0;
    let is_valid = flags & !known == 0
        && implies(CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        && implies(CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_ON_DEVICE);
    ensure!(is_valid, CL_INVALID_VALUE, "the queue properties {flags:#x} are not valid");
    Ok(())
}

fn check_host_flags(flags: cl_command_queue_properties) -> Result<()> {
    ensure!(flags & !HOST_PROPERTIES == 0, CL_INVALID_VALUE, "the queue properties {flags:#x} are not valid here");
    Ok(())
}

fn property(properties: &[u64], wanted: u32) -> Option<u64> {
    pairs(properties).find(|&(name, _)| name == wanted.into()).map(|(_, value)| value)
}

impl Object<Queue> {
    pub fn on_host(&self) -> Result<&Self> {
        ensure!(!self.is_on_device(), CL_INVALID_COMMAND_QUEUE, "only kernels can use an on-device queue");
        Ok(self)
    }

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
fn clCreateCommandQueue(
    context: &Object<Context>,
    device: &Object<Device>,
    flags: cl_command_queue_properties,
) -> Result<Arc<Object<Queue>>> {
    check_host_flags(flags)?;
    Queue::create(context, device, flags, Vec::new())
}

#[entry]
fn clCreateCommandQueueWithProperties(
    context: &Object<Context>,
    device: &Object<Device>,
    properties: Properties,
) -> Result<Arc<Object<Queue>>> {
    let properties = properties.read(&[CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
    let (flags, size) = (property(&properties, CL_QUEUE_PROPERTIES).unwrap_or(0), property(&properties, CL_QUEUE_SIZE));
    ensure!(size <= Some(DEVICE_QUEUE_BYTES.into()), CL_INVALID_VALUE, "CL_QUEUE_SIZE is above {DEVICE_QUEUE_BYTES}");
    let size_applies = size.is_none() || flags & CL_QUEUE_ON_DEVICE != 0;
    ensure!(size_applies, CL_INVALID_VALUE, "CL_QUEUE_SIZE is only for on-device queues");
    Queue::create(context, device, flags, properties)
}

#[entry]
fn clRetainCommandQueue(queue: &Object<Queue>) -> Result<()> {
    queue.retain()
}

#[entry]
fn clReleaseCommandQueue(queue: Handle<Queue>) -> Result<()> {
    queue.get("queue")?.flush();
    queue.release()
}

#[entry]
fn clGetCommandQueueInfo(queue: &Object<Queue>, name: cl_command_queue_info, query: Query) -> Result<()> {
    match name {
        CL_QUEUE_CONTEXT => query.put(queue.context.handle()),
        CL_QUEUE_DEVICE => query.put(queue.device.handle()),
        CL_QUEUE_REFERENCE_COUNT => query.put(queue.reference_count()),
        CL_QUEUE_PROPERTIES => query.put(queue.flags()),
        CL_QUEUE_PROPERTIES_ARRAY => query.put_all(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => query.put(Handle::of(queue.context.queues.default_for(&queue.device).as_ref())),
        CL_QUEUE_SIZE if queue.is_on_device() => {
            query.put(property(&queue.properties, CL_QUEUE_SIZE).map_or(DEVICE_QUEUE_BYTES, |size| size as cl_uint))
        }
        CL_QUEUE_SIZE => Err(error!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size")),
        _ => query.unknown(name),
    }
}

#[entry]
fn clSetCommandQueueProperty(
    queue: &Object<Queue>,
    flags: cl_command_queue_properties,
    enable: cl_bool,
    previous: Out<cl_command_queue_properties>,
) -> Result<()> {
    check_host_flags(flags)?;
    let before = queue.on_host()?.flags();
    let after = if enable != CL_FALSE { before | flags } else { before & !flags };
    if (before ^ after) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        queue.commands().finish();
    }
    queue.flags.store(after, Relaxed);
    previous.set(before);
    Ok(())
}

#[entry]
fn clSetDefaultDeviceCommandQueue(
    context: &Object<Context>,
    device: &Object<Device>,
    queue: &Object<Queue>,
) -> Result<()> {
    device.check_within(&context.devices, "context")?;
    let is_usable = queue.is_on_device() && queue.device.is(device) && queue.context.is(context);
    ensure!(is_usable, CL_INVALID_COMMAND_QUEUE, "the queue is not an on-device queue of this device and context");
    context.queues.set_default(queue);
    Ok(())
}

#[entry]
fn clFlush(queue: &Object<Queue>) -> Result<()> {
    queue.on_host()?.flush();
    Ok(())
}

#[entry]
fn clFinish(queue: &Object<Queue>) -> Result<()> {
    queue.on_host()?.commands().finish();
    queue.check_faults()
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
