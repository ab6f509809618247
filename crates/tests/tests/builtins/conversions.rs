//! Conversions in each rounding mode, against exact arithmetic.

use crate::reals::{DOUBLE, FLOAT, HALF};
use fastrand::Rng;
use weft_tests::{Pod, run};

type Rounding = fn(f64) -> f64;
type Cast<From, To> = (&'static str, fn(From) -> To);

const MODES: [Rounding; 4] = [f64::round_ties_even, f64::trunc, f64::ceil, f64::floor];

/// Applies `convert_{to}_rte` and the other three [`MODES`] to each input, cast to `from`.
fn in_each_mode<In: Pod, Out: Pod>(types: [&str; 4], inputs: &[In]) -> Vec<[Out; 4]> {
    let [stored, from, to, result] = types;
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global {stored} *in, global {result}4 *out) {{
            {from} x = in[get_global_id(0)];
            out[get_global_id(0)] =
                ({result}4)(convert_{to}_rte(x), convert_{to}_rtz(x), convert_{to}_rtp(x), convert_{to}_rtn(x));
        }}"
    );
    let mut results = vec![[Out::zeroed(); 4]; inputs.len()];
    run(&source, "", inputs.len(), &mut [&mut inputs.to_vec(), &mut results]);
    results
}

fn reals_saturate() {
    let mut rng = Rng::with_seed(2);
    for from in [HALF, FLOAT, DOUBLE] {
        let edges = [7, 8, 31, 32, 63, 64].into_iter().map(|bits| 2f64.powi(bits));
        let edges = edges.flat_map(|x| [x, -x, x - 0.5, x - from.ulp(x / 2.0), -x - from.ulp(x)]);
        let random = (0..500).map(|_| from.random(&mut rng));
        let inputs: Vec<_> = edges.map(|x| from.round(x)).chain(from.special_values()).chain(random).collect();
        let targets: [Cast<f64, i64>; 6] = [
            ("char_sat", |x| (x as i8).into()),
            ("uchar_sat", |x| (x as u8).into()),
            ("int_sat", |x| (x as i32).into()),
            ("uint_sat", |x| (x as u32).into()),
            ("long_sat", |x| x as i64),
            ("ulong_sat", |x| x as u64 as i64),
        ];
        for (to, saturate) in targets {
            for (x, actual) in inputs.iter().zip(in_each_mode::<_, i64>(["double", from.name, to, "long"], &inputs)) {
                assert_eq!(actual, MODES.map(|mode| saturate(mode(*x))), "{} {x:e} to {to}", from.name);
            }
        }
    }
}

fn reals_narrow() {
    let mut rng = Rng::with_seed(3);
    for (from, to) in [(DOUBLE, FLOAT), (DOUBLE, HALF), (FLOAT, HALF)] {
        // Ties, and their neighbours, which a second rounding gets wrong.
        let near_tie = |x: f64| [-1.0, 0.0, 1.0].map(|side| x + to.ulp(x) / 2.0 + side * from.ulp(x));
        let mut inputs: Vec<_> = (0..200).flat_map(|_| near_tie(to.random(&mut rng))).collect();
        inputs.extend((0..500).map(|_| from.random(&mut rng)).chain(from.special_values()));
        inputs = inputs.into_iter().map(|x| from.round(x)).filter(|x| !x.is_nan()).collect();
        for (&x, actual) in inputs.iter().zip(in_each_mode::<_, f64>(["double", from.name, to.name, "double"], &inputs))
        {
            let directed = |mode: Rounding| match to.round_by(x, mode) {
                _ if x.is_infinite() => x,
                rounded if rounded.abs() <= to.largest() => rounded,
                _ if mode(x.signum() * 0.75) == 0.0 => to.largest().copysign(x),
                _ => x * f64::INFINITY,
            };
            assert_eq!(actual, MODES.map(directed), "{} {x:e} to {}", from.name, to.name);
        }
    }
}

fn integers_round() {
    let mut rng = Rng::with_seed(4);
    let mut inputs: Vec<_> = (0..500).map(|_| rng.i64(..) >> rng.u8(..64)).collect();
    inputs.extend([0, -1, i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into()]);
    let sources: [Cast<i64, i128>; 4] = [
        ("int", |x| (x as i32).into()),
        ("uint", |x| (x as u32).into()),
        ("long", i128::from),
        ("ulong", |x| (x as u64).into()),
    ];
    for ((from, value), to) in sources.into_iter().flat_map(|source| [(source, FLOAT), (source, DOUBLE)]) {
        for (&x, actual) in inputs.iter().zip(in_each_mode::<_, f64>(["long", from, to.name, "double"], &inputs)) {
            let x = value(x);
            let step = 1i128 << (128 - x.abs().leading_zeros()).saturating_sub(if to == FLOAT { 24 } else { 53 });
            let (down, up) = ((x.div_euclid(step) * step) as f64, (-(-x).div_euclid(step) * step) as f64);
            let nearest = if to == FLOAT { f64::from(x as f32) } else { x as f64 };
            assert_eq!(actual, [nearest, if x < 0 { up } else { down }, up, down], "{from} {x} to {}", to.name);
        }
    }
}

crate::on_each_isa!(real_to_integer, reals_saturate);
crate::on_each_isa!(real_to_real, reals_narrow);
crate::on_each_isa!(integer_to_real, integers_round);
