//! How addresses move from one trip of a loop to the next.

use crate::ir::*;
use rustc_hash::FxHashMap;

/// Each access in a loop that holds no other, with the constant bytes that it advances by on each trip.
pub fn advancing_accesses(defs: &Definitions, block: &Block) -> Vec<(Value, i64)> {
    let (mut is_innermost, mut next) = (true, &[][..]);
    block.body.walk(&mut |inner| match &inner.exit {
        Exit::Jump(label, arguments) if *label == block.label => next = arguments,
        exit => is_innermost &= !matches!(exit, Exit::Loop(..)),
    });
    if !is_innermost {
        return Vec::new();
    }
    let values = block.body.all_values();
    let steps = steps_per_trip(defs, block, next, &values);
    let advance = |value: Value| {
        defs[value].op.access()?;
        let step = |operand: usize| steps.get(&defs[value].operands[operand]).copied().unwrap_or(Some(0));
        Some((value, step(0)?.checked_add(step(1)?)?))
    };
    values.into_iter().filter_map(advance).collect()
}

/// The accesses to buffers that leap further on each trip than a core's own prefetcher follows, with their leaps.
/// A loop that soon leaps out of `reach` is left out: prefetching from unmapped pages is slow.
pub fn leaping_accesses(Function { defs, body }: &Function, reach: u64) -> FxHashMap<Value, i64> {
    const LEAP_BYTES: u64 = 4096;
    let mut leaps = FxHashMap::default();
    body.body.walk(&mut |region| {
        if let Exit::Loop(block, _) = &region.exit {
            leaps.extend(advancing_accesses(defs, block));
        }
    });
    leaps.retain(|&access, step| {
        (LEAP_BYTES..reach.min(1 << 30) / 32).contains(&step.unsigned_abs())
            && defs[access].op.access().is_some_and(|access| !access.owned)
    });
    leaps
}

/// How much each value of the loop grows from one trip to the next, if by a constant.
fn steps_per_trip(
    defs: &Definitions,
    block: &Block,
    next: &[Value],
    values: &[Value],
) -> FxHashMap<Value, Option<i64>> {
    let mut steps = FxHashMap::default();
    block
        .body
        .walk(&mut |region| steps.extend(region.blocks().flat_map(|inner| &inner.params).map(|&param| (param, None))));
    for (&param, &next) in block.params.iter().zip(next) {
        let step = match (&defs[next].op, &defs[next].operands[..]) {
            (Op::Int(IntOp::Add) | Op::Offset, &[from, step]) if from == param => defs.as_constant(step),
            _ => None,
        };
        steps.insert(param, step);
    }
    for &value in values {
        let Instruction { op, operands, .. } = &defs[value];
        let of = |operand: usize| steps.get(&operands[operand]).copied().unwrap_or(Some(0));
        let step = || match (op, operands.get(1).and_then(|&second| defs.as_constant(second))) {
            (Op::Int(IntOp::Add) | Op::Offset, _) => of(0)?.checked_add(of(1)?),
            (Op::Int(IntOp::Sub), _) => of(0)?.checked_sub(of(1)?),
            (Op::Int(IntOp::Mul), Some(factor)) => of(0)?.checked_mul(factor),
            (Op::Int(IntOp::Shl), Some(shift @ 0..32)) => of(0)?.checked_mul(1 << shift),
            (Op::Cast(Cast::Trunc | Cast::SExt | Cast::ZExt), _) => of(0),
            _ => (0..operands.len()).all(|operand| of(operand) == Some(0)).then_some(0),
        };
        let step = step();
        steps.insert(value, step);
    }
    steps
}
