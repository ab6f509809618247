//! What objects say about themselves.

use std::ptr::{null, null_mut};

use weft_tests::sys::*;
use weft_tests::*;

#[test]
fn type_qualifiers_are_a_64_bit_field() {
    let kernel =
        Context::root().build("kernel void k(global const int *restrict v) {}", "-cl-kernel-arg-info").kernel("k");
    // SAFETY: the `info` function passes valid pointers.
    let bits: u64 =
        info(|a, b, c| unsafe { cl!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_QUALIFIER, a, b, c)) });
    assert_eq!(bits, u64::from(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
}

#[test]
fn the_lanes_show_as_a_multiple_of_work_items_and_not_as_a_vector_width() {
    let device = Device::root();
    assert_eq!(device.info::<u32>(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT), 1);
    assert!(device.info::<usize>(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) >= 4);
}

#[test]
fn the_device_and_its_kernels_agree_on_opencl_3_1() {
    let (device, mut version) = (Device::root(), vec![0]);
    let source = "kernel void k(global int *version, local int *unused) { *version = __OPENCL_VERSION__; }";
    run(source, "-cl-std=CL3.1", 1, &mut [&mut version, &mut Local(0)]);
    assert_eq!((&device.info_text(CL_DEVICE_VERSION)[..10], version[0]), ("OpenCL 3.1", 310));
    assert!(device.info_text(CL_DEVICE_IL_VERSION).contains("SPIR-V_1.4"));
}

#[test]
fn argument_information_needs_its_option_once_there_are_options() {
    let program = Context::root().source("kernel void k(int n) {}");
    let lacking = CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    let cases =
        [(c"-w -cl-kernel-arg-info".as_ptr(), 0), (c"-w".as_ptr(), lacking), (c"".as_ptr(), lacking), (null(), 0)];
    for (options, expected) in cases {
        // SAFETY: the options are null or a C string, and only a size is asked for.
        let status = unsafe {
            check(cl!(clBuildProgram(program.raw(), 0, null(), options, None, null_mut())));
            cl!(clGetKernelArgInfo(program.kernel("k").raw(), 0, CL_KERNEL_ARG_NAME, 0, null_mut(), &mut 0))
        };
        assert_eq!(status, expected);
    }
}

/// The loader puts its first platform in place of a null one, so this goes past it.
#[test]
fn a_null_platform_has_no_extension_functions() {
    // SAFETY: a platform begins with a pointer to its dispatch table, and the name is a C string.
    let [own, none] = [platform(), null_mut()].map(|asked| unsafe {
        let table = &**platform().cast::<*const cl_icd::cl_icd_dispatch>();
        table.clGetExtensionFunctionAddressForPlatform.unwrap()(asked, c"clIcdGetPlatformIDsKHR".as_ptr())
    });
    assert!(!own.is_null() && none.is_null());
}
