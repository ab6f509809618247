//! What the instructions that make an integer say of its bits, whatever the gang.

use crate::ir::*;

const DEPTH: u32 = 6;

/// How many low bits of an integer are sure to be zero.
pub fn known_zeros(defs: &Definitions, value: Value) -> u32 {
    zeros_within(defs, value, DEPTH)
}

fn zeros_within(defs: &Definitions, value: Value, depth: u32) -> u32 {
    let Instruction { op, operands, .. } = &defs[value];
    let of = |operand: usize| if depth == 0 { 0 } else { zeros_within(defs, operands[operand], depth - 1) };
    match (op, operands.get(1).and_then(|&second| defs.as_constant(second))) {
        (Op::Int(IntOp::Shl), Some(shift @ 0..64)) => of(0) + shift as u32,
        _ => result_zeros(op, of),
    }
}

/// How many low bits of a result are zero, given the same for each operand.
pub fn result_zeros(op: &Op, of: impl Fn(usize) -> u32) -> u32 {
    match op {
        Op::Const(bits) => bits.trailing_zeros(),
        Op::Int(IntOp::Mul) => of(0) + of(1),
        Op::Int(IntOp::And) => of(0).max(of(1)),
        Op::Int(IntOp::Shl) | Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt) => of(0),
        Op::Int(IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor) => of(0).min(of(1)),
        Op::Select => of(1).min(of(2)),
        _ => 0,
    }
}

/// The most that an integer can be when read as unsigned, if that is far below its type's limit.
pub fn upper_bound(defs: &Definitions, value: Value) -> Option<u64> {
    Some(bound_within(defs, value, DEPTH)).filter(|&bound| bound < 1 << 24)
}

fn bound_within(defs: &Definitions, value: Value, depth: u32) -> u64 {
    let Instruction { op, ty, operands, .. } = &defs[value];
    let of = |operand: usize| bound_within(defs, operands[operand], depth - 1);
    let bound = match (op, operands.get(1).and_then(|&second| defs.as_constant(second))) {
        (Op::Const(bits), _) => ty.unsigned(*bits),
        _ if depth == 0 => u64::MAX,
        (Op::Cast(Cast::ZExt | Cast::Trunc), _) => of(0),
        (Op::Int(IntOp::And | IntOp::UMin), _) => of(0).min(of(1)),
        (Op::Int(IntOp::Add), _) => of(0).saturating_add(of(1)),
        (Op::Int(IntOp::Or | IntOp::Xor), _) => u64::MAX.checked_shr((of(0) | of(1)).leading_zeros()).unwrap_or(0),
        (Op::Int(IntOp::Mul), _) => of(0).saturating_mul(of(1)),
        (Op::Int(IntOp::Shl), Some(shift @ 0..32)) => of(0).saturating_mul(1 << shift),
        (Op::Int(IntOp::LShr), Some(shift @ 0..64)) => of(0) >> shift,
        (Op::Int(IntOp::URem), Some(divisor @ 1..)) => divisor as u64 - 1,
        (Op::Select, _) => of(1).max(of(2)),
        _ => u64::MAX,
    };
    bound.min(ty.unsigned(-1))
}
