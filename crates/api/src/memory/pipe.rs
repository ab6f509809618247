//! Pipes.

use std::sync::Arc;

use opencl_sys::*;
use weft_abi::pipe::{MAX_PACKETS, PipeLayout};
use weft_entry::entry;

use super::flags::Flags;
use super::transfer::linear_copy;
use super::{Backing, Memory, Shape};
use crate::context::Context;
use crate::ffi::{Object, Properties, Query, Result, ensure, error};
use crate::limits::{self, PIPE_PACKET_BYTES};

const PIPE_FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

#[entry]
fn clCreatePipe(
    context: &Object<Context>,
    flags: cl_mem_flags,
    packet_bytes: cl_uint,
    max_packets: cl_uint,
    properties: Properties,
) -> Result<Arc<Object<Memory>>> {
    ensure!(flags & !PIPE_FLAGS == 0, CL_INVALID_VALUE, "flags {flags:#x} are not valid for a pipe");
    let properties = properties.read(&[], CL_INVALID_VALUE)?;
    let layout = PipeLayout::new(packet_bytes, max_packets).filter(|_| packet_bytes <= PIPE_PACKET_BYTES);
    let layout = layout.ok_or_else(|| {
        error!(CL_INVALID_PIPE_SIZE, "a pipe holds 1 to {MAX_PACKETS} packets of 1 to {PIPE_PACKET_BYTES} bytes")
    })?;
    let (size, header) = (layout.bytes(), layout.header());
    limits::check_allocation(size, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
    let flags = Flags::new(if flags == 0 { PIPE_FLAGS } else { flags })?;
    let pipe = Memory::new(context, Shape::Pipe(layout), flags, size, Backing::allocate(size)?);
    // SAFETY: the pipe's memory begins with room for its header.
    pipe.initialise(unsafe { linear_copy(header.as_ptr() as usize, pipe.address, header.len()) });
    Ok(Object::new(pipe.with_properties(properties)))
}

#[entry]
fn clGetPipeInfo(pipe: &Object<Memory>, name: cl_pipe_info, query: Query) -> Result<()> {
    let Shape::Pipe(layout) = pipe.shape else { return Err(error!(CL_INVALID_MEM_OBJECT, "pipe is not a pipe")) };
    match name {
        CL_PIPE_PACKET_SIZE => query.put(layout.packet_bytes()),
        CL_PIPE_MAX_PACKETS => query.put(layout.max_packets()),
        CL_PIPE_PROPERTIES => query.put_all(&pipe.properties),
        _ => query.unknown(name),
    }
}
