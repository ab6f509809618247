//! Debuggers and profilers.

use crate::support::{DOUBLE, Home, LAUNCH, assert_has, outcome};
use std::fs;
use weft_tests::{Local, built, run};

const REVERSE: &str = "int twice(int x) {
    return 2 * x;
}
kernel void k(global int *v) {
    local int tile[32];
    int i = get_global_id(0), j = get_local_id(0);
    float2 pair = (float2)(i, 0.5f);
    tile[j] = twice(v[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    v[i] = tile[31 - j] + pair.y;
}";

fn gdb(home: &Home, options: &str, commands: &[&str]) -> String {
    let mut command = home.command(built("weftcl"));
    command.args(["run", "gdb", "-nx", "-batch", "-ex", "set breakpoint pending on"]);
    command.args(commands.iter().flat_map(|line| ["-ex", line])).arg("--args").arg(&*LAUNCH).args(["k.cl", options]);
    outcome(&mut command).succeeds()
}

#[test]
fn gdb_stops_at_a_line_and_prints_variables() {
    let commands = [
        "break k.cl:10 if i == 3",
        "run",
        "print j",
        "print pair",
        "print tile[31]",
        "print v[5]",
        "delete",
        "continue",
    ];
    let session = gdb(&Home::with(REVERSE), "-g -s k.cl", &commands);
    assert_has(
        &session,
        &["v[i] = tile[31 - j]", "$1 = 3\n", "$2 = {3, 0.5}", "$3 = 62\n", "$4 = 5\n", "62 60 58 56\n"],
    );
}

#[test]
fn gdb_lists_a_source_that_has_no_file() {
    let session = gdb(&Home::with(REVERSE), "-g", &["break twice if x == 7", "run", "up", "print i", "kill"]);
    assert_has(&session, &["return 2 * x;", " in k (v=", "tile[j] = twice(v[i]);", "$1 = 7\n"]);
}

#[test]
fn debuggable_kernels_give_the_usual_results() {
    let source = "typedef struct { int a, b; } S;
        kernel void k(global int *v, local int *l, S s, int zero) {
            int i = get_global_linear_id(), j = get_local_linear_id(), n = get_local_size(0) * get_local_size(1);
            l[j] = i + s.b++;
            barrier(CLK_LOCAL_MEM_FENCE);
            v[i] = l[n - 1 - j] + (int)exp10((float)get_group_id(0)) + EXTRA;
            volatile int survives = i / zero + (INT_MIN + zero) % (zero - 1);
        }";
    for extra in ["0", "sub_group_reduce_add(i)"] {
        let [plain, debuggable] = ["", "-g"].map(|option| {
            let (mut values, options) = (vec![0; 35], format!("-cl-std=CL3.0 -DEXTRA={extra} {option}"));
            run(source, &options, ([7, 5], [4, 2]), &mut [&mut values, &mut Local(32), &mut [1, 2], &mut 0]);
            values
        });
        assert_eq!(plain, debuggable);
    }
}

#[test]
fn dumped_code_bears_its_kernels_name() {
    let home = Home::with(DOUBLE);
    outcome(home.command(built("weftcl")).env("WEFT_DUMP_DIR", "code").arg("run").arg(&*LAUNCH).arg("k.cl")).succeeds();
    let file = fs::read_dir(home.0.join("code")).unwrap().next().unwrap().unwrap().file_name().into_string().unwrap();
    assert!(file.starts_with("k-quick-"), "{file}");
    assert_has(&home.run("nm", &format!("code/{file}")).succeeds(), &[" T weft_kernel_k\n"]);
}
