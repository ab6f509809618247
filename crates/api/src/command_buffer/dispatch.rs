//! Recorded kernel launches, and `cl_khr_command_buffer_mutable_dispatch`, which changes them afterwards.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Weak};

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::{Action, NdRange};

use super::record::SyncPoints;
use super::{CommandBuffer, State, Step, bits_of};
use crate::context::Context;
use crate::ffi::{Bytes, Handle, In, Kind, List, Object, Properties, Query, Result, Tag, ensure, error};
use crate::kernel::Kernel;
use crate::kernel::launch::Sizes;
use crate::queue::Queue;

pub const FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;
pub(super) const KNOWN_ASSERTS: u64 = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;

/// What never changes about a recorded launch. It lives as long as its buffer.
pub struct MutableCommand {
    buffer: Weak<Object<CommandBuffer>>,
    index: usize,
    kernel: Arc<Object<Kernel>>,
    properties: Vec<u64>,
    updatable: cl_mutable_dispatch_fields_khr,
}

impl Kind for MutableCommand {
    const TAG: Tag = Tag::MutableCommand;
    const INVALID: (cl_int, &str) = (CL_INVALID_MUTABLE_COMMAND_KHR, "mutable command");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(object.kernel.context())
    }
}

#[derive(Clone)]
pub(super) struct Dispatch {
    command: Arc<Object<MutableCommand>>,
    arguments: weft_runtime::Kernel,
    range: NdRange,
    /// `None` until every argument is set.
    pub action: Option<Action>,
}

/// `cl_mutable_dispatch_arg_khr`, and `cl_mutable_dispatch_exec_info_khr`, which has the same layout.
#[repr(C)]
#[derive(Clone, Copy)]
struct Setting {
    which: cl_uint,
    size: usize,
    value: *const u8,
}

/// `cl_mutable_dispatch_config_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Update {
    command: Handle<MutableCommand>,
    /// Of arguments, pointer arguments and execution information.
    counts: [cl_uint; 3],
    dimensions: cl_uint,
    lists: [*const Setting; 3],
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
}

impl Dispatch {
    fn prepare(&mut self, queue: &Queue) -> Result<()> {
        let can_wait = self.command.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        self.action = match can_wait && self.arguments.first_unset().is_some() {
            true => None,
            false => Some(self.command.kernel.launch(&mut self.arguments, queue, &self.range)?),
        };
        Ok(())
    }

    fn apply(&mut self, update: Update) -> Result<()> {
        let Update { counts, lists, offset, global, local, .. } = update;
        let (kernel, dimensions) = (&self.command.kernel, self.range.dimensions);
        ensure!([0, dimensions].contains(&update.dimensions), CL_INVALID_OPERATION, "work_dim cannot be changed");
        // In the order of their bits.
        let changes = [!offset.is_null(), !global.is_null(), !local.is_null(), counts[..2] != [0, 0], counts[2] != 0];
        let fields = (0..).zip(changes).fold(0, |fields, (bit, changes)| fields | u64::from(changes) << bit);
        let fixed = fields & !self.command.updatable;
        ensure!(fixed == 0, CL_INVALID_OPERATION, "the fields {fixed:#x} were not recorded as updatable");
        let list = |index: usize, label| {
            // SAFETY: each list has its count of settings.
            unsafe { List::from_parts(counts[index], lists[index]) }.optional(label, CL_INVALID_VALUE)
        };
        // SAFETY: a setting's value is as for the call that it stands for.
        let bytes = |setting: &Setting| unsafe { Bytes::from_parts(setting.size, setting.value) };
        for setting in list(0, "arg_list")? {
            kernel.set_argument(&mut self.arguments, setting.which, bytes(setting))?;
        }
        for setting in list(1, "arg_svm_list")? {
            kernel.set_pointer(&mut self.arguments, setting.which, setting.value as usize)?;
        }
        for setting in list(2, "exec_info_list")? {
            kernel.set_exec_info(&mut self.arguments, setting.which, bytes(setting))?;
        }
        let ([offset, global, local], range) = (Sizes { dimensions, offset, global, local }.read()?, &mut self.range);
        (range.offset, range.global) = (offset.unwrap_or(range.offset), global.unwrap_or(range.global));
        range.local = local.or(range.local);
        Ok(())
    }
}

impl State {
    fn dispatch(&self, command: &Object<MutableCommand>) -> Result<&Dispatch> {
        match self.steps.get(command.index) {
            Some(Step::Dispatch(dispatch)) if dispatch.command.is(command) => Ok(dispatch),
            _ => Err(error!(CL_INVALID_MUTABLE_COMMAND_KHR, "the command belongs to another command-buffer")),
        }
    }
}

#[entry]
fn clCommandNDRangeKernelKHR(
    buffer: &Object<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties,
    kernel: &Object<Kernel>,
    dimensions: cl_uint,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
    points: SyncPoints,
) -> Result<()> {
    buffer.record(queue, points, |index| {
        buffer.queue.context.check_same(kernel.context(), "kernel")?;
        let (fields, asserts) = (CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR);
        let properties = properties.read(&[fields, asserts], CL_INVALID_VALUE)?;
        let updatable = bits_of(&properties, fields, FIELDS)?.unwrap_or(FIELDS);
        let asserts = buffer.asserts | bits_of(&properties, asserts, KNOWN_ASSERTS)?.unwrap_or(0);
        ensure!(asserts == 0 || !local.is_null(), CL_INVALID_VALUE, "an assertion on work-groups needs a local size");
        let updatable = if buffer.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0 { updatable } else { 0 };
        let (range, owner) = (Sizes { dimensions, offset, global, local }.range()?, Arc::downgrade(&buffer.share()));
        let command =
            Object::new(MutableCommand { buffer: owner, index, kernel: kernel.share(), properties, updatable });
        let mut dispatch = Dispatch { command, arguments: lock(&kernel.arguments).clone(), range, action: None };
        dispatch.prepare(&buffer.queue)?;
        points.mutable.set(dispatch.command.handle());
        Ok(Step::Dispatch(Box::new(dispatch)))
    })
}

#[entry]
fn clUpdateMutableCommandsKHR(
    buffer: &Object<CommandBuffer>,
    kinds: List<cl_command_buffer_update_type_khr>,
    updates: In<In<Update>>,
) -> Result<()> {
    // Declared before the lock, as dropping a command may run the host's destructor callbacks.
    let (mut changed, mut replaced, _old_replay) = (BTreeMap::new(), Vec::new(), lock(&buffer.state).replay.clone());
    let mut state = lock(&buffer.state);
    ensure!(state.is_finalized, CL_INVALID_OPERATION, "the command-buffer has not been finalized");
    ensure!(
        buffer.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0,
        CL_INVALID_OPERATION,
        "the command-buffer is not mutable"
    );
    let kinds = kinds.optional("config_types", CL_INVALID_VALUE)?;
    ensure!(kinds.is_empty() == updates.is_null(), CL_INVALID_VALUE, "configs and config_types must come together");
    // SAFETY: there is an update for each kind.
    for (&kind, update) in kinds.iter().zip(unsafe { updates.array(kinds.len()) }.unwrap_or_default()) {
        ensure!(kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR, CL_INVALID_VALUE, "{kind} is not a config type");
        let update = update.get("a config")?;
        let command = update.command.get("command")?;
        let recorded = state.dispatch(command)?;
        match changed.entry(command.index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(recorded.clone()),
        }
        .apply(update)?;
    }
    changed.values_mut().try_for_each(|dispatch| dispatch.prepare(&buffer.queue))?;
    for (index, dispatch) in changed {
        replaced.push(std::mem::replace(&mut state.steps[index], Step::Dispatch(Box::new(dispatch))));
    }
    state.prepare_replay();
    Ok(())
}

#[entry]
fn clGetMutableCommandInfoKHR(
    command: &Object<MutableCommand>,
    name: cl_mutable_command_info_khr,
    query: Query,
) -> Result<()> {
    let released = || error!(CL_INVALID_MUTABLE_COMMAND_KHR, "the command's buffer has been released");
    let buffer = command.buffer.upgrade().ok_or_else(released)?;
    let range = lock(&buffer.state).dispatch(command)?.range;
    let sizes = |all: [u64; 3]| query.put_all(&all[..range.dimensions as usize]);
    match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => query.put(buffer.queue.handle()),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => query.put(buffer.handle()),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => query.put(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => query.put_all(&command.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => query.put(command.kernel.handle()),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => query.put(range.dimensions),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(range.local.unwrap_or_default()),
        _ => query.unknown(name),
    }
}
