//! A seeded sweep of the maths functions against MPFR. `WEFT_SWEEP` sets the number of random arguments.

use crate::oracle::{self, Exact, Second, Second::*};
use crate::reals::{DOUBLE, FLOAT, Format, HALF};
use fastrand::Rng;
use weft_tests::Context;

const DEFAULT_ARGUMENTS: usize = 1000;

/// The name in OpenCL C, the name in MPFR if it differs, and the limit in ULP for `float` and `double`, then `half`.
const FUNCTIONS: &[(&str, &str, Second, f64, f64)] = &[
    ("acos", "", Nothing, 4.0, 2.0),
    ("acosh", "", Nothing, 4.0, 2.0),
    ("acospi", "", Nothing, 5.0, 2.0),
    ("asin", "", Nothing, 4.0, 2.0),
    ("asinh", "", Nothing, 4.0, 2.0),
    ("asinpi", "", Nothing, 5.0, 2.0),
    ("atan", "", Nothing, 5.0, 2.0),
    ("atan2", "", Real, 6.0, 2.0),
    ("atan2pi", "", Real, 6.0, 2.0),
    ("atanh", "", Nothing, 5.0, 2.0),
    ("atanpi", "", Nothing, 5.0, 2.0),
    ("cbrt", "", Nothing, 2.0, 2.0),
    ("cos", "", Nothing, 4.0, 2.0),
    ("cosh", "", Nothing, 4.0, 2.0),
    ("cospi", "", Nothing, 4.0, 2.0),
    ("erf", "", Nothing, 16.0, 4.0),
    ("erfc", "", Nothing, 16.0, 4.0),
    ("exp", "", Nothing, 3.0, 2.0),
    ("exp10", "", Nothing, 3.0, 2.0),
    ("exp2", "", Nothing, 3.0, 2.0),
    ("expm1", "", Nothing, 3.0, 2.0),
    ("fdim", "dim", Real, 0.5, 0.5),
    ("fmod", "", Real, 0.0, 0.0),
    ("hypot", "", Real, 4.0, 2.0),
    ("ldexp", "mul_2si", Integer, 0.5, 0.5),
    ("log", "", Nothing, 3.0, 2.0),
    ("log10", "", Nothing, 3.0, 2.0),
    ("log1p", "", Nothing, 2.0, 2.0),
    ("log2", "", Nothing, 3.0, 2.0),
    ("pow", "", Real, 16.0, 4.0),
    ("pown", "pow_si", Integer, 16.0, 4.0),
    ("powr", "", Real, 16.0, 4.0),
    ("remainder", "", Real, 0.0, 0.0),
    ("rootn", "rootn_si", Integer, 16.0, 4.0),
    ("round", "rint_round", Nothing, 0.0, 0.0),
    ("rsqrt", "rec_sqrt", Nothing, 2.0, 1.0),
    ("sin", "", Nothing, 4.0, 2.0),
    ("sinh", "", Nothing, 4.0, 2.0),
    ("sinpi", "", Nothing, 4.0, 2.0),
    ("sqrt", "", Nothing, 0.5, 0.5),
    ("tan", "", Nothing, 5.0, 2.0),
    ("tanh", "", Nothing, 5.0, 2.0),
    ("tanpi", "", Nothing, 6.0, 2.0),
    ("tgamma", "gamma", Nothing, 16.0, 4.0),
];

/// Where MPFR's convention is not OpenCL's.
fn is_compared(name: &str, [x, y]: [f64; 2]) -> bool {
    match name {
        "rsqrt" => x != 0.0 || x.is_sign_positive(),
        "powr" => !y.is_nan(),
        _ => true,
    }
}

fn arguments(format: Format, second: Second) -> Vec<[f64; 2]> {
    let count = std::env::var("WEFT_SWEEP").map_or(DEFAULT_ARGUMENTS, |count| count.parse().unwrap());
    let (mut rng, special) = (Rng::with_seed(1), format.special_values());
    let partners = match second {
        Nothing => vec![0.0],
        Real => special.clone(),
        Integer => [i32::MIN, -3, -2, -1, 0, 1, 2, 3, i32::MAX].map(f64::from).into(),
    };
    let mut pairs: Vec<_> = special.iter().flat_map(|&x| partners.iter().map(move |&y| [x, y])).collect();
    pairs.extend((0..count).map(|_| {
        let y = if second == Integer { f64::from(rng.i16(..) >> rng.u8(..16)) } else { format.random(&mut rng) };
        [format.random(&mut rng), y]
    }));
    // These floats lie closest to multiples of pi / 2.
    pairs.extend([(16367173.0, 72), (10741887.0, 11)].map(|(m, e)| [format.round(m * 2f64.powi(e)), 1.0]));
    // Powers are least accurate where a base near 1 meets an exponent that is just short of giving a huge result.
    pairs.extend((0..if second == Nothing { 0 } else { count / 4 }).map(|_| {
        let x = format.round(0.6 + rng.f64());
        let y = (rng.f64() - 0.5) * 140.0 / x.ln();
        [x, if second == Integer { f64::from(y as i32) } else { format.round(y) }]
    }));
    pairs
}

/// Infinite for a wrong NaN, infinity or sign of zero.
fn error_in_ulp(format: Format, actual: f64, exact: Exact) -> f64 {
    let rounded = format.round(exact.high);
    if actual.is_nan() && rounded.is_nan() || actual.is_infinite() && actual == rounded {
        return 0.0;
    }
    if actual == 0.0 && actual.is_sign_negative() != rounded.is_sign_negative() {
        return f64::INFINITY;
    }
    let error = (actual - exact.high - exact.low).abs() / format.ulp(exact.high);
    if error.is_nan() { f64::INFINITY } else { error }
}

fn sweep(format: Format) {
    let context = Context::root();
    let kernels = FUNCTIONS.iter().map(|&(name, _, second, ..)| {
        let rest = [(Real, ", (T)p[i].y"), (Integer, ", (int)p[i].y")].into_iter().find(|row| row.0 == second);
        format!(
            "kernel void k_{name}(global double2 *p, global double *out) {{
                size_t i = get_global_id(0);
                out[i] = {name}((T)p[i].x{});
            }}",
            rest.map_or("", |row| row.1)
        )
    });
    let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{}", kernels.collect::<String>());
    let program = context.build(source, &format!("-DT={}", format.name));

    let mut faults = Vec::new();
    for &(name, alias, second, limit, half_limit) in FUNCTIONS {
        let mut pairs = arguments(format, second);
        pairs.retain(|&pair| is_compared(name, pair));
        let mut results = vec![0f64; pairs.len()];
        program.kernel(&format!("k_{name}")).run(&context, pairs.len(), &mut [&mut pairs, &mut results]);
        let exact = oracle::evaluate(if alias.is_empty() { name } else { alias }, second, &pairs);
        let errors = (0..pairs.len()).map(|i| (error_in_ulp(format, results[i], exact[i]), i));
        let (error, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        if error > if format == HALF { half_limit } else { limit } {
            let (pair, result, exact) = (pairs[at], results[at], exact[at].high);
            faults.push(format!("{name}{pair:?} is {result:e}, {error:.2} ULP from {exact:e}"));
        }
    }
    assert!(faults.is_empty(), "in {}:\n{}", format.name, faults.join("\n"));
}

crate::on_each_isa!(half, || sweep(HALF));
crate::on_each_isa!(float, || sweep(FLOAT));
crate::on_each_isa!(double, || sweep(DOUBLE));

#[test]
fn normalising_keeps_small_components_at_any_scale() {
    let mut vectors = vec![[3e30f32, -3e-5], [3e-42, 4e-42], [f32::INFINITY, -1e38], [0.0, 0.0]];
    let source = "kernel void k(global float2 *v) { v[get_global_id(0)] = normalize(v[get_global_id(0)]); }";
    let expected = vectors.iter().map(|&[x, y]| match f64::from(x).hypot(y.into()) {
        0.0 => [0.0; 2],
        f64::INFINITY => [1.0, 0.0],
        length => [x, y].map(|component| f64::from(component) / length),
    });
    let expected: Vec<_> = expected.flatten().collect();
    weft_tests::run(source, "", vectors.len(), &mut [&mut vectors]);
    for (&actual, exact) in vectors.as_flattened().iter().zip(expected) {
        assert!((f64::from(actual) - exact).abs() <= 4.0 * FLOAT.ulp(exact), "{actual:e} for {exact:e}");
    }
}
