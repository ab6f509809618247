//! Binary semaphores. The nth wait on one follows its nth signal, whichever was enqueued first.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::{Action, Event, Status};

use crate::context::{Context, handles};
use crate::device::Device;
use crate::ffi::{Handle, In, Kind, List, Object, Properties, Query, Result, Tag, ensure, error};
use crate::queue::{Order, Queue};

const TYPE: u64 = CL_SEMAPHORE_TYPE_KHR as u64;
const DEVICES: u64 = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as u64;

pub struct Semaphore {
    context: Arc<Object<Context>>,
    devices: Vec<Arc<Object<Device>>>,
    properties: Vec<u64>,
    unpaired: Mutex<Unpaired>,
}

/// At least one of the two is empty.
#[derive(Default)]
struct Unpaired {
    signals: VecDeque<Arc<Event>>,
    /// What stands in for a signal that has not been enqueued yet.
    gates: VecDeque<Arc<Event>>,
}

impl Drop for Unpaired {
    fn drop(&mut self) {
        self.gates.iter().for_each(|gate| _ = gate.end_by_user(Status(CL_INVALID_SEMAPHORE_KHR)));
    }
}

impl Kind for Semaphore {
    const TAG: Tag = Tag::Semaphore;
    const INVALID: (cl_int, &str) = (CL_INVALID_SEMAPHORE_KHR, "semaphore");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(&object.context)
    }
}

impl Semaphore {
    fn next_signal(&self) -> Arc<Event> {
        let mut unpaired = lock(&self.unpaired);
        unpaired.signals.pop_front().unwrap_or_else(|| unpaired.gates.push_back_mut(Event::user()).clone())
    }

    fn add_signal(&self, signal: &Arc<Event>) {
        let mut unpaired = lock(&self.unpaired);
        let Some(gate) = unpaired.gates.pop_front() else { return unpaired.signals.push_back(signal.clone()) };
        drop(unpaired);
        signal.on_status(Status::COMPLETE, Box::new(move |status| _ = gate.end_by_user(status)));
    }
}

/// The semaphores of a wait or a signal, after every check that could refuse the command.
fn checked<'a>(
    queue: &Object<Queue>,
    list: List<Handle<Semaphore>>,
    order: Order,
) -> Result<Vec<&'a Object<Semaphore>>> {
    let (queue, semaphores) = (queue.on_host()?, list.objects("sema_objects")?);
    for semaphore in &semaphores {
        queue.context.check_same(&semaphore.context, "a semaphore")?;
        let on_device = queue.device.check_within(&semaphore.devices, "semaphore");
        on_device.map_err(|error| error.with_code(CL_INVALID_COMMAND_QUEUE))?;
    }
    order.waits(&queue.context)?.iter().try_for_each(|event| crate::event::check_outcome(event.status()))?;
    Ok(semaphores)
}

#[entry]
fn clCreateSemaphoreWithPropertiesKHR(context: &Object<Context>, list: Properties) -> Result<Arc<Object<Semaphore>>> {
    let properties = list.read_nested(|name| (name == DEVICES).then_some(|word| word == 0));
    let (mut rest, mut has_type, mut device) = (&properties[..], false, None);
    loop {
        rest = match *rest {
            [] | [0] => break,
            [TYPE, kind, ref rest @ ..] if !has_type && kind == CL_SEMAPHORE_TYPE_BINARY_KHR.into() => {
                has_type = true;
                rest
            }
            [DEVICES, handle @ (1..), 0, ref rest @ ..] if device.is_none() => {
                // SAFETY: the host gave this word as a device.
                device = Some(unsafe { Handle::<Device>::from_word(handle) }.get("the semaphore's device")?);
                rest
            }
            [DEVICES, ..] if device.is_none() => return Err(error!(CL_INVALID_DEVICE, "a semaphore takes one device")),
            [name, ..] => return Err(error!(CL_INVALID_PROPERTY, "property {name:#x} is unknown, repeated or wrong")),
        };
    }
    ensure!(has_type, CL_INVALID_VALUE, "sema_props has no CL_SEMAPHORE_TYPE_KHR");
    let devices = match device {
        Some(device) => device.check_within(&context.devices, "context").map(|()| vec![device.share()])?,
        None => context.devices.clone(),
    };
    ensure!(devices.len() == 1, CL_INVALID_PROPERTY, "in a context of several devices a semaphore must name one");
    Ok(Object::new(Semaphore { context: context.share(), devices, properties, unpaired: Mutex::default() }))
}

#[entry]
fn clEnqueueWaitSemaphoresKHR(
    queue: &Object<Queue>,
    semaphores: List<Handle<Semaphore>>,
    _payloads: In<u64>,
    order: Order,
) -> Result<()> {
    let (semaphores, mut waits) = (checked(queue, semaphores, order)?, order.waits(&queue.context)?);
    waits.extend(semaphores.iter().map(|semaphore| semaphore.next_signal()));
    queue.enqueue_after(waits, CL_COMMAND_SEMAPHORE_WAIT_KHR, Action::default(), order).map(drop)
}

#[entry]
fn clEnqueueSignalSemaphoresKHR(
    queue: &Object<Queue>,
    semaphores: List<Handle<Semaphore>>,
    _payloads: In<u64>,
    order: Order,
) -> Result<()> {
    let (semaphores, waits) = (checked(queue, semaphores, order)?, order.waits(&queue.context)?);
    if let Some(signal) =
        queue.enqueue_after(waits, CL_COMMAND_SEMAPHORE_SIGNAL_KHR, Action::default(), order.tracked())?
    {
        semaphores.iter().for_each(|semaphore| semaphore.add_signal(&signal));
    }
    Ok(())
}

#[entry]
fn clGetSemaphoreInfoKHR(semaphore: &Object<Semaphore>, name: cl_semaphore_info_khr, query: Query) -> Result<()> {
    match name {
        CL_SEMAPHORE_CONTEXT_KHR => query.put(semaphore.context.handle()),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => query.put(semaphore.reference_count()),
        CL_SEMAPHORE_PROPERTIES_KHR => query.put_all(&semaphore.properties),
        CL_SEMAPHORE_TYPE_KHR => query.put(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => query.put_all(&handles(&semaphore.devices)),
        CL_SEMAPHORE_PAYLOAD_KHR => {
            let signal = lock(&semaphore.unpaired).signals.front().cloned();
            signal.iter().for_each(|signal| signal.flush());
            query.put(u64::from(signal.is_some_and(|signal| signal.status() == Status::COMPLETE)))
        }
        _ => query.unknown(name),
    }
}

/// Belongs to `cl_khr_external_semaphore`, but Khronos's tests of plain semaphores require it to exist.
#[entry]
fn clGetSemaphoreHandleForTypeKHR(
    _semaphore: &Object<Semaphore>,
    _device: &Object<Device>,
    kind: cl_uint,
) -> Result<()> {
    Err(error!(CL_INVALID_VALUE, "the semaphore cannot be exported as handle type {kind:#x}"))
}

#[entry]
fn clRetainSemaphoreKHR(semaphore: &Object<Semaphore>) -> Result<()> {
    semaphore.retain()
}

#[entry]
fn clReleaseSemaphoreKHR(semaphore: Handle<Semaphore>) -> Result<()> {
    semaphore.release()
}
