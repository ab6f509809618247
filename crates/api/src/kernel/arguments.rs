//! Setting a kernel's arguments.

use opencl_sys::*;
use weft_abi::kernel::{Access, Argument, ArgumentKind};
use weft_entry::entry;
use weft_process::lock;

use super::Kernel;
use crate::ffi::{Bytes, Object, Result, ensure, error};
use crate::image::sampler::Sampler;
use crate::memory::{Memory, Shape};
use crate::queue::Queue;

impl Kernel {
    /// Sets an argument in `state`, which is this kernel's or a copy of it.
    pub fn set_argument(&self, state: &mut weft_runtime::Kernel, index: cl_uint, value: Bytes) -> Result<()> {
        let (argument, index) = (self.argument(index)?, index as usize);
        let (name, size) = (&argument.name, value.size);
        let expected = match argument.kind {
            ArgumentKind::Value { size } => size as usize,
            ArgumentKind::Local => size,
            _ => size_of::<usize>(),
        };
        ensure!(size == expected, CL_INVALID_ARG_SIZE, "argument {index} ({name}) takes {expected} bytes, not {size}");
        match argument.kind {
            ArgumentKind::Value { .. } => {
                let missing = || error!(CL_INVALID_ARG_VALUE, "the value of argument {index} ({name}) is null");
                state.set_value(index, value.optional().ok_or_else(missing)?);
            }
            ArgumentKind::Local => {
                ensure!(value.is_null(), CL_INVALID_ARG_VALUE, "argument {index} ({name}) is local and takes no value");
                state.set_local(index, size as u64);
            }
            ArgumentKind::Global | ArgumentKind::Constant if value.handle::<Memory>().is_null() => {
                state.set_address(index, 0, None);
            }
            ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Pipe | ArgumentKind::Image(_) => {
                self.set_memory(state, index, argument, value.handle().get(name)?)?;
            }
            ArgumentKind::Sampler => {
                let sampler = value.handle::<Sampler>().get(name)?;
                self.context().check_same(&sampler.context, name)?;
                state.set_value(index, &sampler.bits().to_le_bytes());
            }
            ArgumentKind::Queue => {
                let queue = value.handle::<Queue>().get(name).ok().filter(|queue| queue.is_on_device());
                let queue = queue.ok_or_else(|| error!(CL_INVALID_DEVICE_QUEUE, "{name} is not an on-device queue"))?;
                state.set_address(index, queue.handle().as_pointer().addr(), None);
            }
        }
        Ok(())
    }

    fn set_memory(
        &self,
        state: &mut weft_runtime::Kernel,
        index: usize,
        Argument { kind, name, type_name, access, is_const, .. }: &Argument,
        memory: &Object<Memory>,
    ) -> Result<()> {
        self.context().check_same(&memory.context, name)?;
        let may_write = (*kind == ArgumentKind::Global && !is_const) || *access == Access::ReadWrite;
        ensure!(
            !may_write || !memory.flags.is_immutable(),
            CL_INVALID_ARG_VALUE,
            "{name} could write to an immutable object"
        );
        match (kind, &memory.shape) {
            (ArgumentKind::Global | ArgumentKind::Constant, Shape::Buffer) | (ArgumentKind::Pipe, Shape::Pipe(_)) => {
                state.set_address(index, memory.address, Some(memory.binding()));
            }
            (ArgumentKind::Image(kind), Shape::Image(image)) if *kind == image.kind => {
                let is_allowed = match access {
                    Access::ReadOnly => memory.flags.kernel_reads(),
                    Access::WriteOnly => memory.flags.kernel_writes(),
                    Access::ReadWrite | Access::None => true,
                };
                ensure!(is_allowed, CL_INVALID_ARG_VALUE, "the image's flags forbid {access:?} access as {name}");
                state.set_image(index, image.view(memory.address), memory.binding());
            }
            _ => {
                return Err(error!(CL_INVALID_MEM_OBJECT, "this memory object cannot be passed as {type_name} {name}"));
            }
        }
        Ok(())
    }

    pub fn set_pointer(&self, state: &mut weft_runtime::Kernel, index: cl_uint, address: usize) -> Result<()> {
        let Argument { kind, name, .. } = self.argument(index)?;
        let is_pointer = matches!(kind, ArgumentKind::Global | ArgumentKind::Constant);
        ensure!(is_pointer, CL_INVALID_ARG_VALUE, "argument {index} ({name}) is not a global or constant pointer");
        state.set_address(index as usize, address, self.context().allocations.binding(address));
        Ok(())
    }

    /// Every address is valid in a kernel, so this matters only for what may alias and what must stay alive.
    pub fn set_exec_info(
        &self,
        state: &mut weft_runtime::Kernel,
        name: cl_kernel_exec_info,
        value: Bytes,
    ) -> Result<()> {
        let (size, allocations) = (value.size, &self.context().allocations);
        ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "param_value is null");
        let bytes = value.optional().unwrap_or_default();
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
                let (pointers, rest) = bytes.as_chunks();
                ensure!(rest.is_empty(), CL_INVALID_VALUE, "param_value_size {size} is not a whole number of pointers");
                let owner = |&pointer| allocations.binding(usize::from_ne_bytes(pointer))?.owner;
                state.set_followed(pointers.iter().filter_map(owner).collect());
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
            | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
                ensure!(size == size_of::<cl_bool>(), CL_INVALID_VALUE, "param_value_size {size} is not a cl_bool's");
                allocations.allow_indirect_access();
            }
            _ => return Err(error!(CL_INVALID_VALUE, "param_name {name:#x} is not supported")),
        }
        state.allow_indirect_access();
        Ok(())
    }
}

#[entry]
fn clSetKernelArg(kernel: &Object<Kernel>, index: cl_uint, value: Bytes) -> Result<()> {
    kernel.set_argument(&mut lock(&kernel.arguments), index, value)
}

#[entry]
fn clSetKernelArgSVMPointer(kernel: &Object<Kernel>, index: cl_uint, address: usize) -> Result<()> {
    kernel.set_pointer(&mut lock(&kernel.arguments), index, address)
}

#[entry]
fn clSetKernelArgDevicePointerEXT(kernel: &Object<Kernel>, index: cl_uint, address: usize) -> Result<()> {
    let is_global = kernel.argument(index)?.kind == ArgumentKind::Global;
    ensure!(is_global, CL_INVALID_ARG_INDEX, "argument {index} is not a global pointer");
    kernel.set_pointer(&mut lock(&kernel.arguments), index, address)
}

#[entry]
fn clSetKernelExecInfo(kernel: &Object<Kernel>, name: cl_kernel_exec_info, value: Bytes) -> Result<()> {
    kernel.set_exec_info(&mut lock(&kernel.arguments), name, value)
}
