//! Finds the loops that are worth unrolling for the shapes that it reveals.

use crate::ir::*;
use crate::passes::narrow_factors;
use crate::schedule::is_far_apart;
use crate::shape::{Setting, Shapes};
use crate::trips::advancing_accesses;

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
/// A loop that sums narrow products is unrolled too, so that they pair up.
pub fn row_walking_loops(Function { defs, body }: &Function, width: u32, vector_bytes: u32) -> Vec<(Label, u32)> {
    let shapes = Shapes::analyse(defs, body, Setting::usual(width));
    let mut loops = Vec::new();
    body.body.walk(&mut |region| {
        let Exit::Loop(block, _) = &region.exit else { return };
        let values = block.body.all_values();
        let is_serial = |&value: &Value| defs[value].op.has_effect() && !matches!(defs[value].op, Op::Store(_));
        if shapes.is_masked(block.label) || values.iter().any(is_serial) {
            return;
        }
        let accesses = advancing_accesses(defs, block);
        let counts = accesses.iter().filter_map(|&(value, step)| {
            let step = step.checked_abs().filter(|&step| step >= defs.accessed_type(value).bytes())?;
            let bytes = i64::from(vector_bytes).min(defs.accessed_type(value).bytes() * i64::from(width));
            is_far_apart(defs, &shapes, value).then_some((bytes / step) as usize)
        });
        let has_odd_product = values.iter().filter(|&&value| narrow_factors(defs, value).is_some()).count() % 2 == 1;
        let for_pairs = if has_odd_product && !accesses.is_empty() { 2 } else { 0 };
        let count = counts.fold(for_pairs, usize::max).min(UNROLLED_LIMIT / values.len().max(1));
        if count >= 2 {
            loops.push((block.label, 1 << count.ilog2()));
        }
    });
    loops
}
