//! The one table of the extensions and OpenCL C features that Weft offers.
//!
//! The device's name strings, clang's `-cl-ext` list and the predefined macros all derive from it.

/// Packs a version as `CL_MAKE_VERSION` does.
pub const fn version(major: u32, minor: u32, patch: u32) -> u32 {
    major << 22 | minor << 12 | patch
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extension {
    pub name: &'static str,
    pub version: u32,
    pub scope: Scope,
}

/// Who sees an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Listed by the platform.
    Platform,
    /// Listed by the device.
    Api,
    /// Listed by the device, and a macro in kernels.
    Language,
}

const fn row(name: &'static str, scope: Scope) -> Extension {
    Extension { name, version: version(1, 0, 0), scope }
}

const fn api(name: &'static str) -> Extension {
    row(name, Scope::Api)
}

const fn language(name: &'static str) -> Extension {
    row(name, Scope::Language)
}

pub const EXTENSIONS: &[Extension] = &[
    Extension { version: version(2, 0, 0), ..row("cl_khr_icd", Scope::Platform) },
    row("cl_khr_extended_versioning", Scope::Platform),
    Extension { version: version(0, 9, 8), ..api("cl_khr_command_buffer") },
    Extension { version: version(0, 9, 5), ..api("cl_khr_command_buffer_mutable_dispatch") },
    api("cl_khr_create_command_queue"),
    api("cl_khr_device_uuid"),
    api("cl_khr_expect_assume"),
    api("cl_khr_il_program"),
    api("cl_khr_image2d_from_buffer"),
    api("cl_khr_semaphore"),
    api("cl_khr_spirv_linkonce_odr"),
    api("cl_khr_spirv_no_integer_wrap_decoration"),
    api("cl_khr_spirv_queries"),
    api("cl_khr_suggested_local_work_size"),
    Extension { version: version(1, 0, 2), ..api("cl_ext_buffer_device_address") },
    api("cl_ext_cxx_for_opencl"),
    api("cl_ext_device_fission"),
    api("cl_ext_immutable_memory_objects"),
    api("cl_intel_spirv_subgroups"),
    api("cl_intel_device_partition_by_names"),
    Extension { version: version(1, 1, 0), ..api("cl_intel_unified_shared_memory") },
    language("cl_khr_3d_image_writes"),
    language("cl_khr_byte_addressable_store"),
    language("cl_khr_depth_images"),
    language("cl_khr_fp16"),
    language("cl_khr_fp64"),
    language("cl_khr_global_int32_base_atomics"),
    language("cl_khr_global_int32_extended_atomics"),
    language("cl_khr_local_int32_base_atomics"),
    language("cl_khr_local_int32_extended_atomics"),
    language("cl_khr_int64_base_atomics"),
    language("cl_khr_int64_extended_atomics"),
    language("cl_khr_extended_async_copies"),
    language("cl_khr_extended_bit_ops"),
    language("cl_khr_kernel_clock"),
    Extension { version: version(2, 0, 0), ..language("cl_khr_integer_dot_product") },
    language("cl_khr_subgroups"),
    language("cl_khr_subgroup_ballot"),
    language("cl_khr_subgroup_clustered_reduce"),
    language("cl_khr_subgroup_extended_types"),
    language("cl_khr_subgroup_non_uniform_arithmetic"),
    language("cl_khr_subgroup_non_uniform_vote"),
    language("cl_khr_subgroup_rotate"),
    language("cl_khr_subgroup_shuffle"),
    language("cl_khr_subgroup_shuffle_relative"),
    language("cl_ext_float_atomics"),
    language("cl_intel_required_subgroup_size"),
    language("cl_intel_subgroups"),
];

/// The optional features of OpenCL C 3.0, each a macro in kernels.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// Whether `name` is an extension or a feature on offer.
pub fn offers(name: &str) -> bool {
    FEATURES.contains(&name) || EXTENSIONS.iter().any(|extension| extension.name == name)
}

/// The names that kernels see as macros, features aside.
pub fn language_extensions() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().filter(|extension| extension.scope == Scope::Language).map(|extension| extension.name)
}
