//! Memory objects: what buffers, images and pipes have in common.

pub mod buffer;
pub mod flags;
pub mod mapping;
pub mod pipe;
pub mod shared;
pub mod svm;
pub mod transfer;
pub mod unified;
pub mod window;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use smallvec::smallvec;
use weft_abi::pipe::PipeLayout;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::memory::{Resource, Resources, Storage};
use weft_runtime::transfer::Transfer;
use weft_runtime::{Action, Binding, Reach};

use crate::context::Context;
use crate::ffi::{Destructor, Destructors, Handle, Kind, List, Object, Query, Result, Tag, UserData, ensure, error};
use crate::image::Image;
use crate::queue::{Order, Queue};
use flags::Flags;

pub struct Memory {
    /// First, so that they run before a parent's.
    destructors: Destructors,
    pub backing: Backing,
    pub context: Arc<Object<Context>>,
    pub shape: Shape,
    pub flags: Flags,
    pub size: usize,
    pub address: usize,
    properties: Vec<u64>,
    /// The pointers that maps have returned and unmaps have not taken back.
    mapped: Mutex<Vec<usize>>,
}

pub enum Shape {
    Buffer,
    Image(Image),
    Pipe(PipeLayout),
}

pub enum Backing {
    Own(Storage),
    /// The host's memory, used in place.
    Host(usize),
    /// An address in shared virtual memory.
    Shared(usize, Arc<shared::Allocation>),
    /// Memory of its own that kernels may also reach by address.
    Addressed(shared::Lease),
    /// An offset in a buffer or an image.
    Parent(usize, Arc<Object<Memory>>),
}

impl Kind for Memory {
    const TAG: Tag = Tag::Memory;
    const INVALID: (cl_int, &str) = (CL_INVALID_MEM_OBJECT, "memory object");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(&object.context)
    }
}

impl Resource for Object<Memory> {
    fn storage(&self) -> Option<&Storage> {
        match &self.backing {
            Backing::Own(storage) => Some(storage),
            Backing::Shared(_, allocation) => allocation.storage(),
            Backing::Addressed(lease) => lease.allocation.storage(),
            Backing::Parent(_, parent) if parent.size == self.size => parent.storage(),
            // Sub-buffers may serve different nodes, so their pages stay where they are first touched.
            Backing::Parent(..) | Backing::Host(_) => None,
        }
    }
}

impl Backing {
    pub fn allocate(size: usize) -> Result<Self> {
        let exhausted = || error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system has no {size} bytes to give");
        Storage::new(size, 1).map(Self::Own).ok_or_else(exhausted)
    }

    fn address(&self) -> usize {
        match self {
            Self::Own(storage) => storage.address(),
            Self::Host(address) | Self::Shared(address, _) => *address,
            Self::Addressed(lease) => lease.allocation.range().start,
            Self::Parent(offset, parent) => parent.address + offset,
        }
    }
}

impl Memory {
    pub fn new(context: &Object<Context>, shape: Shape, flags: Flags, size: usize, backing: Backing) -> Self {
        Self {
            destructors: Destructors::default(),
            address: backing.address(),
            backing,
            context: context.share(),
            shape,
            flags,
            size,
            properties: Vec::new(),
            mapped: Mutex::default(),
        }
    }

    pub fn with_properties(self, properties: Vec<u64>) -> Self {
        Self { properties, ..self }
    }

    /// Gives a new object its contents.
    pub fn initialise(&self, transfer: Transfer) {
        let result = Action::transfer(transfer, Resources::new()).run_now(self.context.devices[0].units());
        result.expect("a transfer cannot fail");
    }

    pub fn parent(&self) -> Option<&Arc<Object<Self>>> {
        if let Backing::Parent(_, parent) = &self.backing { Some(parent) } else { None }
    }

    fn root_backing(&self) -> &Backing {
        self.parent().map_or(&self.backing, |parent| parent.root_backing())
    }

    fn has_device_address(&self) -> bool {
        self.parent().map_or(buffer::asks_for_address(&self.properties), |parent| parent.has_device_address())
    }

    /// The addresses of `size` bytes at `offset`, which must lie in the object.
    pub fn span(&self, offset: usize, size: usize, label: &str) -> Result<Range<usize>> {
        let (fits, total) = (offset.checked_add(size).is_some_and(|end| end <= self.size), self.size);
        ensure!(fits, CL_INVALID_VALUE, "{size} bytes at offset {offset} do not lie in the {total} bytes of {label}");
        Ok(self.address + offset..self.address + offset + size)
    }

    /// Fails unless this is a buffer that commands of `context` may use.
    pub fn check_buffer(&self, context: &Object<Context>, label: &str) -> Result<()> {
        ensure!(matches!(self.shape, Shape::Buffer), CL_INVALID_MEM_OBJECT, "{label} is not a buffer");
        context.check_same(&self.context, label)
    }
}

impl Object<Memory> {
    /// The resources of a command that uses only this object.
    pub fn alone(&self) -> Resources {
        smallvec![self.share() as Arc<dyn Resource>]
    }

    pub fn and(&self, other: &Self) -> Resources {
        [self, other].into_iter().map(|memory| memory.share() as Arc<dyn Resource>).collect()
    }

    pub fn binding(&self) -> Binding {
        let reach = match (&self.shape, self.root_backing()) {
            (Shape::Pipe(_), _) | (_, Backing::Shared(..) | Backing::Addressed(_)) => Reach::Anyone,
            (_, Backing::Host(_)) => Reach::SystemPointers,
            _ => Reach::Arguments,
        };
        let owner = Arc::downgrade(&self.share());
        Binding { bytes: self.address..self.address + self.size, reach, owner: Some(owner) }
    }
}

/// The host reaches every node, so only a migration to a device moves anything.
pub fn migration(resources: Resources, flags: cl_mem_migration_flags) -> Result<Action> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "the migration flags {flags:#x} are not valid");
    Ok(if flags & CL_MIGRATE_MEM_OBJECT_HOST != 0 { Action::hold(resources) } else { Action::migrate(resources) })
}

#[entry]
fn clRetainMemObject(memory: &Object<Memory>) -> Result<()> {
    memory.retain()
}

#[entry]
fn clReleaseMemObject(memory: Handle<Memory>) -> Result<()> {
    let object = memory.get("memobj")?.share();
    memory.release()?;
    if object.is_released() && Arc::strong_count(&object) > 1 {
        object.context.queues.count_held(object.size);
    }
    Ok(())
}

#[entry]
fn clSetMemObjectDestructorCallback(
    memory: &Object<Memory>,
    callback: Option<Destructor>,
    user_data: UserData,
) -> Result<()> {
    memory.destructors.add(memory, callback, user_data)
}

#[entry]
fn clGetMemObjectInfo(memory: &Object<Memory>, name: cl_mem_info, query: Query) -> Result<()> {
    match name {
        CL_MEM_TYPE => query.put(match &memory.shape {
            Shape::Buffer => CL_MEM_OBJECT_BUFFER,
            Shape::Image(image) => image.object_type(),
            Shape::Pipe(_) => CL_MEM_OBJECT_PIPE,
        }),
        CL_MEM_FLAGS => query.put(memory.flags.bits()),
        CL_MEM_SIZE => query.put(memory.size),
        CL_MEM_HOST_PTR => query.put(if memory.flags.has(CL_MEM_USE_HOST_PTR) { memory.address } else { 0 }),
        CL_MEM_MAP_COUNT => query.put(lock(&memory.mapped).len() as cl_uint),
        CL_MEM_REFERENCE_COUNT => query.put(memory.reference_count()),
        CL_MEM_CONTEXT => query.put(memory.context.handle()),
        CL_MEM_ASSOCIATED_MEMOBJECT => query.put(Handle::of(memory.parent())),
        CL_MEM_OFFSET => query.put(memory.parent().map_or(0, |parent| memory.address - parent.address)),
        CL_MEM_USES_SVM_POINTER => query.put_bool(matches!(memory.root_backing(), Backing::Shared(..))),
        CL_MEM_DEVICE_ADDRESS_EXT => {
            ensure!(memory.has_device_address(), CL_INVALID_OPERATION, "the buffer was made without a fixed address");
            query.put_all(&vec![memory.address; memory.context.devices.len()])
        }
        CL_MEM_PROPERTIES => query.put_all(&memory.properties),
        _ => query.unknown(name),
    }
}

#[entry]
fn clEnqueueMigrateMemObjects(
    queue: &Object<Queue>,
    objects: List<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    let mut resources = Resources::new();
    for memory in objects.objects("mem_objects")? {
        queue.context.check_same(&memory.context, "a memory object")?;
        resources.push(memory.share());
    }
    queue.enqueue(CL_COMMAND_MIGRATE_MEM_OBJECTS, migration(resources, flags)?, order)
}
