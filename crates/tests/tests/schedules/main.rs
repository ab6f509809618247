//! Kernels aimed at single optimisations, which must give the same right result under every schedule.
//!
//! The random kernels are too small, or too unlikely, to reach these.

mod idioms;

use weft_tests::{Local, in_child, run};

fn under_every_schedule(check: fn()) {
    let schedules = ["quick", "0", "2", "3", "4", "6"].map(|schedule| ("avx512", schedule));
    for (isa, schedule) in schedules.into_iter().chain([("avx2", "0"), ("sse2", "0")]) {
        in_child(&[("WEFT_ISA", isa), ("WEFT_SCHEDULE", schedule)], check);
    }
}

fn numbers(count: usize) -> Vec<i32> {
    (0..count as u32).map(|index| (index.wrapping_mul(0x9E37_79B9) >> 12) as i32).collect()
}

#[test]
fn a_masked_load_stays_before_the_store_that_follows_it() {
    under_every_schedule(|| {
        let source = "kernel void k(global int *a, global int *out) {
            int i = get_global_id(0), old = 1;
            if (a[i] & 1) old = a[i + 100], a[i + 100] = 7;
            out[i] = old;
        }";
        let (before, mut out) = (numbers(200), vec![0; 100]);
        run(source, "", 100, &mut [&mut before.clone(), &mut out]);
        assert_eq!(out, Vec::from_iter((0..100).map(|i| if before[i] & 1 == 1 { before[i + 100] } else { 1 })));
    });
}

#[test]
fn a_counter_of_the_group_reaches_its_work_items_whole() {
    under_every_schedule(|| {
        let source = "kernel void k(global int *out, local int *t, int n) {
            int i = get_local_id(0), sum = 0;
            for (int step = 0; step < n; step += 16) {
                t[i] = step + i;
                barrier(CLK_LOCAL_MEM_FENCE);
                sum += t[39 - i] + step + 16;
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            out[i] = sum;
        }";
        let mut out = vec![0; 40];
        run(source, "", (40, 40), &mut [&mut out, &mut Local(160), &mut 640]);
        assert_eq!(
            out,
            Vec::from_iter((0..40).map(|i| (0..640).step_by(16).map(|step| 2 * step + 55 - i).sum::<i32>()))
        );
    });
}

#[test]
fn a_gang_that_meets_a_huge_angle_starts_again() {
    under_every_schedule(|| {
        let angles =
            Vec::from_iter((0..1000).map(|i| if i % 97 == 50 { 1e20 + 1e15 * i as f64 } else { i as f64 / 9.0 }));
        let mut values = angles.clone();
        run(
            "kernel void k(global double *a) { a += get_global_id(0); if (*a > 0) *a = sin(*a); }",
            "",
            1000,
            &mut [&mut values],
        );
        for (angle, sine) in angles.into_iter().zip(values) {
            assert!((angle.sin() - sine).abs() < 5e-16, "sin({angle}) is not {sine}");
        }
    });
}

#[test]
fn tables_and_clamped_borders_of_narrow_types() {
    under_every_schedule(|| {
        let source = "kernel void k(global const uchar *in, constant ushort *table, global ushort *out, int n) {
            int i = get_global_id(0);
            out[i] = table[in[clamp(i - 3, 0, n - 1)] & 127] + in[in[min(i + 2, n - 1)]] + table[in[i] * 3];
        }";
        let mut bytes = Vec::from_iter(numbers(333).into_iter().map(|number| number as u8));
        let mut table = Vec::from_iter(numbers(766).into_iter().map(|number| number as u16 / 4));
        let mut out = vec![0u16; 333];
        run(source, "", 333, &mut [&mut bytes, &mut table, &mut out, &mut 333]);
        let at = |i: usize| usize::from(bytes[i.min(332)]);
        let right = |i: usize| table[at(i.saturating_sub(3)) & 127] + at(at(i + 2)) as u16 + table[at(i) * 3];
        assert_eq!(out, Vec::from_iter((0..333).map(right)));
    });
}

#[test]
fn a_large_grid_stride_copy_is_prefetched_and_streamed() {
    under_every_schedule(|| {
        let source = "kernel void k(global const int *in, global int *out, int n) {
            for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = in[i] + 1;
        }";
        let count = (1 << 23) + 77;
        let (mut input, mut out) = (numbers(count), vec![0; count]);
        run(source, "", 4096, &mut [&mut input, &mut out, &mut (count as i32)]);
        assert!(input.iter().zip(out).all(|(before, after)| before + 1 == after));
    });
}

#[test]
fn lanes_may_lie_along_the_second_dimension() {
    under_every_schedule(|| {
        let source =
            "kernel void k(global int *a, int n) { a[get_global_id(0) * n + get_global_id(1)] += get_global_id(0); }";
        let (before, columns) = (numbers(150 * 1100), 1100);
        let mut after = before.clone();
        run(source, "", [150, columns], &mut [&mut after, &mut (columns as i32)]);
        assert!(
            after.iter().zip(before).enumerate().all(|(at, (&after, before))| after == before + (at / columns) as i32)
        );
    });
}

#[test]
fn counters_are_right_on_both_sides_of_the_private_tally() {
    under_every_schedule(|| {
        let source = "kernel void k(global const int *in, global int *bins) {
            int value = in[get_global_id(1) * 300 + get_global_id(0)];
            atomic_inc(bins + value % 9000), atomic_add(bins + 8190, value & 3);
        }";
        let (mut values, mut bins, mut right) = (numbers(300 * 77), vec![5; 9000], vec![5; 9000]);
        run(source, "", [300, 77], &mut [&mut values, &mut bins]);
        for value in values {
            right[value as usize % 9000] += 1;
            right[8190] += value & 3;
        }
        assert_eq!(bins, right);
    });
}

#[test]
fn narrow_sums_and_products_keep_their_extremes() {
    under_every_schedule(|| {
        let source = "kernel void k(global const uchar *a, global const short *b, global int *out) {
            int i = get_global_id(0), dot = 0, edge = a[i] + 2 * a[i + 1] - 3 * a[i + 2];
            for (int k = 0; k < 37; k++) dot += b[i + k] * b[k] + a[i + k] * (char)b[k];
            out[i] = dot + min((int)abs(edge / 3 - 100), 255) + (max(edge, -500) >> 2) + (a[i] * 200 + a[i + 1] * 57) / 7;
        }";
        let extreme = |number: i32| [0x8000, 0x7FFF, 0xFF00, 0xFFFF, number][number as usize % 5];
        let mut a = Vec::from_iter(numbers(200).into_iter().map(|number| extreme(number) as u8));
        let mut b = Vec::from_iter(numbers(200).into_iter().map(|number| extreme(number / 3) as i16));
        let mut out = vec![0; 150];
        run(source, "", 150, &mut [&mut a, &mut b, &mut out]);
        let (a, b) = (|i: usize| i64::from(a[i]), |i: usize| i64::from(b[i]));
        let right = |i: usize| {
            let dot: i64 = (0..37).map(|k| b(i + k) * b(k) + a(i + k) * i64::from(b(k) as i8)).sum();
            let edge = a(i) + 2 * a(i + 1) - 3 * a(i + 2);
            (dot + (edge / 3 - 100).abs().min(255) + (edge.max(-500) >> 2) + (a(i) * 200 + a(i + 1) * 57) / 7) as i32
        };
        assert_eq!(out, Vec::from_iter((0..150).map(right)));
    });
}

#[test]
fn a_long_first_launch_runs_each_work_item_once_across_its_change_of_code() {
    let output = in_child(&[("WEFT_LOG", "1"), ("WEFT_CACHE_MIB", "0")], || {
        // Only the first row of groups is slow, and it is the sample. Its remainders take many milliseconds.
        let source = "kernel void k(global ulong *a, ulong m) {
            a += get_global_id(1) * 5 + get_global_id(0);
            ulong x = 1;
            for (int i = 0; i < (get_group_id(1) ? 0 : 4000000); i++) x = (x * 3 + *a) % m;
            *a += x < m ? get_local_id(1) + 1 : 0;
        }";
        let mut values = vec![10u64; 5 * 100];
        run(source, "-cl-std=CL3.0", ([5, 100], [5, 3]), &mut [&mut values, &mut 1_000_003u64]);
        assert_eq!(values, Vec::from_iter((0..500).map(|at| 11 + at / 5 % 3)));
    });
    assert!(String::from_utf8_lossy(&output.stderr).contains("kernel k: schedule 0"));
}

#[test]
fn a_last_lane_that_is_alone_stores_only_its_own_bytes() {
    under_every_schedule(|| {
        let source = "kernel void k(global const int *in, global short *out) {
            out[get_group_id(0) * 33 + get_local_id(0)] = in[get_global_id(0)];
        }";
        let mut out = vec![-7i16; 34];
        run(source, "", (33, 33), &mut [&mut numbers(33), &mut out]);
        assert_eq!(out, Vec::from_iter(numbers(33).into_iter().map(|number| number as i16).chain([-7])));
    });
}

#[test]
fn a_return_inside_a_rare_arm_is_taken() {
    under_every_schedule(|| {
        let source = "kernel void k(global float *a) {
            a += get_global_id(0);
            if (*a > 1 && __builtin_expect(*a > 90, 0) && cbrt(*a) > 4.6f) return;
            *a = 0;
        }";
        let mut values = Vec::from_iter((0..100).map(|value| value as f32));
        run(source, "", 100, &mut [&mut values]);
        assert_eq!(values, Vec::from_iter((0..100).map(|value| if value > 97 { value as f32 } else { 0.0 })));
    });
}

#[test]
fn an_address_that_needs_a_division_is_right_when_the_first_trip_skips_it() {
    under_every_schedule(|| {
        let source = "kernel void k(global const uint *a, global int *out) {
            uint top = a[0], bottom = a[1];
            for (int i = 0; i < 64; i++) if (a[2 + i]) out[top / bottom + i] += 1;
        }";
        let mut inputs = Vec::from_iter([21, 3].into_iter().chain((0..64u32).map(|i| i % 4)));
        let mut out = vec![0; 71];
        run(source, "", 1, &mut [&mut inputs, &mut out]);
        assert_eq!(out, Vec::from_iter((0..71).map(|at| i32::from(at >= 7 && (at - 7) % 4 != 0))));
    });
}

#[test]
fn groups_of_one_keep_their_local_memory_apart() {
    under_every_schedule(|| {
        let source = "kernel void k(global int *a, local int *t) {
            int own = a[get_global_id(0)];
            for (int i = 0; i < 8; i++) t[i] = own + i;
            barrier(CLK_LOCAL_MEM_FENCE);
            a[get_group_id(0)] = t[own & 7];
        }";
        let mut values = numbers(100);
        run(source, "", (100, 1), &mut [&mut values, &mut Local(32)]);
        assert_eq!(values, Vec::from_iter(numbers(100).into_iter().map(|own| own + (own & 7))));
    });
}

#[test]
fn an_atomic_of_one_work_item_in_each_row_runs_once() {
    under_every_schedule(|| {
        let source = "kernel void k(global int *counts, global int *out) {
            local int tickets[4];
            int x = get_local_id(0), y = get_local_id(1);
            if (x == 3) tickets[y] = atomic_inc(counts);
            if (x != 20 || y) ; else for (int seen = 0, old; (old = atomic_cmpxchg(counts + 1, seen, seen + 1)) != seen;) seen = old;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (x == tickets[y] % 24) atomic_add(out + tickets[y], 1);
        }";
        for rows in [1, 4] {
            let (mut counts, mut out) = (vec![0; 2], vec![0; 40]);
            run(source, "", ([320, 4], [32, rows]), &mut [&mut counts, &mut out]);
            assert_eq!((counts, out), (vec![40, 40 / rows as i32], vec![1; 40]));
        }
    });
}

#[test]
fn a_program_that_is_built_for_each_launch_still_gets_tuned() {
    let output = in_child(&[("WEFT_LOG", "1"), ("WEFT_CACHE_MIB", "0")], || {
        let source = "kernel void k(global ulong *a, ulong m) {
            a += get_global_id(0);
            for (int i = 0; i < 20000; i++) *a = (*a * 0x9E3779B97F4A7C15 + 1) % m;
        }";
        let right = (0..20000).fold(0u64, |x, _| x.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1) % 1_000_003);
        for _ in 0..400 {
            let mut values = vec![0u64; 16];
            run(source, "", 16, &mut [&mut values, &mut 1_000_003u64]);
            assert_eq!(values, [right; 16]);
        }
    });
    assert!(String::from_utf8_lossy(&output.stderr).contains("kernel k: schedule 0"));
}

#[test]
fn a_wide_counter_between_narrow_bounds_stops_where_it_should() {
    under_every_schedule(|| {
        let values = [i32::MIN, i32::MIN + 5, -(1 << 29), -1, 0, 7, 1 << 29, (1 << 29) + 1, i32::MAX - 5, i32::MAX];
        let mut bounds: Vec<_> = values.into_iter().flat_map(|first| values.map(|limit| [first, limit])).collect();
        for types @ [first, limit] in [["int", "int"], ["uint", "int"], ["uint", "uint"], ["int", "uint"]] {
            let source = format!(
                "kernel void k(global int2 *bounds, global int *out) {{
                    int id = get_global_id(0), sum = 0;
                    long i = ({first})bounds[id].x, limit = ({limit})bounds[id].y;
                    do sum = 3 * sum + 1; while ((i += 1 << 29) < limit);
                    i = ({first})bounds[id].x;
                    do sum = 3 * sum + 1; while ((i += 1 << 29) < (1 << 30) + 7);
                    out[id] = sum;
                }}"
            );
            let mut out = vec![0; bounds.len()];
            run(&source, "", bounds.len(), &mut [&mut bounds, &mut out]);
            for (pair, sum) in bounds.iter().zip(out) {
                let [first, limit] =
                    [0, 1].map(|end| if types[end] == "int" { pair[end].into() } else { i64::from(pair[end] as u32) });
                let trips = [limit, (1 << 30) + 7].map(|end| (first..end).step_by(1 << 29).count().max(1) as u32);
                assert_eq!(sum, ((3i64.pow(trips[0] + trips[1]) - 1) / 2) as i32, "{types:?} {pair:?}");
            }
        }
    });
}
