//! What objects say about themselves.

use weft_tests::sys::*;
use weft_tests::*;

#[test]
fn type_qualifiers_are_a_64_bit_field() {
    let kernel = Context::root().build("kernel void k(global const int *restrict v) {}", "").kernel("k");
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
