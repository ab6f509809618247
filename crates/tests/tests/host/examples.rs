//! Builds and runs each program under `examples/`.

use std::collections::BTreeSet;
use std::process::Command;

use weft_tests::*;

use crate::support::{compile, output_of};

fn example(compiler: &str, name: &str) -> String {
    output_of(&mut Command::new(compile(compiler, &format!("examples/{name}"))))
}

#[test]
fn tasks() {
    let lines = [(27, 111), (97, 118), (871, 178), (6171, 261)];
    assert_eq!(example("cc", "tasks.c"), lines.map(|(n, steps)| format!("{n} reaches 1 in {steps} steps\n")).concat());
}

#[test]
fn fission() {
    let units = Device::root().compute_units();
    assert_eq!(example("c++", "fission.cpp"), format!("{units} sub-devices, sum of squares 332833500\n"));
}

#[test]
fn reduction() {
    assert_eq!(example("cc", "reduction.c"), "tree: 2147450880\ncollective: 2147450880\nchunks: 2147450880\n");
}

#[test]
fn pipeline() {
    assert_eq!(example("cc", "pipeline.c"), "100000 packets through a pipe of 256, sum 5000050000\n");
}

#[test]
fn linked_list() {
    assert_eq!(example("cc", "linked_list.c"), "1000 nodes, sum 500500\n");
}

#[test]
fn each_mpi_rank_keeps_to_its_own_cpu() {
    let mut mpirun = Command::new("mpirun");
    mpirun.args(["--allow-run-as-root", "--use-hwthread-cpus", "-np", "2", "--bind-to", "hwthread"]);
    let output = output_of(mpirun.args(["--mca", "btl", "self,vader"]).arg(compile("mpicc", "examples/ranks.c")));
    assert!(output.contains("349526 multiples of 3"), "{output}");
    let cpus = output.lines().filter_map(|line| line.split_once(" has 1 compute units on CPUs "));
    let cpus: BTreeSet<u32> = cpus.map(|(_, cpu)| cpu.parse().unwrap()).collect();
    assert_eq!(cpus.len(), 2, "{output}");
}
