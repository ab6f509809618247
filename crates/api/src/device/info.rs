//! What a device says about itself.

use opencl_sys::*;
use weft_abi::extensions::{EXTENSIONS, FEATURES, offers, version};
use weft_abi::kernel::SUB_GROUP_SIZES;
use weft_abi::launch::MAX_WORK_GROUP_SIZE;
use weft_abi::spirv;
use weft_entry::entry;
use weft_runtime::{LOCAL_MEMORY_BYTES, PRINTF_BUFFER_BYTES, machine, memory};

use super::Device;
use super::partition::{CORE, FISSION};
use crate::ffi::{Handle, Object, Query, Result};
use crate::memory::unified;
use crate::platform::{self, Platform};
use crate::{command_buffer, limits};

/// Weft is not certified, and this is the conventional way to say so.
const CONFORMANCE_VERSION: &str = "v0000-01-01-00";
const FLOAT_CONFIG: cl_device_fp_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
const DIRECTED_ROUNDING: cl_device_fp_config = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

/// The queries of `cl_ext_float_atomics`.
const SINGLE_FP_ATOMICS: cl_device_info = 0x4231;
const DOUBLE_FP_ATOMICS: cl_device_info = 0x4232;
const HALF_FP_ATOMICS: cl_device_info = 0x4233;

#[entry]
fn clGetDeviceInfo(device: &Object<Device>, name: cl_device_info, query: Query) -> Result<()> {
    let answer = identity(name, &query)
        .or_else(|| parallelism(device, name, &query))
        .or_else(|| memories(name, &query))
        .or_else(|| images(name, &query))
        .or_else(|| arithmetic(name, &query))
        .or_else(|| queues(name, &query))
        .or_else(|| features(name, &query));
    answer.unwrap_or_else(|| query.unknown(name))
}

fn identity(name: cl_device_info, query: &Query) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_TYPE => query.put(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_PLATFORM => query.put(Platform::get().handle()),
        CL_DEVICE_NAME => query.put_text(machine::processor_name()),
        // Clients pick vendor-specific kernels by these two, so they name the runtime and not the processor's maker.
        CL_DEVICE_VENDOR => query.put_text(platform::NAME),
        CL_DEVICE_VENDOR_ID => query.put::<cl_uint>(0),
        CL_DRIVER_VERSION => query.put_text(weft_program::driver_version()),
        CL_DEVICE_PROFILE => query.put_text(platform::PROFILE),
        CL_DEVICE_VERSION => query.put_text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => query.put(platform::NUMERIC_VERSION),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => query.put_text(CONFORMANCE_VERSION),
        CL_DEVICE_UUID => query.put(uuid(machine::processor_name())),
        CL_DRIVER_UUID => query.put(uuid(weft_program::driver_version())),
        CL_DEVICE_LUID_VALID => query.put_bool(false),
        CL_DEVICE_LUID => query.put([0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK => query.put::<cl_uint>(0),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => query.put_bool(true),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => query.put::<cl_uint>(machine::clock_megahertz()),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => query.put::<usize>(1),
        _ => return None,
    })
}

/// The 128-bit FNV-1a hash.
fn uuid(text: &str) -> [u8; 16] {
    let (basis, prime) = (0x6c62_272e_07bb_0142_62b8_2175_6295_c58d_u128, 1 << 88 | 0x13b);
    text.bytes().fold(basis, |hash, byte| (hash ^ u128::from(byte)).wrapping_mul(prime)).to_be_bytes()
}

fn parallelism(device: &Object<Device>, name: cl_device_info, query: &Query) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => query.put(device.units().compute_units()),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => query.put::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => query.put([MAX_WORK_GROUP_SIZE as usize; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => query.put(MAX_WORK_GROUP_SIZE as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => query.put(limits::simd_lanes()),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => query.put::<cl_uint>(MAX_WORK_GROUP_SIZE / SUB_GROUP_SIZES[0]),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => query.put(SUB_GROUP_SIZES.map(|size| size as usize)),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => query.put_bool(offers("cl_khr_subgroups")),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARENT_DEVICE_EXT => query.put(Handle::of(device.parent())),
        CL_DEVICE_REFERENCE_COUNT | CL_DEVICE_REFERENCE_COUNT_EXT => query.put(device.reference_count()),
        CL_DEVICE_PARTITION_PROPERTIES => query.put_all(&CORE.schemes(device)),
        CL_DEVICE_PARTITION_TYPES_EXT => query.put_all(&FISSION.schemes(device)),
        CL_DEVICE_PARTITION_TYPE => query.put_all(&CORE.style(device)),
        CL_DEVICE_PARTITION_STYLE_EXT => query.put_all(&FISSION.style(device)),
        CL_DEVICE_AFFINITY_DOMAINS_EXT => query.put_all(&FISSION.domains(device)),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => {
            let add = |all, domain| all | domain | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
            query.put(CORE.domains(device).into_iter().fold(0, add))
        }
        _ => return None,
    })
}

fn memories(name: cl_device_info, query: &Query) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => query.put::<cl_uint>(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => query.put_bool(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => query.put_bool(false),
        CL_DEVICE_GLOBAL_MEM_SIZE => query.put::<cl_ulong>(limits::global_memory_bytes()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => query.put(limits::max_allocation_bytes() as cl_ulong),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => query.put(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => query.put::<cl_ulong>(machine::cache_bytes()),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => query.put::<cl_uint>(64),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => query.put(8 * memory::ALIGNMENT as cl_uint),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => query.put(memory::ALIGNMENT as cl_uint),
        CL_DEVICE_LOCAL_MEM_TYPE => query.put(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => query.put::<cl_ulong>(LOCAL_MEMORY_BYTES),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => query.put::<cl_ulong>(limits::CONSTANT_BUFFER_BYTES),
        CL_DEVICE_MAX_CONSTANT_ARGS => query.put(limits::ARGUMENTS_OF_A_KIND),
        CL_DEVICE_MAX_PARAMETER_SIZE => query.put(limits::PARAMETER_BYTES),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            query.put(limits::GLOBAL_VARIABLE_BYTES)
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => query.put(PRINTF_BUFFER_BYTES),
        CL_DEVICE_SVM_CAPABILITIES => query.put(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            query.put(unified::CAPABILITIES)
        }
        // Zero means the natural alignment of the type.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => query.put::<cl_uint>(0),
        CL_DEVICE_PIPE_SUPPORT => query.put_bool(offers("__opencl_c_pipes")),
        CL_DEVICE_MAX_PIPE_ARGS => query.put(limits::ARGUMENTS_OF_A_KIND),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => query.put(limits::PIPE_RESERVATIONS),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => query.put(limits::PIPE_PACKET_BYTES),
        _ => return None,
    })
}

fn images(name: cl_device_info, query: &Query) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => query.put_bool(offers("__opencl_c_images")),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => query.put(limits::ARGUMENTS_OF_A_KIND),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => query.put(limits::IMAGE_2D_EXTENT),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            query.put(limits::IMAGE_3D_EXTENT)
        }
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => query.put(limits::IMAGE_LAYERS),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => query.put(limits::IMAGE_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => query.put::<cl_uint>(1),
        _ => return None,
    })
}

#[allow(non_upper_case_globals)]
fn arithmetic(name: cl_device_info, query: &Query) -> Option<Result<()>> {
    Some(match name {
        // The processor's lanes hold work-items, so one work-item's own ISA is scalar. Programs that widen their
        // kernels by these figures, as hashcat does, would run several times slower.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => query.put::<cl_uint>(1),
        CL_DEVICE_SINGLE_FP_CONFIG => query.put(FLOAT_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => query.put(FLOAT_CONFIG | DIRECTED_ROUNDING),
        CL_DEVICE_HALF_FP_CONFIG => query.put(FLOAT_CONFIG),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => query.put(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => query.put(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        SINGLE_FP_ATOMICS => query.put(float_atomics("fp32")),
        DOUBLE_FP_ATOMICS => query.put(float_atomics("fp64")),
        HALF_FP_ATOMICS => query.put(float_atomics("fp16")),
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => query.put(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            query.put(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT)
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => query.put([CL_FALSE; 6]),
        _ => return None,
    })
}

fn float_atomics(precision: &str) -> cl_bitfield {
    let mut bits = 0;
    for (space, first_bit) in [("global", 0), ("local", 16)] {
        for (bit, operation) in ["load_store", "add", "min_max"].into_iter().enumerate() {
            let offered = offers(&format!("__opencl_c_ext_{precision}_{space}_atomic_{operation}"));
            bits |= cl_bitfield::from(offered) << (first_bit + bit);
        }
    }
    bits
}

fn queues(name: cl_device_info, query: &Query) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => query.put(crate::queue::HOST_PROPERTIES),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            query.put(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => {
            query.put(limits::DEVICE_QUEUE_BYTES)
        }
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => query.put(limits::DEVICE_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => query.put(weft_runtime::MAX_DEVICE_EVENTS),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => query.put(command_buffer::CAPABILITIES),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => query.put::<cl_bitfield>(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => query.put(command_buffer::dispatch::FIELDS),
        CL_DEVICE_SEMAPHORE_TYPES_KHR => query.put(CL_SEMAPHORE_TYPE_BINARY_KHR),
        _ => return None,
    })
}

fn features(name: cl_device_info, query: &Query) -> Option<Result<()>> {
    let languages =
        [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)].map(|(major, minor)| ("OpenCL C", version(major, minor, 0)));
    let pointers = |names: &[&'static std::ffi::CStr]| names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>();
    Some(match name {
        CL_DEVICE_EXTENSIONS => query.put_text(EXTENSIONS.iter().map(|row| row.name).collect::<Vec<_>>().join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => query.put_names(EXTENSIONS.iter().map(|row| (row.name, row.version))),
        CL_DEVICE_OPENCL_C_VERSION => query.put_text("OpenCL C 2.0 Weft"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => query.put(version(2, 0, 0)),
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT => query.put(version(1, 0, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => query.put_names(languages),
        CL_DEVICE_OPENCL_C_FEATURES => query.put_names(FEATURES.iter().map(|&name| (name, version(3, 0, 0)))),
        CL_DEVICE_IL_VERSION => {
            let names = spirv::VERSIONS.iter().map(|(major, minor)| format!("SPIR-V_{major}.{minor}"));
            query.put_text(names.collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            query.put_names(spirv::VERSIONS.iter().map(|&(major, minor)| ("SPIR-V", version(major, minor, 0))))
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => query.put_all(&pointers(spirv::INSTRUCTION_SETS)),
        CL_DEVICE_SPIRV_EXTENSIONS => query.put_all(&pointers(spirv::EXTENSIONS)),
        CL_DEVICE_SPIRV_CAPABILITIES => query.put_all(spirv::CAPABILITIES),
        CL_DEVICE_BUILT_IN_KERNELS => query.put_text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => query.put_names([]),
        CL_DEVICE_EXECUTION_CAPABILITIES => query.put(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => query.put_bool(true),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => query.put_bool(offers("__opencl_c_generic_address_space")),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            query.put_bool(offers("__opencl_c_work_group_collective_functions"))
        }
        _ => return None,
    })
}
