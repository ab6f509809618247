//! Kernels that LLVM rewrites into intrinsics or odd widths, and arithmetic that has a fast path.

use super::under_every_schedule;
use weft_tests::run;

const EDGES: [i64; 14] =
    [0, 1, -1, 2, 3, -7, 46341, 65536, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 32, i64::MIN, i64::MAX];

/// Runs `body`, which returns a `long` from the `long`s `a` and `b`, on edge values and on runs of small ones.
fn check(body: &str, right: impl Fn(i64, i64) -> i64) {
    let source = format!(
        "long f(long a, long b) {{ {body} }}
        kernel void k(global long *a, global const long *b) {{
            size_t i = get_global_id(0);
            a[i] = f(a[i], b[i]);
        }}"
    );
    let edges = EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b)));
    let small =
        (0..400i64).map(|index| (index * 0x9E37_79B9 % (1 << 32), index * index * 26_833 % (1 << (index / 13 + 2))));
    let (before, mut b): (Vec<_>, Vec<_>) = small.chain(edges).unzip();
    let mut after = before.clone();
    run(&source, "", before.len(), &mut [&mut after, &mut b]);
    for ((a, b), result) in before.into_iter().zip(b).zip(after) {
        assert_eq!(result, right(a, b), "{body} with {a} and {b}");
    }
}

#[test]
fn overflow_tests_are_exact() {
    under_every_schedule(|| {
        check("int x = a, y = b; return x < -1 || x > 0 ? x * y / x != y : 0;", |a, b| {
            i64::from(a as i32 != -1 && (a as i32).checked_mul(b as i32).is_none())
        });
        check("long c; return __builtin_mul_overflow(a, b, &c) ? 5 : c;", |a, b| a.checked_mul(b).unwrap_or(5));
        check("ulong x = a, y = b; return x && x * y / x != y;", |a, b| {
            (a as u64).checked_mul(b as u64).is_none().into()
        });
    });
}

#[test]
fn idioms_work_on_any_number_of_bits() {
    under_every_schedule(|| {
        check("uint x = a; return (x & 1) << 4 | (x & 2) << 2 | x & 4 | (x & 8) >> 2 | (x & 16) >> 4;", |a, _| {
            ((a as u8).reverse_bits() >> 3).into()
        });
        check(
            "ulong x = a; return (x & 0xFF) << 40 | (x & 0xFF00) << 24 | (x & 0xFF0000) << 8
                | x >> 8 & 0xFF0000 | x >> 24 & 0xFF00 | x >> 40 & 0xFF;",
            |a, _| ((a as u64).swap_bytes() >> 16) as i64,
        );
        check("int x = (int)a << 20 >> 20, y = (int)b << 20 >> 20; return clamp(x + y, -2048, 2047);", |a, b| {
            ((a << 52 >> 52) + (b << 52 >> 52)).clamp(-2048, 2047)
        });
    });
}

#[test]
fn long_division_is_exact_on_both_sides_of_32_bits() {
    under_every_schedule(|| {
        check("return b ? a / b * 3 + a % b : 0;", |a, b| match b {
            0 => 0,
            _ => a.wrapping_div(b).wrapping_mul(3).wrapping_add(a.wrapping_rem(b)),
        });
        check("return (ulong)a / 4294967291 + (ulong)a % 1000 + a / 7 + (ulong)a / (b | 1);", |a, b| {
            let (top, bottom) = (a as u64, b as u64 | 1);
            (top / 4_294_967_291 + top % 1000).wrapping_add(top / bottom).wrapping_add_signed(a / 7) as i64
        });
    });
}
