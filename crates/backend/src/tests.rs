//! What each pass makes of a small kernel, as text. The kernels call the back end's primitives directly.

use crate::{lift::lift, pipeline};
use insta::assert_snapshot;
use std::io::Write;
use std::process::{Command, Stdio};
use weft_llvm::{Context, Module};
use weft_spmd::ir::{Function, Root};
use weft_spmd::{Domain, Options, Strategy, passes};

const PRELUDE: &str = "
    __attribute__((const)) int __weft_item(int);
    __attribute__((convergent)) void __weft_barrier(void);
    #define X __weft_item(0)
    #define Y __weft_item(1)
    #define BARRIER __weft_barrier()
    typedef float float2 __attribute__((ext_vector_type(2)));
";
const GROUP: Domain = Domain { extent: [64, 1], exact: true, width: 16 };

/// Lifts `body` as a function of the buffers `a` and `b`, and the local array `t`.
fn lifted(body: &str) -> Function {
    let source = format!("{PRELUDE} void k(global int *a, global int *b, local float2 *t) {{ {body} }}");
    let mut clang = Command::new("clang-22")
        .args("--target=spir64 -cl-no-stdinc -O2 -Xclang -disable-llvm-passes -c -emit-llvm -xcl - -o -".split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    clang.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let context = Context::new();
    let module = Module::parse_bitcode(&context, &clang.wait_with_output().unwrap().stdout).unwrap();
    for pass in [pipeline::tidy, pipeline::simplify, pipeline::canonicalise] {
        pass(&module).unwrap();
    }
    let buffer = |launch_offset| Root::Global { launch_offset, small: true, exclusive: true };
    let roots = [buffer(128), buffer(136), Root::Local { bytes: 512 }];
    lift(module.function("k").unwrap(), module.data_layout(), &roots, 64).unwrap().function
}

fn prepared(body: &str) -> Function {
    let mut function = lifted(body);
    weft_spmd::prepare(&mut function);
    function
}

fn options(domain: Option<Domain>, strategy: Strategy) -> Options {
    let target = weft_spmd::Target {
        vector_bytes: 64,
        vector_registers: 32,
        gathers: true,
        scatters: true,
        prefers_gathers: true,
        permutes_bytes: true,
    };
    Options { target, width: 16, domain, tile_extent: [1024; 2], strategy, stream: false, uncached_bytes: 0 }
}

fn split(body: &str, domain: Option<Domain>) -> Function {
    let mut function = prepared(body);
    weft_spmd::split(&mut function, &options(domain, Strategy::Plain)).unwrap();
    function
}

fn modelled(body: &str) -> weft_spmd::Output {
    weft_spmd::widen(&split(body, None), &options(None, Strategy::Modelled { most_parts: 16, bold: false }))
}

#[test]
fn lifting_turns_jumps_into_a_tree() {
    assert_snapshot!(lifted("int i = 0; while (i < 9) { if (a[i] == X) goto found; i++; } return; found: b[X] = i;"));
}

#[test]
fn addresses_become_short_offsets_with_their_constants_apart() {
    assert_snapshot!(prepared("b[X] = a[X + 1] + a[(unsigned)Y * 8];"));
}

#[test]
fn local_records_are_split_into_fields() {
    let mut function = prepared("t[X] = (float2)(1, 2); BARRIER; b[X] = t[X + 1].y;");
    passes::separate_fields(&mut function, 16);
    assert_snapshot!(function);
}

#[test]
fn sums_of_bytes_are_done_in_halves() {
    let mut function = lifted("global unsigned char *p = (global void *)a; b[X] = (p[X] - 2 * p[X + 1]) / 3 * 1000;");
    passes::halve_arithmetic(&mut function);
    weft_spmd::prepare(&mut function);
    assert_snapshot!(function);
}

#[test]
fn narrow_products_are_summed_in_pairs() {
    let mut function = prepared("global char *p = (global void *)a; b[X] += p[X] * p[Y] + p[X + 1] * p[Y + 1];");
    passes::pair_products(&mut function);
    passes::remove_dead_code(&mut function);
    assert_snapshot!(function);
}

#[test]
fn private_arrays_are_interleaved_by_lane() {
    assert_snapshot!(split("int p[4]; p[a[0]] = X; b[X] = p[a[1]];", None));
}

#[test]
fn a_group_of_one_needs_no_barrier_and_no_local_memory() {
    let mut function = lifted("t[a[X]].x = 1; BARRIER; b[X] = t[0].x;");
    passes::dissolve_group(&mut function);
    weft_spmd::prepare(&mut function);
    assert_snapshot!(function);
}

#[test]
fn a_loop_with_a_barrier_keeps_one_slot_for_its_accumulator() {
    let body = "int s = 0; for (int i = 0; i < b[0]; i++) { s += a[i * X]; BARRIER; } a[X] = s;";
    assert_snapshot!(split(body, Some(GROUP)));
}

#[test]
fn an_early_return_parks_the_work_item() {
    assert_snapshot!(split("if (a[X]) return; BARRIER; b[X] = 1;", Some(GROUP)));
}

#[test]
fn a_spinning_loop_runs_one_trip_at_a_time() {
    assert_snapshot!(split("while (*(volatile global int *)a != X) {} *a = X + 1;", Some(GROUP)));
}

#[test]
fn a_divergent_choice_becomes_masks() {
    let function = split("if (a[X] > 0) b[X] = 1;", Some(GROUP));
    assert_snapshot!(weft_spmd::widen(&function, &options(Some(GROUP), Strategy::Plain)).llvm);
}

#[test]
fn a_matrix_product_gets_a_register_tile() {
    let output =
        modelled("int s = 0; for (int i = 0; i < 512; i++) s += a[Y * 512 + i] * a[i * 512 + X]; b[Y * 512 + X] = s;");
    assert!(output.granule[0] > 16 && output.granule[1] > 1, "{:?}", output.granule);
    assert!(!output.traits.lane_by_lane);
}

#[test]
fn a_small_table_is_read_by_permutes() {
    let output = modelled("b[X] = a[b[X] & 63];");
    assert!(output.llvm.contains("vpermi2var") && !output.traits.lane_by_lane);
}

#[test]
fn lanes_follow_the_dimension_that_is_contiguous() {
    let prefers_rows = |index| weft_spmd::prefers_rows(&prepared(&format!("b[{index}] = a[{index}];")), 16);
    assert!(prefers_rows("X * 100 + Y") && !prefers_rows("Y * 100 + X"));
}

#[test]
fn only_stages_and_row_walks_are_unrolled() {
    let looping =
        |step, body| prepared(&format!("int s = 0; for (int i = 1; i < 256; {step}) {{ {body}; }} b[X] = s;"));
    let stages = |step| weft_spmd::stage_loops(&looping(step, "s += a[X + i]; BARRIER")).len();
    assert_eq!((stages("i *= 2"), stages("i++")), (1, 0));
    let walks = |body| weft_spmd::row_walking_loops(&looping("i++", body), 16, 64);
    assert!(matches!(walks("s += a[X * 256 + i]")[..], [(_, 16)]) && walks("s += a[i * 256 + X]").is_empty());
}
