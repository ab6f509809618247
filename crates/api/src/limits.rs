//! The limits that devices report and entry points enforce.

use opencl_sys::cl_int;
use weft_runtime::machine;

use crate::ffi::{Result, ensure};

/// Images, samplers, pipes or `constant` pointers in one kernel.
pub const ARGUMENTS_OF_A_KIND: u32 = 128;
pub const PARAMETER_BYTES: usize = 4096;
/// What clients may plan for. Larger `constant` buffers and variables work too.
pub const CONSTANT_BUFFER_BYTES: u64 = 4 << 20;
pub const GLOBAL_VARIABLE_BYTES: usize = 4 << 20;
pub const PIPE_PACKET_BYTES: u32 = 1 << 16;
pub const PIPE_RESERVATIONS: u32 = 16;
/// An on-device queue holds [`weft_runtime::MAX_DEVICE_EVENTS`] commands whatever size it is given.
pub const DEVICE_QUEUE_BYTES: u32 = 64 << 20;
pub const DEVICE_QUEUES: u32 = 64;
pub const IMAGE_2D_EXTENT: usize = 32768;
pub const IMAGE_3D_EXTENT: usize = 2048;
pub const IMAGE_LAYERS: usize = 2048;
pub const IMAGE_BUFFER_PIXELS: usize = 1 << 27;

/// Leaves a quarter of the memory to the host and the system.
pub fn global_memory_bytes() -> u64 {
    (machine::memory_bytes() / 4 * 3) & !0xf_ffff
}

/// Programs size their work by this, so on a large machine it does not follow every change in usable memory.
pub fn max_allocation_bytes() -> usize {
    const GIB: usize = 1 << 30;
    let half = global_memory_bytes() as usize / 2;
    if half >= 4 * GIB { half / GIB * GIB } else { half }
}

/// Gives the error `invalid` unless one allocation may take `size` bytes.
pub fn check_allocation(size: usize, invalid: cl_int) -> Result<()> {
    let limit = max_allocation_bytes();
    ensure!((1..=limit).contains(&size), invalid, "an allocation takes 1 to {limit} bytes, not {size}");
    Ok(())
}

/// The 32-bit lanes of one vector register.
pub fn simd_lanes() -> usize {
    weft_program::isa().lanes() as usize
}
