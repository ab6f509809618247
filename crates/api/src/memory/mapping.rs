//! Mapping and unmapping, which copy nothing: a map returns the object's own memory.

use std::ffi::c_void;

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::Action;

use super::flags::HostAccess;
use super::{Memory, Shape};
use crate::ffi::{Object, Result, ensure, error};
use crate::queue::{Order, Queue};

pub fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    let is_valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(is_valid, CL_INVALID_VALUE, "map_flags {flags:#x} are not valid");
    Ok(())
}

pub fn check_access(memory: &Memory, flags: cl_map_flags) -> Result<()> {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        memory.flags.check_host_access(HostAccess::Read)?;
    }
    if flags & !CL_MAP_READ != 0 {
        memory.flags.check_host_access(HostAccess::Write)?;
    }
    Ok(())
}

pub fn map(
    queue: &Object<Queue>,
    command: cl_command_type,
    memory: &Object<Memory>,
    address: usize,
    order: Order,
) -> Result<*mut c_void> {
    queue.enqueue(command, Action::hold(memory.alone()), order)?;
    lock(&memory.mapped).push(address);
    Ok(address as *mut c_void)
}

#[entry]
fn clEnqueueMapBuffer(
    queue: &Object<Queue>,
    buffer: &Object<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    order: Order,
) -> Result<*mut c_void> {
    buffer.check_buffer(&queue.context, "buffer")?;
    ensure!(size != 0, CL_INVALID_VALUE, "size is 0");
    let address = buffer.span(offset, size, "buffer")?.start;
    check_access(buffer, flags)?;
    map(queue, CL_COMMAND_MAP_BUFFER, buffer, address, order.blocking(blocking))
}

#[entry]
fn clEnqueueUnmapMemObject(queue: &Object<Queue>, memory: &Object<Memory>, address: usize, order: Order) -> Result<()> {
    ensure!(!matches!(memory.shape, Shape::Pipe(_)), CL_INVALID_MEM_OBJECT, "a pipe cannot be mapped");
    queue.on_host()?.context.check_same(&memory.context, "memory")?;
    let waits = order.waits(&queue.context)?;
    let mut mapped = lock(&memory.mapped);
    let index = mapped.iter().rposition(|&earlier| earlier == address);
    mapped.swap_remove(index.ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is not mapped from this object"))?);
    drop(mapped);
    queue.enqueue_after(waits, CL_COMMAND_UNMAP_MEM_OBJECT, Action::hold(memory.alone()), order).map(drop)
}
