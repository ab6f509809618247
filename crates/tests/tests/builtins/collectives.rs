//! Work-group and sub-group functions, and atomics, against serial folds.

use weft_tests::run;

const ITEMS: usize = 300;
/// One work-item, a partial sub-group, and several sub-groups with a short last group.
const GROUP_SIZES: [usize; 3] = [1, 12, 70];

fn inputs() -> Vec<i32> {
    let mut rng = fastrand::Rng::with_seed(5);
    (0..ITEMS).map(|_| rng.i32(-100..100)).collect()
}

/// Each work-item's `expression` of its `x`, with a number that is the same throughout its sub-group.
fn evaluate(ty: &str, expression: &str, group: usize) -> (Vec<i32>, Vec<u32>) {
    let source = format!(
        "kernel void k(global int *values, global uint *sub_groups) {{
            size_t i = get_global_id(0);
            {ty} x = values[i];
            values[i] = {expression};
            sub_groups[i] = i - get_sub_group_local_id();
        }}"
    );
    let (mut values, mut sub_groups) = (inputs(), vec![0; ITEMS]);
    run(&source, "-cl-std=CL3.0", (ITEMS, group), &mut [&mut values, &mut sub_groups]);
    (values, sub_groups)
}

type Serial = fn(&[i32], usize) -> i32;

fn check(scope: &str, ty: &str, expression: &str, serial: Serial) {
    for group in GROUP_SIZES {
        let (actual, sub_groups) = evaluate(ty, expression, group);
        let team = |i: usize| if scope == "work" { i / group } else { sub_groups[i] as usize };
        let (inputs, items) = (inputs(), Vec::from_iter(0..ITEMS));
        for members in items.chunk_by(|&a, &b| team(a) == team(b)) {
            let range = members[0]..members[0] + members.len();
            let expected: Vec<_> = (0..members.len()).map(|own| serial(&inputs[range.clone()], own)).collect();
            assert_eq!(actual[range], expected, "{expression} of {ty} in groups of {group}");
        }
    }
}

#[test]
fn reductions_and_scans_match_serial_folds() {
    let cases: [(&str, &str, Serial); 6] = [
        ("int", "reduce_add(x)", |all, _| all.iter().sum()),
        ("double", "reduce_min(x)", |all, _| *all.iter().min().unwrap()),
        ("float", "scan_inclusive_add(x)", |all, own| all[..=own].iter().sum()),
        ("long", "scan_exclusive_add(x)", |all, own| all[..own].iter().sum()),
        ("uint", "scan_exclusive_min(x)", |all, own| all[..own].iter().fold(u32::MAX, |a, &b| a.min(b as u32)) as i32),
        ("int", "any(x > 90) != 0", |all, _| all.iter().any(|&x| x > 90).into()),
    ];
    for scope in ["work", "sub"] {
        for (ty, call, serial) in cases {
            check(scope, ty, &format!("{scope}_group_{call}"), serial);
        }
    }
}

#[test]
fn values_cross_between_work_items() {
    check("work", "long", "work_group_broadcast(x, get_local_size(0) - 1)", |all, _| all[all.len() - 1]);
    let reversed = "sub_group_shuffle(x, get_sub_group_size() - 1 - get_sub_group_local_id())";
    check("sub", "char", reversed, |all, own| all[all.len() - 1 - own]);
}

#[test]
fn inactive_lanes_take_no_part() {
    check("sub", "int", "x > 0 ? sub_group_non_uniform_reduce_add(x) : 0", |all, own| {
        if all[own] > 0 { all.iter().filter(|&&x| x > 0).sum() } else { 0 }
    });
    check("sub", "int", "x > 0 ? sub_group_broadcast_first(x) : 0", |all, own| {
        if all[own] > 0 { *all.iter().find(|&&x| x > 0).unwrap() } else { 0 }
    });
}

#[test]
fn atomics_on_one_address_give_each_work_item_its_own_old_value() {
    let source = "kernel void k(global int *sizes, global int *starts, global int *total) {
        size_t i = get_global_id(0);
        if (sizes[i] > 0) starts[i] = atomic_add(total, sizes[i]);
    }";
    let (mut sizes, mut starts, mut total) = (inputs(), vec![-1; ITEMS], vec![0]);
    run(source, "", ITEMS, &mut [&mut sizes, &mut starts, &mut total]);
    let mut pieces: Vec<_> = starts.into_iter().zip(sizes).filter(|&(_, size)| size > 0).collect();
    pieces.sort_unstable();
    assert_eq!(
        pieces.into_iter().try_fold(0, |end, (start, size)| (start == end).then_some(end + size)),
        Some(total[0])
    );
}
