//! Command queues.

pub mod order;
mod roster;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::trace::Track;

use crate::context::Context;
use crate::device::Device;
use crate::ffi::{Handle, Kind, Object, Out, Properties, Query, Result, Tag, ensure, error, property};
use crate::limits::DEVICE_QUEUE_BYTES;
pub use order::Order;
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

    fn flags(&self) -> cl_command_queue_properties {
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

impl Object<Queue> {
    pub fn on_host(&self) -> Result<&Self> {
        ensure!(!self.is_on_device(), CL_INVALID_COMMAND_QUEUE, "only kernels can use an on-device queue");
        Ok(self)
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
