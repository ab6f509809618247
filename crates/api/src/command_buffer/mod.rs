//! Command-buffers. A replay is one command of its queue, and runs the recorded ones in the order of recording.

pub mod dispatch;
pub mod record;

use std::sync::{Arc, Mutex};

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::Action;

use crate::context::Context;
use crate::ffi::{Handle, Kind, List, Object, Properties, Query, Result, Tag, ensure, error, property};
use crate::queue::{Order, Queue};
use dispatch::Dispatch;

pub const CAPABILITIES: cl_bitfield = CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
    | CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
    | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR;
/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, which `opencl-sys` has with a wrong digit.
const ASSERTS: u64 = 0x12b7;

pub struct CommandBuffer {
    queue: Arc<Object<Queue>>,
    properties: Vec<u64>,
    flags: cl_command_buffer_flags_khr,
    asserts: cl_mutable_dispatch_asserts_khr,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    steps: Vec<Step>,
    is_finalized: bool,
    /// Once the buffer is finalized and every argument is set. Replays in flight keep the one they were given.
    replay: Option<Action>,
}

enum Step {
    Fixed(Action),
    Dispatch(Box<Dispatch>),
}

impl State {
    fn prepare_replay(&mut self) {
        let action = |step: &Step| match step {
            Step::Fixed(action) => Some(action.clone()),
            Step::Dispatch(dispatch) => dispatch.action.clone(),
        };
        self.replay = self.steps.iter().map(action).collect::<Option<_>>().map(Action::sequence);
    }
}

impl Kind for CommandBuffer {
    const TAG: Tag = Tag::CommandBuffer;
    const INVALID: (cl_int, &str) = (CL_INVALID_COMMAND_BUFFER_KHR, "command-buffer");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(&object.queue.context)
    }
}

/// The bits of the property `name`, which must all be among `known`.
fn bits_of(properties: &[u64], name: u64, known: u64) -> Result<Option<u64>> {
    let bits = property(properties, name);
    ensure!(bits.unwrap_or(0) & !known == 0, CL_INVALID_VALUE, "property {name:#x} has bits outside {known:#x}");
    Ok(bits)
}

fn only_queue<'a>(queues: List<Handle<Queue>>) -> Result<&'a Object<Queue>> {
    let [queue] = queues.get("queues")? else { return Err(error!(CL_INVALID_VALUE, "num_queues is not 1")) };
    queue.get("the queue")?.on_host()
}

#[entry]
fn clCreateCommandBufferKHR(queues: List<Handle<Queue>>, properties: Properties) -> Result<Arc<Object<CommandBuffer>>> {
    let queue = only_queue(queues)?.share();
    let properties = properties.read(&[CL_COMMAND_BUFFER_FLAGS_KHR, ASSERTS], CL_INVALID_VALUE)?;
    let known_flags = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
    let flags = bits_of(&properties, CL_COMMAND_BUFFER_FLAGS_KHR, known_flags)?.unwrap_or(0);
    let asserts = bits_of(&properties, ASSERTS, dispatch::KNOWN_ASSERTS)?.unwrap_or(0);
    Ok(Object::new(CommandBuffer { queue, properties, flags, asserts, state: Mutex::default() }))
}

#[entry]
fn clFinalizeCommandBufferKHR(buffer: &Object<CommandBuffer>) -> Result<()> {
    let mut state = lock(&buffer.state);
    ensure!(!state.is_finalized, CL_INVALID_OPERATION, "the command-buffer has been finalized already");
    state.is_finalized = true;
    state.prepare_replay();
    Ok(())
}

#[entry]
fn clEnqueueCommandBufferKHR(queues: List<Handle<Queue>>, buffer: &Object<CommandBuffer>, order: Order) -> Result<()> {
    let is_default = queues.optional("queues", CL_INVALID_VALUE)?.is_empty();
    let queue = if is_default { &buffer.queue } else { only_queue(queues)? };
    buffer.queue.context.check_same(&queue.context, "the queue")?;
    ensure!(queue.device.is(&buffer.queue.device), CL_INVALID_DEVICE, "the queue's device is not the recorded one");
    let replay = lock(&buffer.state).replay.clone();
    let unready = || error!(CL_INVALID_OPERATION, "the command-buffer is not finalized, or lacks a kernel argument");
    queue.enqueue(CL_COMMAND_COMMAND_BUFFER_KHR, replay.ok_or_else(unready)?, order)
}

#[entry]
fn clRetainCommandBufferKHR(buffer: &Object<CommandBuffer>) -> Result<()> {
    buffer.retain()
}

#[entry]
fn clReleaseCommandBufferKHR(buffer: Handle<CommandBuffer>) -> Result<()> {
    // Its queue may have no other owner left to flush it.
    buffer.get("command_buffer")?.queue.flush();
    buffer.release()
}

#[entry]
fn clGetCommandBufferInfoKHR(
    buffer: &Object<CommandBuffer>,
    name: cl_command_buffer_info_khr,
    query: Query,
) -> Result<()> {
    match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => query.put::<cl_uint>(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => query.put(buffer.queue.handle()),
        CL_COMMAND_BUFFER_CONTEXT_KHR => query.put(buffer.queue.context.handle()),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => query.put(buffer.reference_count()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => query.put_all(&buffer.properties),
        CL_COMMAND_BUFFER_STATE_KHR => query.put(match *lock(&buffer.state) {
            State { replay: Some(_), .. } => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            State { is_finalized: true, .. } => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            State { .. } => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
        }),
        _ => query.unknown(name),
    }
}
