//! OpenCL C's operations on one lane.

use crate::ast::{Class, Type};

fn wrap(ty: Type, value: i128) -> u64 {
    let unused = 64 - ty.bits;
    let high = (value as u64) << unused;
    if ty.class == Class::Signed { (high as i64 >> unused) as u64 } else { high >> unused }
}

pub fn integer(ty: Type, lane: u64) -> i128 {
    if ty.class == Class::Signed { (lane as i64).into() } else { lane.into() }
}

pub fn real(ty: Type, lane: u64) -> f64 {
    if ty.bits == 32 { f32::from_bits(lane as u32).into() } else { f64::from_bits(lane) }
}

pub fn from_real(ty: Type, value: f64) -> u64 {
    if ty.bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

pub fn bounds(ty: Type) -> (i128, i128) {
    if ty.class == Class::Signed { (-1 << (ty.bits - 1), (1 << (ty.bits - 1)) - 1) } else { (0, (1 << ty.bits) - 1) }
}

fn saturate(ty: Type, value: i128) -> u64 {
    let (least, most) = bounds(ty);
    wrap(ty, value.clamp(least, most))
}

pub fn convert(from: Type, to: Type, lane: u64) -> u64 {
    match (from.is_real(), to.is_real()) {
        (false, false) => wrap(to, integer(from, lane)),
        // Going through a double would round twice.
        (false, true) if to.bits == 32 => (integer(from, lane) as f32).to_bits().into(),
        (false, true) => (integer(from, lane) as f64).to_bits(),
        (true, false) => saturate(to, real(from, lane) as i128),
        (true, true) => from_real(to, real(from, lane)),
    }
}

pub fn compare(name: &str, ty: Type, a: u64, b: u64) -> bool {
    let order =
        if ty.is_real() { real(ty, a).partial_cmp(&real(ty, b)) } else { integer(ty, a).partial_cmp(&integer(ty, b)) };
    order.map_or(name == "!=", |order| match name {
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "==" => order.is_eq(),
        _ => order.is_ne(),
    })
}

/// `None` where the result is not defined.
pub fn apply(name: &str, ty: Type, lanes: [u64; 3]) -> Option<u64> {
    if ty.is_real() {
        return Some(from_real(ty, apply_real(name, ty, lanes.map(|lane| real(ty, lane)))));
    }
    let [a, b, c] = lanes.map(|lane| integer(ty, lane));
    let bits = a & ((1 << ty.bits) - 1);
    // A scalar is promoted to `int` before it is shifted, but a vector is not.
    let shift = b & i128::from(if ty.lanes == 1 { ty.bits.max(32) } else { ty.bits } - 1);
    let turn = b & i128::from(ty.bits - 1);
    let result = match name {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" | "%" if b == 0 || b == -1 && a == bounds(ty).0 => return None,
        "/" => a / b,
        "%" => a % b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "~" => !a,
        "<<" => a << shift,
        ">>" => a >> shift,
        "min" => a.min(b),
        "max" => a.max(b),
        "clamp" => (b <= c).then(|| a.clamp(b, c))?,
        "mul_hi" => a.wrapping_mul(b) >> ty.bits,
        "hadd" => (a + b) >> 1,
        "add_sat" => return Some(saturate(ty, a + b)),
        "sub_sat" => return Some(saturate(ty, a - b)),
        "rotate" => bits << turn | bits >> (i128::from(ty.bits) - turn),
        "popcount" => bits.count_ones().into(),
        "clz" => (bits.leading_zeros() - (128 - ty.bits)).into(),
        "bitselect" => a & !c | b & c,
        _ => unreachable!("{name}"),
    };
    Some(wrap(ty, result))
}

/// A double has enough digits that rounding it again gives the right float, except after `fma`.
fn apply_real(name: &str, ty: Type, [a, b, c]: [f64; 3]) -> f64 {
    match name {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "sqrt" => a.sqrt(),
        "fabs" => a.abs(),
        "floor" => a.floor(),
        "rint" => a.round_ties_even(),
        "fma" if ty.bits == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
        "fma" => a.mul_add(b, c),
        _ => unreachable!("{name}"),
    }
}
