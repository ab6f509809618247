//! Programs from SPIR-V: clang's output for OpenCL C, and assembly for what clang never writes.

use crate::support::{Home, outcome};
use std::fs;
use weft_program::{Error, Il, Input};
use weft_tests::sys::*;
use weft_tests::{Context, Local, Program, cl, create};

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
    let from_il = create(&context, &from_clang(source)).unwrap();
    from_il.try_build("").unwrap();
    let [ours, theirs] = [context.build(source, "-cl-std=CL2.0"), from_il].map(|program| {
        let (mut values, mut total) = (vec![0; 48], vec![0]);
        program.kernel("k").run(&context, (48, 24), &mut [&mut values, &mut Local(96), &mut [2i64, 40], &mut total]);
        (values, total)
    });
    assert_eq!(theirs, ours);
    assert_eq!(theirs.1, [50]);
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
