//! `cl_intel_unified_shared_memory`. Its three kinds of allocation differ only in what they say about themselves.

use std::ffi::c_void;

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::Action;

use super::shared::Origin;
use super::{migration, svm};
use crate::context::Context;
use crate::device::Device;
use crate::ffi::{Handle, In, Object, Properties, Query, Result, ensure, property};
use crate::queue::{Order, Queue};

pub const CAPABILITIES: cl_bitfield = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
const PLACEMENTS: u64 = CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
const ALLOCATION_FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as cl_mem_info_intel;

fn allocate(
    context: &Context,
    kind: cl_unified_shared_memory_type_intel,
    device: Option<&Object<Device>>,
    properties: Properties,
    (size, alignment): (usize, cl_uint),
) -> Result<*mut c_void> {
    device.map_or(Ok(()), |device| device.check_within(&context.devices, "context"))?;
    let properties = properties.read(&[CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
    let flags = property(&properties, CL_MEM_ALLOC_FLAGS_INTEL).unwrap_or(0);
    let allowed = CL_MEM_ALLOC_WRITE_COMBINED_INTEL | if kind == CL_MEM_TYPE_SHARED_INTEL { PLACEMENTS } else { 0 };
    let is_valid = flags & !allowed == 0 && flags & PLACEMENTS != PLACEMENTS;
    ensure!(is_valid, CL_INVALID_PROPERTY, "the flags {flags:#x} are not valid for this kind of allocation");
    let origin = Origin::Unified { kind, device: device.map(Object::share), flags };
    Ok(context.allocations.allocate(size, alignment, origin)?.range().start as *mut c_void)
}

#[entry]
fn clHostMemAllocINTEL(
    context: &Object<Context>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context, CL_MEM_TYPE_HOST_INTEL, None, properties, (size, alignment))
}

#[entry]
fn clDeviceMemAllocINTEL(
    context: &Object<Context>,
    device: &Object<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(context, CL_MEM_TYPE_DEVICE_INTEL, Some(device), properties, (size, alignment))
}

#[entry]
fn clSharedMemAllocINTEL(
    context: &Object<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let device = (!device.is_null()).then(|| device.get("device")).transpose()?;
    allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, (size, alignment))
}

#[entry]
fn clMemBlockingFreeINTEL(context: &Object<Context>, address: usize) -> Result<()> {
    if context.allocations.may_be_in_use(address) {
        context.queues.finish_all();
    }
    context.allocations.free(address)
}

#[entry]
fn clGetMemAllocInfoINTEL(
    context: &Object<Context>,
    address: usize,
    name: cl_mem_info_intel,
    query: Query,
) -> Result<()> {
    let allocation = context.allocations.containing(address);
    let (range, kind, device, flags) = match allocation.as_ref().map(|found| (found.range(), &found.origin)) {
        Some((range, Origin::Unified { kind, device, flags })) => (range, *kind, device.as_ref(), *flags),
        _ => (0..0, CL_MEM_TYPE_UNKNOWN_INTEL, None, 0),
    };
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => query.put(kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => query.put(range.start),
        CL_MEM_ALLOC_SIZE_INTEL => query.put(range.len()),
        CL_MEM_ALLOC_DEVICE_INTEL => query.put(Handle::of(device)),
        ALLOCATION_FLAGS => query.put(flags),
        _ => query.unknown(name),
    }
}

#[entry]
fn clEnqueueMemFillINTEL(
    queue: &Object<Queue>,
    target: usize,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: these are the host's pointers and their sizes.
    let action = unsafe { svm::fill(&queue.context, target, pattern, pattern_size, size) }?;
    queue.enqueue(CL_COMMAND_MEMFILL_INTEL, action, order)
}

#[entry]
fn clEnqueueMemsetINTEL(queue: &Object<Queue>, target: usize, value: cl_int, size: usize, order: Order) -> Result<()> {
    // SAFETY: the host gave `size` bytes at `target`, and the fill copies its pattern at once.
    let action = unsafe { svm::fill(&queue.context, target, In::from_pointer(&(value as u8)), 1, size) }?;
    queue.enqueue(CL_COMMAND_MEMFILL_INTEL, action, order)
}

#[entry]
fn clEnqueueMemcpyINTEL(
    queue: &Object<Queue>,
    blocking: cl_bool,
    target: usize,
    source: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: these are the host's pointers and their size.
    let action = unsafe { svm::copy(&queue.context, target, source, size) }?;
    queue.enqueue(CL_COMMAND_MEMCPY_INTEL, action, order.blocking(blocking))
}

#[entry]
fn clEnqueueMigrateMemINTEL(
    queue: &Object<Queue>,
    address: usize,
    size: usize,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    let resources = queue.context.allocations.resources(address, size, "ptr")?;
    queue.enqueue(CL_COMMAND_MIGRATEMEM_INTEL, migration(resources, flags)?, order)
}

#[entry]
fn clEnqueueMemAdviseINTEL(
    queue: &Object<Queue>,
    address: usize,
    size: usize,
    advice: cl_uint,
    order: Order,
) -> Result<()> {
    ensure!(advice == 0, CL_INVALID_VALUE, "advice {advice:#x} is not defined");
    let resources = queue.context.allocations.resources(address, size, "ptr")?;
    queue.enqueue(CL_COMMAND_MEMADVISE_INTEL, Action::hold(resources), order)
}
