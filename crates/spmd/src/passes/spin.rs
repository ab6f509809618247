//! Finds the loops in which a work-item may be waiting for another.
//!
//! Such a loop polls one address: its course depends on an atomic or volatile read that is the same on every trip.
//! Taking tickets, probing a table and retrying a compare-exchange all finish without help, and do not count.

use crate::ir::*;
use rustc_hash::FxHashSet;

pub fn spinning_loops(Function { defs, body }: &Function) -> FxHashSet<Label> {
    let mut spinning = FxHashSet::default();
    if body.body.all_values().into_iter().any(|value| polls(defs, value)) {
        body.body.walk(&mut |region| {
            if let Exit::Loop(block, _) = &region.exit
                && spins(defs, block)
            {
                spinning.insert(block.label);
            }
        });
    }
    spinning
}

fn polls(defs: &Definitions, value: Value) -> bool {
    let Instruction { op, operands, .. } = &defs[value];
    match op {
        Op::Load(access) => !access.is_plain() && !access.root.is_some_and(|root| is_private(&defs[root])),
        Op::Atomic(AtomicOp::Combine(FoldOp::Add), _) => defs.as_constant(operands[2]) == Some(0),
        Op::Atomic(..) | Op::CompareExchange(_) => true,
        _ => false,
    }
}

fn is_private(root: &Root) -> bool {
    matches!(root, Root::Private { .. } | Root::Scratch { .. })
}

fn spins(defs: &Definitions, block: &Block) -> bool {
    let values = block.body.all_values();
    let mut flows = block.body.flows();
    let (mut choices, mut carried) = (Vec::new(), Vec::new());
    block.body.walk(&mut |region| match &region.exit {
        Exit::If(condition, ..) => choices.push((*condition, region)),
        Exit::Jump(label, arguments) if *label == block.label => carried = arguments.clone(),
        _ => {}
    });
    flows.extend(block.params.iter().copied().zip(carried));
    flows.extend(values.iter().flat_map(|&value| defs[value].operands.iter().map(move |&operand| (value, operand))));
    flows.sort_unstable();

    let reads =
        values.iter().copied().filter(|&value| defs[value].op.access().is_some_and(|access| !access.is_plain()));
    let changing = spread(&flows, block.params.iter().copied().chain(reads).collect());
    let retries = |&value: &Value| {
        matches!(defs[value].op, Op::CompareExchange(_)) && changing.contains(&defs[value].operands[2])
    };
    // A retry loop may read the address afresh on each trip; any other poll in it still counts.
    let retried: Vec<_> = values.iter().filter(|value| retries(value)).map(|&value| defs[value].op.access()).collect();
    let is_retried = |value: Value| {
        let place = |access: Option<&Access>| access.map(|access| (access.root, access.constant));
        retried.iter().any(|&access| place(access) == place(defs[value].op.access()))
    };
    let steady = |value: Value| defs[value].operands[..2].iter().all(|operand| !changing.contains(operand));
    let mut seen: FxHashSet<_> =
        values.iter().copied().filter(|&value| polls(defs, value) && steady(value) && !is_retried(value)).collect();

    // What was seen may also set a flag through a branch.
    let mut inner_labels = FxHashSet::default();
    block.body.walk(&mut |region| inner_labels.extend(region.blocks().map(|inner| inner.label)));
    while !seen.is_empty() {
        seen = spread(&flows, seen);
        let Some(position) = choices.iter().position(|(condition, _)| seen.contains(condition)) else { break };
        let mut targets = FxHashSet::default();
        choices.swap_remove(position).1.exit.regions().for_each(|arm| {
            arm.walk(&mut |region| targets.extend(region.exit.target()));
        });
        if !targets.is_subset(&inner_labels) {
            return true;
        }
        block.body.walk(&mut |region| {
            seen.extend(region.blocks().filter(|inner| targets.contains(&inner.label)).flat_map(|inner| &inner.params));
        });
    }
    false
}

/// `marked`, and every value that they flow to.
fn spread(flows: &[(Value, Value)], mut marked: FxHashSet<Value>) -> FxHashSet<Value> {
    loop {
        let before = marked.len();
        for (to, from) in flows {
            if marked.contains(from) {
                marked.insert(*to);
            }
        }
        if marked.len() == before {
            return marked;
        }
    }
}
