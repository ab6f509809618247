//! Finds the loops that are worth unrolling for the shapes that it reveals.

use crate::ir::*;
use crate::schedule::lane_step;
use crate::shape::{Gang, Setting, Shapes};
use rustc_hash::FxHashMap;

/// The most instructions in an unrolled loop.
const UNROLLED_LIMIT: usize = 600;

/// The loops with a barrier whose counter doubles or halves: the stages of a tree, a sorting network or a transform.
/// They are short, and each trip has a stride of its own.
pub fn stage_loops(Function { defs, body }: &Function) -> Vec<Label> {
    let flows = body.body.flows();
    let scales = |&(param, next): &(Value, Value)| {
        use IntOp::*;
        matches!(defs[next].op, Op::Int(Shl | LShr | AShr | Mul | UDiv | SDiv))
            && defs[next].operands[0] == param
            && defs.as_constant(defs[next].operands[1]).is_some()
    };
    let counters: Vec<_> = flows.into_iter().filter(scales).map(|(param, _)| param).collect();
    let mut loops = Vec::new();
    body.body.walk(&mut |region| {
        if let Exit::Loop(block, _) = &region.exit
            && block.params.iter().any(|param| counters.contains(param))
            && block.body.all_values().into_iter().any(|value| defs[value].op == Op::Barrier)
        {
            loops.push(block.label);
        }
    });
    loops
}

/// The loops in which each work-item walks along a row of its own, and how many times to unroll each.
///
/// One trip of such a loop needs a gather. Unrolled to a cache line, it loads whole records and transposes them.
pub fn row_walking_loops(Function { defs, body }: &Function, width: u32, vector_bytes: u32) -> Vec<(Label, u32)> {
    let setting = Setting { gang: Gang::single(width), origin_zeros: Some([width.ilog2(), 0]), speculate: true };
    let shapes = Shapes::analyse(defs, body, setting);
    let mut loops = Vec::new();
    body.body.walk(&mut |region| {
        let Exit::Loop(block, _) = &region.exit else { return };
        let (values, mut is_simple, mut next) = (block.body.all_values(), !shapes.is_masked(block.label), &[][..]);
        block.body.walk(&mut |inner| match &inner.exit {
            Exit::Jump(label, arguments) if *label == block.label => next = arguments,
            exit => is_simple &= !matches!(exit, Exit::Loop(..)),
        });
        if !is_simple
            || values.iter().any(|&value| defs[value].op.has_effect() && !matches!(defs[value].op, Op::Store(_)))
        {
            return;
        }
        let steps = steps_per_trip(defs, block, next, &values);
        let counts = values.iter().filter_map(|&value| {
            let (access, size) = (defs[value].op.access()?, defs.accessed_type(value).bytes());
            let is_private = access.root.is_some_and(|root| matches!(defs[root], Root::Private { .. }));
            let is_apart = lane_step(defs, &shapes, value).is_none_or(|step| step.abs() > 4 * size)
                && !is_private
                && shapes.of(defs[value].operands[1]).guess(setting.gang).is_none_or(|step| step != size);
            let step = |operand: usize| steps.get(&defs[value].operands[operand]).copied().unwrap_or(Some(0));
            let step = step(0)?.checked_add(step(1)?)?.checked_abs().filter(|&step| is_apart && step >= size)?;
            Some((i64::from(vector_bytes).min(size * i64::from(width)) / step) as usize)
        });
        let count = counts.max().unwrap_or(0).min(UNROLLED_LIMIT / values.len().max(1));
        if count >= 2 {
            loops.push((block.label, 1 << count.ilog2()));
        }
    });
    loops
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
