//! Rewrites each integer that a loop steps as its first value plus a counter from zero.
//!
//! When the step is uniform the counter is too, so an index that crosses a barrier is recomputed, not stored for
//! each work-item, and keeps its shape.

use crate::ir::*;
use rustc_hash::FxHashMap;

pub fn count_from_zero(function: &mut Function, is_uniform: impl Fn(Value) -> bool) {
    let Function { defs, body } = function;
    let mut next_arguments = FxHashMap::default();
    body.body.walk(&mut |region| {
        if let Exit::Jump(label, arguments) = &region.exit {
            next_arguments.insert(*label, arguments.clone());
        }
    });
    let known = defs.value_count();
    // For each loop, the parameters that became counters: position, counter and step.
    let mut counters: FxHashMap<Label, Vec<(usize, Value, Value)>> = FxHashMap::default();
    body.body.walk_mut(&mut |region| match &mut region.exit {
        Exit::Loop(block, first) => {
            for (position, &next) in next_arguments.get(&block.label).into_iter().flatten().enumerate() {
                let param = block.params[position];
                let step = match (&defs[next].op, &defs[next].operands[..]) {
                    (Op::Int(IntOp::Add), &[a, b]) if a == param || b == param => Some(if a == param { b } else { a }),
                    _ => None,
                };
                if let Some(step) = step.filter(|&step| step.index() < known && is_uniform(step) && !is_uniform(param))
                {
                    let ty = defs[param].ty;
                    let counter = defs.param(ty);
                    let start = std::mem::replace(&mut first[position], defs.constant(ty, 0));
                    defs[param].op = Op::Int(IntOp::Add);
                    defs[param].operands = [start, counter][..].into();
                    block.params[position] = counter;
                    block.body.statements.insert(0, Statement::Do(param));
                    counters.entry(block.label).or_default().push((position, counter, step));
                }
            }
        }
        Exit::Jump(label, arguments) => {
            for &(position, counter, step) in counters.get(label).into_iter().flatten() {
                let ty = defs[counter].ty;
                arguments[position] = defs.push(&mut region.statements, Op::Int(IntOp::Add), ty, &[counter, step]);
            }
        }
        Exit::If(..) => {}
    });
}
