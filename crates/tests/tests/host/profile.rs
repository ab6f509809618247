//! The record that `WEFT_PROFILE` asks for.

use weft_tests::*;

#[test]
fn builds_kernels_and_transfers_each_leave_a_line() {
    // The child must not empty the directory that its parent made.
    let path = std::env::var("WEFT_PROFILE")
        .unwrap_or_else(|_| scratch_directory("record").join("a record").display().to_string());
    in_child(&[("WEFT_PROFILE", &path)], || {
        run("kernel void k(global int *v) { v[get_global_id(0)] = 1; }", "", 1 << 16, &mut [&mut vec![0; 1 << 16]]);
    });
    let record = std::fs::read_to_string(path).unwrap();
    let lines: Vec<[&str; 7]> =
        record.lines().map(|line| line.split('\t').collect::<Vec<_>>().try_into().unwrap()).collect();
    assert!(lines.iter().all(|line| line[3].parse::<u64>().unwrap() <= line[4].parse().unwrap()));
    let commands: Vec<_> = lines
        .iter()
        .filter(|line| line[0] != "work")
        .skip(1)
        .filter(|line| line[0] != "build")
        .map(|line| [line[0], line[5], line[6]])
        .collect();
    let copy = ["transfer", "262144", "copy"];
    assert_eq!(commands, [copy, ["kernel", "0", "k"], copy]);
    assert_eq!([lines[0][0], lines[0][6]], ["build", "k"]);
    assert!(lines.iter().any(|line| line[0] == "work"));
}
