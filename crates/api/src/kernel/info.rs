//! What a kernel says about itself, its arguments, its work-groups and its sub-groups.

use opencl_sys::*;
use weft_abi::kernel::{Access, ArgumentKind};
use weft_entry::entry;
use weft_process::lock;

use super::Kernel;
use crate::device::Device;
use crate::ffi::{Bytes, Handle, Object, Query, Result, ensure, error};
use crate::limits;

fn check_device(kernel: &Kernel, device: Handle<Device>) -> Result<()> {
    let devices = &kernel.program.devices;
    if device.is_null() && devices.len() == 1 { Ok(()) } else { device.get("device")?.check_within(devices, "kernel") }
}

#[entry]
fn clGetKernelInfo(kernel: &Object<Kernel>, name: cl_kernel_info, query: Query) -> Result<()> {
    let info = kernel.code.info();
    match name {
        CL_KERNEL_FUNCTION_NAME => query.put_text(&info.name),
        CL_KERNEL_NUM_ARGS => query.put(info.arguments.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => query.put(kernel.reference_count()),
        CL_KERNEL_CONTEXT => query.put(kernel.context().handle()),
        CL_KERNEL_PROGRAM => query.put(kernel.program.handle()),
        CL_KERNEL_ATTRIBUTES => query.put_text(&info.attributes),
        _ => query.unknown(name),
    }
}

#[entry]
fn clGetKernelArgInfo(kernel: &Object<Kernel>, index: cl_uint, name: cl_kernel_arg_info, query: Query) -> Result<()> {
    let argument = kernel.argument(index)?;
    let is_available = kernel.built.describes_arguments;
    ensure!(is_available, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the build options lack -cl-kernel-arg-info");
    match name {
        CL_KERNEL_ARG_NAME => query.put_text(&argument.name),
        CL_KERNEL_ARG_TYPE_NAME => query.put_text(&argument.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => query.put(match argument.kind {
            ArgumentKind::Global | ArgumentKind::Image(_) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => query.put(match argument.access {
            Access::None => CL_KERNEL_ARG_ACCESS_NONE,
            Access::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            Access::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            Access::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (argument.is_const, CL_KERNEL_ARG_TYPE_CONST),
                (argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                (argument.kind == ArgumentKind::Pipe, CL_KERNEL_ARG_TYPE_PIPE),
            ];
            // `opencl-sys` types these as 32 bits.
            query.put(qualifiers.iter().filter(|row| row.0).fold(0, |bits, row| bits | cl_bitfield::from(row.1)))
        }
        _ => query.unknown(name),
    }
}

#[entry]
fn clGetKernelWorkGroupInfo(
    kernel: &Object<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
    query: Query,
) -> Result<()> {
    check_device(kernel, device)?;
    let (info, limit) = (kernel.code.info(), kernel.code.max_group_size());
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => query.put(limit),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => query.put(info.required_local_size.unwrap_or_default().map(u64::from)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => query.put(limits::simd_lanes().min(limit as usize)),
        CL_KERNEL_LOCAL_MEM_SIZE => query.put(lock(&kernel.arguments).local_bytes()),
        CL_KERNEL_PRIVATE_MEM_SIZE => query.put(info.private_bytes),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => query.put::<cl_ulong>(0),
        _ => query.unknown(name),
    }
}

#[entry]
fn clGetKernelSubGroupInfo(
    kernel: &Object<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input: Bytes,
    query: Query,
) -> Result<()> {
    check_device(kernel, device)?;
    let (info, limit) = (kernel.code.info(), kernel.code.max_group_size());
    let size = u64::from(info.sub_group_size());
    let product = |most_words: usize| {
        let (words, rest) = input.optional().unwrap_or_default().as_chunks();
        let is_valid = rest.is_empty() && (1..=most_words).contains(&words.len());
        let product = words.iter().map(|&word| u64::from_ne_bytes(word)).fold(1, u64::saturating_mul);
        is_valid.then_some(product).ok_or_else(|| error!(CL_INVALID_VALUE, "input_value is null or of a wrong size"))
    };
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => query.put(size.min(product(3)?)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => query.put(product(3)?.div_ceil(size)),
        CL_KERNEL_MAX_NUM_SUB_GROUPS => query.put(limit.div_ceil(size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => query.put::<usize>(0),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => query.put(u64::from(info.required_sub_group_size.unwrap_or(0))),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = product(1)?.saturating_mul(size);
            let local = info.required_local_size.map_or([items, 1, 1], |required| required.map(u64::from));
            let is_possible = (1..=limit).contains(&items) && local.iter().product::<u64>() == items;
            // The room for the answer says how many dimensions are wanted.
            let dimensions = query.capacity().unwrap_or(size_of_val(&local)) / size_of::<usize>();
            ensure!(dimensions != 0, CL_INVALID_VALUE, "param_value_size is too small for one dimension");
            query.put_all(&if is_possible { local } else { [0; 3] }[..dimensions.min(3)])
        }
        _ => query.unknown(name),
    }
}
