//! Creating buffers and sub-buffers.

use std::sync::Arc;

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::memory::ALIGNMENT;

use super::flags::Flags;
use super::shared::Lease;
use super::transfer::linear_copy;
use super::{Backing, Memory, Shape};
use crate::context::Context;
use crate::ffi::{In, Object, Properties, Result, ensure, property};
use crate::limits;

pub fn asks_for_address(properties: &[u64]) -> bool {
    property(properties, CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT).is_some_and(|value| value != 0)
}

fn create(
    context: &Object<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host: usize,
) -> Result<Arc<Object<Memory>>> {
    let properties = properties.read(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT], CL_INVALID_PROPERTY)?;
    let flags = Flags::new(flags)?;
    limits::check_allocation(size, CL_INVALID_BUFFER_SIZE)?;
    flags.check_host_pointer(host)?;
    let shared = context.allocations.containing(host);
    let fits = shared.as_ref().is_none_or(|allocation| allocation.contains(host, size));
    ensure!(fits, CL_INVALID_BUFFER_SIZE, "size {size} runs past the end of the shared allocation at host_ptr");
    let backing = match (flags.has(CL_MEM_USE_HOST_PTR), shared) {
        (true, Some(allocation)) => Backing::Shared(host, allocation),
        (true, None) => Backing::Host(host),
        (false, _) if asks_for_address(&properties) => Backing::Addressed(Lease::new(context, size)?),
        (false, _) => Backing::allocate(size)?,
    };
    let buffer = Memory::new(context, Shape::Buffer, flags, size, backing).with_properties(properties);
    if flags.has(CL_MEM_COPY_HOST_PTR) {
        // SAFETY: the host gave `size` bytes to copy, and the buffer has as many.
        buffer.initialise(unsafe { linear_copy(host, buffer.address, size) });
    }
    Ok(Object::new(buffer))
}

#[entry]
fn clCreateBuffer(
    context: &Object<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: usize,
) -> Result<Arc<Object<Memory>>> {
    create(context, Properties::NONE, flags, size, host)
}

#[entry]
fn clCreateBufferWithProperties(
    context: &Object<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host: usize,
) -> Result<Arc<Object<Memory>>> {
    create(context, properties, flags, size, host)
}

#[entry]
fn clCreateSubBuffer(
    buffer: &Object<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<cl_buffer_region>,
) -> Result<Arc<Object<Memory>>> {
    buffer.check_buffer(&buffer.context, "buffer")?;
    ensure!(buffer.parent().is_none(), CL_INVALID_MEM_OBJECT, "buffer is itself a sub-buffer");
    let flags = buffer.flags.derive(flags)?;
    ensure!(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "buffer_create_type {kind:#x} is not valid");
    let cl_buffer_region { origin, size } = region.get("buffer_create_info")?;
    buffer.span(origin, size, "buffer")?;
    ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    let is_aligned = origin.is_multiple_of(ALIGNMENT);
    ensure!(is_aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin {origin} is not a multiple of {ALIGNMENT}");
    Ok(Object::new(Memory::new(&buffer.context, Shape::Buffer, flags, size, Backing::Parent(origin, buffer.share()))))
}
