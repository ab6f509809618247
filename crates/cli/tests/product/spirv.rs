//! Programs from SPIR-V: clang's output for OpenCL C, and assembly for what clang never writes.

use crate::support::{Home, outcome};
use std::fs;
use weft_program::{Error, Il, Input};
use weft_tests::sys::*;
use weft_tests::{Context, Device, Local, Program, Queue, cl, create};

fn from_clang(source: &str) -> Vec<u8> {
    let home = Home::with(source);
    outcome(home.command("clang-22").args("--target=spirv64 -cl-std=CL2.0 -O1 -c k.cl -o k.spv".split(' '))).succeeds();
    fs::read(home.0.join("k.spv")).unwrap()
}

fn assembled(name: &str) -> Vec<u8> {
    let (home, source) = (Home::with(""), format!("{}/tests/product/{name}.spvasm", env!("CARGO_MANIFEST_DIR")));
    outcome(home.command("spirv-as").args(["--target-env", "spv1.4", &source, "-o", "k.spv"])).succeeds();
    fs::read(home.0.join("k.spv")).unwrap()
}

fn create(context: &Context, module: &[u8]) -> Result<Program, cl_int> {
    // SAFETY: the module has this length.
    unsafe {
        create!(clCreateProgramWithIL(context.raw(), module.as_ptr().cast(), module.len()))
            .map(|raw| Program::from_raw(raw))
    }
}

fn built(context: &Context, module: &[u8]) -> Program {
    let program = create(context, module).unwrap();
    program.try_build("").unwrap();
    program
}

#[test]
fn clangs_spirv_gives_the_results_of_its_source() {
    let source = "typedef struct { char c; long l; } S; constant int table[3] = {5, 6, 7}; global int counter = 3;
        kernel void k(global int *v, local float *l, S s, global atomic_int *total) {
            int i = get_global_id(0), j = get_local_id(0), digits[4];
            l[j] = sin((float)i) + dot((float2)(i, 1), (float2)(2, j));
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int n = 0; n < 4; n++) digits[n] = table[(i + n) % 3] << n;
            int4 mixed = convert_int4_sat_rtp(vload4(j / 4, l) * 1e8f) / 1000;
            switch (i % 5) { case 0: case 3: mixed = mixed.wzyx; break; case 1: mixed = clamp(mixed, 0, 9); }
            atomic_fetch_max(total, i + counter);
            v[i] = mixed.y + digits[j & 3] + s.c + s.l + work_group_scan_inclusive_add(j) + popcount(i) + min((uint)-i, 9u);
        }";
    let context = Context::root();
    let from_il = built(&context, &from_clang(source));
    let [ours, theirs] = [context.build(source, "-cl-std=CL2.0"), from_il].map(|program| {
        let (mut values, mut total) = (vec![0; 48], vec![0]);
        program.kernel("k").run(&context, (48, 24), &mut [&mut values, &mut Local(96), &mut [2i64, 40], &mut total]);
        (values, total)
    });
    assert_eq!(theirs, ours);
    assert_eq!(theirs.1, [50]);
}

#[test]
fn packets_pass_through_a_pipe() {
    let source = "kernel void put(write_only pipe int p) {
            int packet = 10 * get_global_id(0);
            reserve_id_t places = work_group_reserve_write_pipe(p, get_local_size(0));
            if (!is_valid_reserve_id(places)) return;
            write_pipe(p, places, get_local_id(0), &packet);
            work_group_commit_write_pipe(p, places);
        }
        kernel void take(read_only pipe int p, global int *out) {
            out[0] = get_pipe_num_packets(p), out[1] = get_pipe_max_packets(p);
            for (int i = 2; i < 6; i++) if (read_pipe(p, &out[i]) != 0) out[i] = -1;
        }";
    let context = Context::root();
    let (program, mut pipe, mut out) = (built(&context, &from_clang(source)), context.pipe(4, 5), vec![0; 6]);
    // The second launch finds no room.
    (0..2).for_each(|_| program.kernel("put").run(&context, (3, 3), &mut [&mut pipe]));
    program.kernel("take").run(&context, 1, &mut [&mut pipe, &mut out]);
    assert_eq!(out, [3, 5, 0, 10, 20, -1]);
}

#[test]
fn images_are_sampled_measured_and_written_with_their_own_sign() {
    let source = "constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        kernel void k(read_only image2d_t in, write_only image2d_t bytes, write_only image2d_t signed_bytes) {
            int between = read_imagef(in, linear, (float2)(1, 0.5f)).x;
            write_imageui(bytes, (int2)0, (uint4)(between, get_image_width(in), get_image_height(in), -1));
            write_imagei(signed_bytes, (int2)0, (int4)(read_imagef(in, (int2)(2, 0)).x, -1, 999, -999));
        }";
    let context = Context::root();
    let mut input = context.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [3, 1, 1], &[10f32, 30.0, -7.0]);
    let [mut bytes, mut signed_bytes] = [CL_UNSIGNED_INT8, CL_SIGNED_INT8]
        .map(|channel| context.image::<u8>(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, channel), [1; 3], &[]));
    built(&context, &from_clang(source)).kernel("k").run(&context, 1, &mut [&mut input, &mut bytes, &mut signed_bytes]);
    assert_eq!(context.queue().read_image::<u8>(&bytes, [1; 3]), [20, 3, 1, 255]);
    assert_eq!(context.queue().read_image::<i8>(&signed_bytes, [1; 3]), [-7, -1, 127, -128]);
}

#[test]
fn a_sub_group_folds_votes_and_exchanges() {
    let source = "kernel void k(global int8 *out) {
        int lane = get_sub_group_local_id(), x = 3 - 2 * lane;
        out[lane] = (int8)(get_sub_group_size(), sub_group_reduce_min(x), sub_group_reduce_min((uint)x),
                           sub_group_scan_exclusive_add(x), sub_group_broadcast(x, 1), sub_group_shuffle_xor(x, 1),
                           sub_group_ballot(x < 0).x, x < 0 ? sub_group_non_uniform_reduce_add(x) : 0);
    }";
    let (context, mut out) = (Context::root(), vec![[0; 8]; 4]);
    built(&context, &from_clang(source)).kernel("k").run(&context, (4, 4), &mut [&mut out]);
    let row = |before, partner, negatives| [4, -3, 1, before, 1, partner, 0b1100, negatives];
    assert_eq!(out, [row(0, 1, 0), row(3, 3, 0), row(4, -3, -4), row(3, -1, -4)]);
}

#[test]
fn an_enqueued_function_gets_its_parameter_and_waits_for_its_event() {
    let (context, device) = (Context::root(), Device::root());
    let flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
    // SAFETY: the list is terminated, and the queue is new.
    let _default_queue = unsafe {
        let queue = create!(clCreateCommandQueueWithProperties(context.raw(), device.raw(), properties.as_ptr()));
        Queue::from_raw(queue.unwrap())
    };
    let mut out = vec![1; 8];
    built(&context, &assembled("enqueue")).kernel("k").run(&context, 1, &mut [&mut out]);
    let [.., largest_group, most_sub_groups, items_for_three] = out[..] else { unreachable!() };
    assert_eq!(out[..5], [(1 + 8) * 8, (1 + 8) * 8, 1 + 8, 1, 0]);
    assert_eq!(items_for_three * most_sub_groups, 3 * largest_group);
}

#[test]
fn deeply_nested_types_are_refused() {
    let (context, mut module) = (Context::root(), assembled("constants")[..20].to_vec());
    let (memory_model, boolean, pointer_to_previous) = ([0x3000e, 2, 2], [0x20014, 1], |id| [0x40020, id, 5, id - 1]);
    let words = memory_model.into_iter().chain(boolean).chain((2..500_000).flat_map(pointer_to_previous));
    module.extend(words.flat_map(u32::to_le_bytes));
    let log = create(&context, &module).unwrap().try_build("").unwrap_err().log;
    assert!(log.contains("nested over the limit of 255"), "{log}");
}

#[test]
fn specialisation_constants_reach_types_and_other_constants() {
    let (context, module) = (Context::root(), assembled("constants"));
    let program = create(&context, &module).unwrap();
    assert_eq!(program.info_list::<u8>(CL_PROGRAM_IL), module);
    // SAFETY: each value has the size given.
    let set = |id, value: &[u8]| unsafe {
        cl!(clSetProgramSpecializationConstant(program.raw(), id, value.len(), value.as_ptr().cast()))
    };
    let results = || {
        program.try_build("").unwrap();
        let mut values = vec![0; 4];
        program.kernel("k").run(&context, 1, &mut [&mut values]);
        values
    };
    assert_eq!(results(), [12, 3, 2, 4]);
    assert_eq!([set(7, &10u32.to_ne_bytes()), set(8, &[0])], [CL_SUCCESS; 2]);
    assert_eq!(results(), [44, -7, 2, 4]);
    assert_eq!([set(9, &[0]), set(7, &[0])], [CL_INVALID_SPEC_ID, CL_INVALID_VALUE]);
}

#[test]
fn spirv_links_with_opencl_c() {
    let user = Il::parse(&from_clang("int f(int); kernel void k(global int *v) { *v = f(*v); }")).unwrap();
    let objects = |source: &str| {
        [Input::Il(&user), Input::Source(source.as_bytes())]
            .map(|input| weft_program::compile(input, &[], b"").unwrap())
    };
    let link = |source| weft_program::link(&objects(source).each_ref().map(|object| object.binary()), b"");
    assert_eq!(link("int f(int x) { return x; }").unwrap().kernels()[0].info().name, "k");
    assert!(
        matches!(link("int f(float x) { return x; }"), Err(Error::Failed(log)) if log.contains("'f' is called with types"))
    );
}

#[test]
fn a_malformed_module_is_an_error_with_a_message() {
    let (context, module) = (Context::root(), assembled("constants"));
    for bad in [&b"kernel void k() {}"[..], &module[..module.len() - 2], &module[..24]] {
        assert_eq!(create(&context, bad).err(), Some(CL_INVALID_VALUE));
    }
    let mut failures = 0;
    for word in (5..module.len() / 4).step_by(2) {
        let mut damaged = module.clone();
        damaged[4 * word] ^= 5;
        if let Ok(Err(failure)) = create(&context, &damaged).map(|program| program.try_build("")) {
            assert!(failure.log.starts_with("error: ") && !failure.log.contains("compiler"), "{}", failure.log);
            failures += 1;
        }
    }
    assert!(failures > 30, "{failures}");
}
