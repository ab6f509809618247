//! `weftcl run --check`.

use crate::support::Home;

/// Runs `body` from line 2, and gives the buffer's start and the faults without their work-items and offsets.
#[track_caller]
fn check(body: &str) -> (String, Vec<String>) {
    let head = "kernel void k(global int *v, local int *l) { int i = get_global_id(0), j = get_local_id(0);";
    let run = Home::with(&format!("{head}\n{body}\n}}")).weftcl("run --check -- LAUNCH k.cl -cl-std=CL3.0");
    let mut faults: Vec<_> = run.errors.lines().map(str::to_owned).collect();
    assert_eq!(faults.pop(), Some(format!("weftcl: faults found: {}", faults.len())));
    assert_eq!(run.code, Some(i32::from(!faults.is_empty())), "{faults:?}");
    faults.sort();
    (run.printed, faults)
}

#[track_caller]
fn assert_one_fault(body: &str, parts: &[&str]) {
    let (_, faults) = check(body);
    assert_eq!(faults.len(), 1, "{faults:?}");
    crate::support::assert_has(&faults[0], parts);
}

#[test]
fn a_bad_access_is_named_and_suppressed() {
    let (printed, faults) = check("int x = v[i == 2 ? 1 << 28 : i];\nv[i == 3 ? -1 : i] = x + 10;");
    assert_eq!(printed, "10 11 10 3\n");
    let rest = "of global argument 0 'v', which has 256 bytes";
    let read = format!("<source>:2: kernel 'k': work-item (2, 0, 0) reads 4 bytes at offset 1073741824 {rest}");
    assert_eq!(
        faults,
        [read, format!("<source>:3: kernel 'k': work-item (3, 0, 0) writes 4 bytes at offset -4 {rest}")]
    );
}

#[test]
fn every_kind_of_memory_has_bounds() {
    assert_one_fault("l[j + 1] = i;", &["at offset 128 of local argument 1 'l', which has 128 bytes"]);
    assert_one_fault("local int t[31]; t[j] = i;", &["at offset 124 of local variable 't'"]);
    assert_one_fault("int a[4] = {0}; a[i / 15] = 1; v[i] = a[j & 3];", &["at offset 16 of private variable 'a'"]);
    assert_one_fault("constant int c[2] = {1, 2}; v[i] = c[i / 31];", &["at offset 8 of constant variable"]);
    assert_one_fault("atomic_inc(v + i + 1);", &["work-item (63, 0, 0) updates 4 bytes"]);
    assert_one_fault("if (i == 0) *v = vload4(15, v + 1).x;", &["reads 16 bytes at offset 244"]);
}

#[test]
fn pointers_are_followed_through_loops_and_choices() {
    assert_one_fault(
        "int *p = i == 5 ? (int *)v : (int *)l; int s = 0;\nfor (int n = 0; n < (i == 5 ? 65 : 0); n++) s += *p++; if (i == 5) *v = s;",
        &[":3:", "offset 256 of global"],
    );
}

#[test]
fn races_on_local_memory_are_found() {
    let race = "in a race with another work-item";
    assert_one_fault("l[j] = i; v[i] = l[j ^ 1];", &[":2:", "of local argument 1 'l'", race]);
    assert_one_fault("l[j / 2] = i;", &["writes 4 bytes", race]);
    assert_one_fault("l[j] = i; barrier(1); v[i] = l[0];\nif (j == 31) l[0] = 1;", &[":3:", race]);
}

#[test]
fn a_barrier_that_part_of_a_group_reaches_is_found() {
    assert_one_fault("if (j < 20)\nbarrier(1);", &[":3:", "reaches a barrier that only 20 of the group's 32"]);
    assert_one_fault("if (j == 0) return; barrier(1);", &["only 31 of"]);
}

#[test]
fn right_kernels_are_left_alone() {
    let tree = "l[j] = v[i]; for (int n = 16; n > 0; n /= 2) { barrier(1); if (j < n) l[j] += l[j + n]; }
        barrier(1); int sum = l[0]; barrier(1);
        local char c[32]; c[j] = j; local int count; if (j == 0) count = 0; barrier(1); atomic_inc(&count); barrier(1);
        v[i] = sum + c[31 - j] + count + work_group_reduce_add(1);";
    assert_eq!(check(tree), ("591 590 589 588\n".to_owned(), vec![]));
    let exchange = "l[j] = i; sub_group_barrier(1); v[i] = l[j ^ 1];";
    assert_eq!(check(exchange), ("1 0 3 2\n".to_owned(), vec![]));
}
