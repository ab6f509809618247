use std::process::Command;
use std::time::{Duration, Instant};
use weft_random::{Case, shrink};

#[test]
fn a_seed_gives_one_kernel() {
    assert_eq!(Case::from_seed(5).launch, Case::from_seed(5).launch);
}

#[test]
fn every_feature_survives_in_some_kernel() {
    let sources: Vec<_> = (0..150).map(|seed| Case::from_seed(seed).launch.source).collect();
    let features = "barrier(,for,do {,switch,goto,break;,continue;,return;,atomic_,sub_group_,work_group_,local ,vload,\
        clamp(,select(,double,char,short,long";
    for feature in features.split(',') {
        assert!(sources.iter().any(|source| source.contains(feature)), "{feature} never appears");
    }
}

#[test]
fn a_kernel_that_does_nothing_is_caught() {
    let cases = (0..20).map(Case::from_seed);
    assert!(cases.filter(|case| case.launch.verify(&case.launch.buffers).is_err()).count() >= 18);
}

#[test]
fn shrinking_keeps_only_what_fails() {
    let fails = |case: &Case| case.launch.source.contains("barrier(");
    let deadline = Instant::now() + Duration::from_secs(3600);
    let small = shrink((0..).map(Case::from_seed).find(fails).unwrap(), deadline, fails);
    assert_eq!((small.launch.source.lines().count(), small.launch.global.iter().product()), (4, 1), "{}", small.launch);
}

#[test]
fn weft_agrees_with_the_interpreter_at_every_width_isa_and_schedule() {
    let out = weft_tests::scratch_directory("reproducers");
    // Thirty batches of eight settings in rotation cover all 231 combinations.
    let arguments = ["seeds", "0", "60", "--settings", "9", "--shrink-seconds", "2", "--out"];
    let output = Command::new(env!("CARGO_BIN_EXE_differential")).args(arguments).arg(out).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert_eq!(report, "60 passed, 0 failed\n", "{}", String::from_utf8_lossy(&output.stderr));
}
