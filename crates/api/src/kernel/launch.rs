//! Enqueuing kernels, compiled and native.

use std::ffi::c_void;

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::memory::Resources;
use weft_runtime::{Action, LaunchError, NdRange, RangeError};

use super::Kernel;
use crate::ffi::{Error, Handle, In, List, Object, Out, Result, ensure, error};
use crate::memory::Memory;
use crate::queue::{Order, Queue};

/// The arrays of an index space, as the host gives them.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub dimensions: cl_uint,
    pub offset: In<u64>,
    pub global: In<u64>,
    pub local: In<u64>,
}

impl Sizes {
    /// The offset, global size and local size, padded to three dimensions.
    pub fn read(self) -> Result<[Option<[u64; 3]>; 3]> {
        let count = self.dimensions as usize;
        ensure!((1..=3).contains(&count), CL_INVALID_WORK_DIMENSION, "work_dim is {count}, not 1, 2 or 3");
        Ok([(self.offset, 0), (self.global, 1), (self.local, 1)].map(|(values, unused)| {
            // SAFETY: each array has `work_dim` elements.
            let values = unsafe { values.array(count) }?;
            Some(std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(unused)))
        }))
    }

    pub fn range(self) -> Result<NdRange> {
        let ([offset, global, local], dimensions) = (self.read()?, self.dimensions);
        Ok(NdRange { dimensions, offset: offset.unwrap_or_default(), global: global.unwrap_or_default(), local })
    }
}

impl Kernel {
    fn explain(&self, reason: LaunchError) -> Error {
        let code = match reason {
            LaunchError::UnsetArgument(_) | LaunchError::ReleasedArgument(_) => CL_INVALID_KERNEL_ARGS,
            LaunchError::TooMuchLocalMemory(_) => CL_OUT_OF_RESOURCES,
            LaunchError::Range(RangeError::OffsetOverflows) => CL_INVALID_GLOBAL_OFFSET,
            LaunchError::Range(RangeError::TooManyItems) => CL_INVALID_GLOBAL_WORK_SIZE,
            LaunchError::Range(RangeError::DimensionTooLarge { .. }) => CL_INVALID_WORK_ITEM_SIZE,
            LaunchError::Range(_) => CL_INVALID_WORK_GROUP_SIZE,
        };
        error!(code, "kernel {}: {reason}", self.code.info().name)
    }

    /// A launch on the device of `queue`, with the arguments in `state`.
    pub fn launch(&self, state: &mut weft_runtime::Kernel, queue: &Queue, range: &NdRange) -> Result<Action> {
        queue.context.check_same(self.context(), "kernel")?;
        let default_queue = self.code.may_enqueue().then(|| queue.context.queues.default_for(&queue.device)).flatten();
        let default_queue = Handle::of(default_queue.as_ref()).as_pointer() as u64;
        state.launch(range, queue.device.units().compute_units(), default_queue).map_err(|reason| self.explain(reason))
    }
}

#[entry]
fn clEnqueueNDRangeKernel(
    queue: &Object<Queue>,
    kernel: &Object<Kernel>,
    dimensions: cl_uint,
    offset: In<u64>,
    global: In<u64>,
    local: In<u64>,
    order: Order,
) -> Result<()> {
    let range = Sizes { dimensions, offset, global, local }.range()?;
    let action = kernel.launch(&mut lock(&kernel.arguments), queue, &range)?;
    queue.enqueue(CL_COMMAND_NDRANGE_KERNEL, action, order)
}

#[entry]
fn clEnqueueTask(queue: &Object<Queue>, kernel: &Object<Kernel>, order: Order) -> Result<()> {
    let action = kernel.launch(&mut lock(&kernel.arguments), queue, &NdRange::TASK)?;
    queue.enqueue(CL_COMMAND_TASK, action, order)
}

#[entry]
fn clGetKernelSuggestedLocalWorkSize(
    queue: &Object<Queue>,
    kernel: &Object<Kernel>,
    dimensions: cl_uint,
    offset: In<u64>,
    global: In<u64>,
    suggested: Out<u64>,
) -> Result<()> {
    queue.context.check_same(kernel.context(), "kernel")?;
    let range = Sizes { dimensions, offset, global, local: In::NULL }.range()?;
    ensure!(!range.is_empty(), CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or has a zero");
    ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
    let local = lock(&kernel.arguments).local_size(&range, queue.device.units().compute_units());
    for (axis, size) in
        local.map_err(|reason| kernel.explain(reason))?.into_iter().take(dimensions as usize).enumerate()
    {
        // SAFETY: the array has `work_dim` elements.
        unsafe { suggested.set_element(axis, size) };
    }
    Ok(())
}

#[entry]
fn clEnqueueNativeKernel(
    queue: &Object<Queue>,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    block: In<u8>,
    size: usize,
    buffers: List<Handle<Memory>>,
    places: In<usize>,
    order: Order,
) -> Result<()> {
    let function = function.ok_or_else(|| error!(CL_INVALID_VALUE, "user_func is null"))?;
    let buffers = buffers.optional("mem_list", CL_INVALID_VALUE)?;
    ensure!(block.is_null() == (size == 0), CL_INVALID_VALUE, "args and cb_args must come together");
    ensure!(places.is_null() == buffers.is_empty(), CL_INVALID_VALUE, "mem_list and args_mem_loc must come together");
    // SAFETY: `args` has `cb_args` bytes, and there is a place for each buffer.
    let (block, places) = unsafe { (block.array(size).unwrap_or_default(), places.array(buffers.len())) };
    let (mut bytes, mut resources) = (block.to_vec(), Resources::new());
    for (handle, place) in buffers.iter().zip(places.unwrap_or_default()) {
        let slot = bytes.get_mut(place.wrapping_sub(block.as_ptr().addr())..).and_then(<[u8]>::first_chunk_mut);
        let slot = slot.ok_or_else(|| error!(CL_INVALID_VALUE, "an entry of args_mem_loc points outside args"))?;
        if handle.is_null() {
            *slot = [0; _];
            continue;
        }
        let buffer = handle.get("an entry of mem_list")?;
        buffer.check_buffer(&queue.context, "an entry of mem_list")?;
        *slot = buffer.address.to_ne_bytes();
        resources.push(buffer.share());
    }
    let call = move || {
        // Aligned for any C struct, and the function's own to change.
        let mut copy = vec![0u128; bytes.len().div_ceil(16)];
        // SAFETY: the copy has room for the bytes, and the host gave this function for them.
        unsafe {
            copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            function(if bytes.is_empty() { std::ptr::null_mut() } else { copy.as_mut_ptr().cast() });
        }
    };
    queue.enqueue(CL_COMMAND_NATIVE_KERNEL, Action::call(call, resources), order)
}
