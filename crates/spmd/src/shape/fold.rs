//! Evaluates operations on known numbers, with the bits that the machine would give.

use crate::ir::*;

/// `source` is the type of the first operand. NaNs are left to the machine, whose payloads may differ.
pub fn evaluate(op: &Op, ty: Type, source: Type, [a, b, c]: [i64; 3]) -> Option<i64> {
    let float = |bits: i64| match source {
        Type::F32 => Some(f32::from_bits(bits as u32).into()),
        Type::F64 => Some(f64::from_bits(bits as u64)),
        _ => None,
    };
    // A double holds enough bits that rounding a float's sum, product, quotient or root twice does no harm.
    let rounded = |x: f64| match ty {
        _ if x.is_nan() => None,
        Type::F32 => Some((x as f32).to_bits().into()),
        Type::F64 => Some(x.to_bits() as i64),
        _ => None,
    };
    match *op {
        Op::Int(op) => Some(op.evaluate(source, a, b)),
        Op::Compare(predicate) => Some(-i64::from(predicate.evaluate(a, b))),
        Op::Select => Some(if a != 0 { b } else { c }),
        Op::Cast(Cast::ZExt) => Some(source.unsigned(a) as i64),
        Op::Cast(Cast::SExt | Cast::Trunc | Cast::Bitcast) => Some(a),
        Op::Cast(Cast::SiToFp) if source.bits() <= 32 => rounded(a as f64),
        Op::Cast(Cast::UiToFp) if source.bits() <= 32 => rounded(source.unsigned(a) as f64),
        Op::Cast(Cast::FpExt | Cast::FpTrunc) => rounded(float(a)?),
        Op::Float(FloatOp::FAdd) => rounded(float(a)? + float(b)?),
        Op::Float(FloatOp::FSub) => rounded(float(a)? - float(b)?),
        Op::Float(FloatOp::FMul) => rounded(float(a)? * float(b)?),
        Op::Float(FloatOp::FDiv) => rounded(float(a)? / float(b)?),
        Op::Float(FloatOp::FNeg) => rounded(-float(a)?),
        Op::Intrinsic("fabs") => rounded(float(a)?.abs()),
        Op::Intrinsic("sqrt") => rounded(float(a)?.sqrt()),
        Op::Intrinsic("fma") if ty == Type::F32 => {
            let [a, b, c] = [a, b, c].map(|bits| f32::from_bits(bits as u32));
            rounded(a.mul_add(b, c).into())
        }
        Op::Intrinsic("fma") => rounded(float(a)?.mul_add(float(b)?, float(c)?)),
        Op::FloatCompare(predicate) => {
            let order = float(a)?.partial_cmp(&float(b)?)?;
            let holds = match &predicate[1..] {
                "eq" => order.is_eq(),
                "ne" => order.is_ne(),
                "lt" => order.is_lt(),
                "le" => order.is_le(),
                "gt" => order.is_gt(),
                "ge" => order.is_ge(),
                _ => return None,
            };
            Some(-i64::from(holds))
        }
        _ => None,
    }
}
