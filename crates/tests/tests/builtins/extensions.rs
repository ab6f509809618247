//! Block copies, clocks and hints.

use weft_tests::run;

#[test]
fn blocks_are_copied_through_local_memory() {
    // A 3 by 2 by 2 block from a 5 by 4 by 3 array, packed, then written as 4 lines of 3 in lines of 4.
    let source = "kernel void k(global short *in, global short *out) {
        local short tile[12];
        event_t done = async_work_group_copy_3D3D(tile, 0, in, 26, 2, 3, 2, 2, 5, 20, 3, 6, 0);
        wait_group_events(1, &done);
        done = async_work_group_copy_2D2D(out, 1, tile, 0, 2, 3, 4, 3, 4, 0);
        wait_group_events(1, &done);
    }";
    let (mut input, mut output) = (Vec::from_iter(0..60i16), vec![0i16; 16]);
    run(source, "", (4, 4), &mut [&mut input, &mut output]);
    assert_eq!(output, [0, 26, 27, 28, 0, 31, 32, 33, 0, 46, 47, 48, 0, 51, 52, 53]);
}

#[test]
fn the_clock_advances() {
    let source = "
        #if __opencl_c_kernel_clock_scope_device && __opencl_c_kernel_clock_scope_sub_group
        kernel void k(global ulong2 *times, volatile global int *work) {
            ulong start = clock_read_device();
            for (int i = 0; i < 1000; i++) work[get_global_id(0)] += i;
            times[get_global_id(0)] = (ulong2)(start, as_ulong(clock_read_hilo_sub_group()));
        }
        #endif";
    let mut times = vec![[0u64; 2]; 40];
    run(source, "-cl-std=CL3.0", 40, &mut [&mut times, &mut vec![0; 40]]);
    assert!(times.iter().all(|[start, end]| start < end), "{times:?}");
}

#[test]
fn hints_change_no_result() {
    let source = "kernel void k(global int *values) {
        int x = values[get_global_id(0)];
        __builtin_assume(x >= 0);
        values[get_global_id(0)] = __builtin_expect(x % 3, 0) ? -x : x;
    }";
    let mut values = Vec::from_iter(0..6);
    run(source, "", 6, &mut [&mut values]);
    assert_eq!(values, [0, -1, -2, 3, -4, -5]);
}
