//! The subcommands that inspect, profile and compile.

use crate::support::{DOUBLE, Home, assert_has, outcome};
use serde_json::Value;
use std::fs;
use weft_tests::{Device, built};

#[test]
fn run_makes_weft_the_platform_and_keeps_the_exit_code() {
    let home = Home::with(DOUBLE);
    assert_eq!(home.weftcl("run -- LAUNCH k.cl").succeeds(), "0 2 4 6\n");
    for mode in ["run", "run --check"] {
        home.weftcl(&format!("{mode} LAUNCH k.cl -no-such-option")).fails(4, "");
        home.weftcl(&format!("{mode} -- ./absent")).fails(127, "cannot run ./absent");
        home.weftcl(&format!("{mode} -- ./k.cl")).fails(126, "cannot run ./k.cl");
    }
    home.weftcl("run").fails(2, "Usage");
}

#[test]
fn devices_reports_weft_even_if_it_is_not_registered() {
    let home = Home::with("");
    assert_has(&home.weftcl("devices").succeeds(), &["(Weft)", "each a hardware thread", "a limit, not parallelism"]);
    let reports: Value = serde_json::from_str(&home.weftcl("devices --json --measure").succeeds()).unwrap();
    let (report, units) = (&reports[0], Device::root().compute_units() as u64);
    assert_eq!(report["hardware_threads"], units);
    assert_eq!(report["work_items_resident"], units * u64::from(weft_program::isa().lanes()));
    assert!(report["measured"]["work_items_in_progress"].as_u64() >= report["simd_lanes"].as_u64());
    home.weftcl("devices --registered").fails(1, "no OpenCL device");
}

#[test]
fn profile_gives_a_table_and_a_timeline() {
    let home = Home::with(DOUBLE);
    let run = home.weftcl("run --profile=t.json -- LAUNCH k.cl");
    let row =
        |kind| run.errors.lines().find(|line| line.starts_with(kind)).unwrap().split_whitespace().collect::<Vec<_>>();
    // The program is built and then its machine code; the buffer is filled and then read.
    assert_eq!([row("kernel")[1], row("kernel")[4], row("build")[1], row("transfer")[1]], ["1", "k", "2", "2"]);
    assert_eq!(run.succeeds(), "0 2 4 6\n");
    home.weftcl("run --profile=t.json -- ./absent").fails(127, "cannot run");
    let timeline: Value = serde_json::from_slice(&fs::read(home.0.join("t.json")).unwrap()).unwrap();
    let events = timeline["traceEvents"].as_array().unwrap();
    let launch = events.iter().find(|event| event["cat"] == "kernel").unwrap();
    let track = events.iter().find(|event| event["ph"] == "M" && event["tid"] == launch["tid"]).unwrap();
    assert!(track["args"]["name"].as_str().unwrap().starts_with("queue") && launch["dur"].as_f64() > Some(0.0));
    home.weftcl("run --profile=absent/t.json -- LAUNCH k.cl").fails(1, "cannot write absent/t.json");
}

#[test]
fn the_timeline_has_one_track_for_each_queue_and_worker() {
    let home = Home::with("");
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/tasks.c");
    outcome(home.command("cc").args([example, "-o", "tasks", "-lOpenCL"])).succeeds();
    home.weftcl("run --profile ./tasks").succeeds();
    let timeline: Value = serde_json::from_slice(&fs::read(home.0.join("weft-profile.json")).unwrap()).unwrap();
    let events = timeline["traceEvents"].as_array().unwrap();
    let tracks = |kind: &str| {
        let names = events.iter().filter(|event| event["ph"] == "M").filter_map(|event| event["args"]["name"].as_str());
        names.filter(|name| name.starts_with(kind)).count()
    };
    // Four tasks have a queue each, and one more queue transfers. Any worker may be given a transfer.
    let units = Device::root().compute_units();
    assert_eq!(tracks("queue"), 5);
    assert!((units.min(4)..=units).contains(&tracks("worker")), "{timeline}");
}

#[test]
fn explain_names_the_lines_that_are_slow() {
    let home = Home::with(
        "kernel void k(global int *v, global int *at) {\r\n int x = v[at[get_global_id(0)]];\r\n at[get_global_id(0)] = x * N;\r\n}",
    );
    let remarks = home.weftcl("explain k.cl -- -DN=3").succeeds();
    assert_has(&remarks, &["kernel k\n", "    2 | int x = v[at[get_global_id(0)]];\n", "work-items"]);
    assert_has(&home.weftcl("explain k.cl --emit llvm -- -DN=3").succeeds(), &["define void @weft_entry", " x i32>"]);
    assert_has(&home.weftcl("explain k.cl --emit asm -- -DN=3").succeeds(), &["weft_entry:", "mm0"]);
    assert_has(&home.weftcl("explain k.cl --emit ir -- -DN=3").succeeds(), &["load", "store"]);
    home.weftcl("explain k.cl").fails(1, "k.cl:3:29: error: use of undeclared identifier 'N'");
    home.weftcl("explain k.cl --kernel other -- -DN=3").fails(1, "has no kernel other");
    home.weftcl("explain k.cl --local 0").fails(2, "1 to 8192");
}

#[test]
fn kernels_compile_for_neon() {
    let home =
        Home::with("kernel void k(global float *v) { int i = get_global_id(0); v[i] = rsqrt(v[i]) * v[i] + 1; }");
    assert_has(&home.weftcl("explain k.cl --neon --emit asm").succeeds(), &["fmla\tv", ".4s"]);
}

#[test]
fn compile_writes_a_binary_that_runs_without_its_source() {
    let home = Home::with("");
    fs::create_dir(home.0.join("src")).unwrap();
    fs::write(home.0.join("src/a.cl"), "#include \"beside.h\"").unwrap();
    fs::write(home.0.join("src/beside.h"), DOUBLE).unwrap();
    home.weftcl("compile src/a.cl -o a.bin").succeeds();
    home.weftcl("compile src/a.cl -o src/../src/a.cl").fails(1, "overwrite its source");
    fs::remove_dir_all(home.0.join("src")).unwrap();
    assert_eq!(home.weftcl("run LAUNCH a.bin").succeeds(), "0 2 4 6\n");
    home.weftcl("compile src/a.cl").fails(1, "cannot read src/a.cl");
}

#[test]
fn compile_reads_a_pipe_refuses_an_endless_file_and_spares_a_link_to_its_source() {
    let home = Home::with(DOUBLE);
    let script = "cat k.cl | \"$0\" compile /dev/stdin -o k.bin";
    outcome(home.command("sh").args(["-c", script]).arg(built("weftcl"))).succeeds();
    assert_eq!(home.weftcl("run LAUNCH k.bin").succeeds(), "0 2 4 6\n");
    home.weftcl("compile /dev/zero -o zero.bin").fails(1, "over the limit of 256 MiB");
    fs::hard_link(home.0.join("k.cl"), home.0.join("same.cl")).unwrap();
    home.weftcl("compile k.cl -o same.cl").fails(1, "overwrite its source");
}

#[test]
fn cache_counts_and_clears_only_its_own_files() {
    let home = Home::with(DOUBLE);
    assert_has(&home.weftcl("cache").succeeds(), &[": 0 entries"]);
    home.weftcl("run LAUNCH k.cl").succeeds();
    let stranger = home.0.join(".cache/weftcl/notes.txt");
    fs::write(&stranger, "mine").unwrap();
    assert_has(&home.weftcl("cache").succeeds(), &[": 2 entries"]);
    assert_has(&home.weftcl("cache --clear").succeeds(), &[": 0 entries, 0.0 of 512 MiB"]);
    assert!(stranger.exists());
}

#[test]
fn doctor_says_why_weft_is_not_seen_or_cannot_build() {
    let home = Home::with("");
    let diagnosis = |expected| {
        let run = outcome(home.command(built("weftcl")).arg("doctor"));
        assert_eq!(run.code, Some(expected), "{}", run.printed);
        run.printed
    };
    assert_has(&diagnosis(1), &["ok       weftcl run", "FAILED   other programs", "names Weft; run `weftcl install`"]);
    home.weftcl("install --prefix .").succeeds();
    assert_has(&diagnosis(0), &["ok       other programs"]);
    fs::remove_file(home.0.join("lib/weftcl/weftcl-compiler")).unwrap();
    assert_has(&diagnosis(1), &["cannot start the compiler"]);
    fs::remove_file(home.0.join("lib/weftcl/libweftcl.so")).unwrap();
    assert_has(&diagnosis(1), &["libweftcl.so, which does not exist"]);
}
