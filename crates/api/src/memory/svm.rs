//! Shared virtual memory. Kernels run in the host's address space, so every kind of it is ordinary memory.

use std::ffi::c_void;

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::Action;
use weft_runtime::memory::Resources;
use weft_runtime::transfer::{Placement, Transfer};

use super::flags::Flags;
use super::mapping::check_map_flags;
use super::migration;
use super::shared::Origin;
use super::transfer::{linear_copy, read_pattern};
use crate::context::Context;
use crate::ffi::{Handle, In, List, Object, Result, UserData, ensure};
use crate::queue::{Order, Queue};

type FreeFunction = unsafe extern "C" fn(Handle<Queue>, count: cl_uint, pointers: *mut usize, UserData);

/// # Safety
/// The host must have given `size` bytes at each address, for the life of the command.
pub unsafe fn copy(context: &Context, target: usize, source: usize, size: usize) -> Result<Action> {
    let mut resources = context.allocations.resources(target, size, "dst_ptr")?;
    resources.extend(context.allocations.resources(source, size, "src_ptr")?);
    ensure!(source.abs_diff(target) >= size, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    // SAFETY: the caller's promise.
    Ok(Action::transfer(unsafe { linear_copy(source, target, size) }, resources))
}

/// # Safety
/// The host must have given `size` bytes at `target`, for the life of the command, and `pattern_size` at `pattern`.
pub unsafe fn fill(
    context: &Context,
    target: usize,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Action> {
    let (resources, extent) = (context.allocations.resources(target, size, "the destination")?, [size, 1, 1]);
    // SAFETY: the caller's promise.
    let transfer = unsafe {
        Transfer::fill(read_pattern(pattern, pattern_size, target, size)?, Placement::packed(target, extent), extent)
    };
    Ok(Action::transfer(transfer, resources))
}

#[entry(no_status)]
fn clSVMAlloc(
    context: &Object<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    Flags::new(flags & access)?;
    let sharing = [0, CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS];
    ensure!(sharing.contains(&(flags & !access)), CL_INVALID_VALUE, "flags {flags:#x} are not valid");
    Ok(context.allocations.allocate(size, alignment, Origin::Svm)?.range().start as *mut c_void)
}

/// The C function returns nothing, so its caller ignores our status.
#[entry]
fn clSVMFree(context: &Object<Context>, address: usize) -> Result<()> {
    context.allocations.free(address)
}

#[entry]
fn clEnqueueSVMFree(
    queue: &Object<Queue>,
    pointers: List<usize>,
    function: Option<FreeFunction>,
    user_data: UserData,
    order: Order,
) -> Result<()> {
    let (pointers, owner) = (pointers.optional("svm_pointers", CL_INVALID_VALUE)?.to_vec(), queue.share());
    let free = move || match function {
        // SAFETY: the host gave this function for these arguments.
        Some(function) => unsafe {
            function(owner.handle(), pointers.len() as cl_uint, pointers.clone().as_mut_ptr(), user_data)
        },
        // Nobody is left to hear of a pointer that is not ours.
        None => pointers.iter().for_each(|&address| drop(owner.context.allocations.free(address))),
    };
    queue.enqueue(CL_COMMAND_SVM_FREE, Action::call(free, Resources::new()), order)
}

#[entry]
fn clEnqueueSVMMemcpy(
    queue: &Object<Queue>,
    blocking: cl_bool,
    target: usize,
    source: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: these are the host's pointers and their size.
    let action = unsafe { copy(&queue.context, target, source, size) }?;
    queue.enqueue(CL_COMMAND_SVM_MEMCPY, action, order.blocking(blocking))
}

#[entry]
fn clEnqueueSVMMemFill(
    queue: &Object<Queue>,
    target: usize,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: these are the host's pointers and their sizes.
    let action = unsafe { fill(&queue.context, target, pattern, pattern_size, size) }?;
    queue.enqueue(CL_COMMAND_SVM_MEMFILL, action, order)
}

#[entry]
fn clEnqueueSVMMap(
    queue: &Object<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    address: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    check_map_flags(flags)?;
    ensure!(size != 0, CL_INVALID_VALUE, "size is 0");
    let resources = queue.context.allocations.resources(address, size, "svm_ptr")?;
    queue.enqueue(CL_COMMAND_SVM_MAP, Action::hold(resources), order.blocking(blocking))
}

#[entry]
fn clEnqueueSVMUnmap(queue: &Object<Queue>, address: usize, order: Order) -> Result<()> {
    let resources = queue.context.allocations.resources(address, 0, "svm_ptr")?;
    queue.enqueue(CL_COMMAND_SVM_UNMAP, Action::hold(resources), order)
}

#[entry]
fn clEnqueueSVMMigrateMem(
    queue: &Object<Queue>,
    pointers: List<usize>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    let pointers = pointers.get("svm_pointers")?;
    // SAFETY: there is a size for each pointer.
    let sizes = unsafe { sizes.array(pointers.len()) };
    let mut resources = Resources::new();
    for (index, &address) in pointers.iter().enumerate() {
        let size = sizes.map_or(0, |sizes| sizes[index]);
        resources.extend(queue.context.allocations.resources(address, size, "a pointer")?);
    }
    queue.enqueue(CL_COMMAND_SVM_MIGRATE_MEM, migration(resources, flags)?, order)
}
