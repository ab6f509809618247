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
fn native_vector_widths_describe_one_register() {
    let width = |name| Device::root().info::<u32>(name);
    let floats = width(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    assert!(floats >= 4);
    assert_eq!(
        [CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE].map(width),
        [4 * floats, floats / 2]
    );
}

#[test]
fn the_device_and_its_kernels_agree_on_opencl_3_1() {
    let (device, mut version) = (Device::root(), vec![0]);
    let source = "kernel void k(global int *version, local int *unused) { *version = __OPENCL_VERSION__; }";
    run(source, "-cl-std=CL3.1", 1, &mut [&mut version, &mut Local(0)]);
    assert_eq!((&device.info_text(CL_DEVICE_VERSION)[..10], version[0]), ("OpenCL 3.1", 310));
    assert!(device.info_text(CL_DEVICE_IL_VERSION).contains("SPIR-V_1.4"));
}
