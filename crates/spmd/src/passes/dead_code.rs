//! Removes the instructions and parameters that nothing needs.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn remove_dead_code(function: &mut Function) {
    let live = live_values(function);
    let mut kept: FxHashMap<Label, Vec<bool>> = FxHashMap::default();
    let mut prune = |block: &mut Block| {
        let flags = block.params.iter().map(|param| live[param.index()]).collect();
        block.params.retain(|param| live[param.index()]);
        kept.insert(block.label, flags);
    };
    function.body.body.walk_mut(&mut |region| {
        region.statements.retain_mut(|statement| match statement {
            Statement::Do(value) => live[value.index()],
            Statement::Block(block) | Statement::Items(block) => {
                prune(block);
                true
            }
        });
        if let Exit::Loop(block, _) = &mut region.exit {
            prune(block);
        }
    });
    function.body.body.walk_mut(&mut |region| {
        let flags = region.exit.target().and_then(|label| kept.get(&label));
        if let (Some(flags), Exit::Jump(_, arguments) | Exit::Loop(_, arguments)) = (flags, &mut region.exit) {
            let mut flags = flags.iter();
            arguments.retain(|_| flags.next() == Some(&true));
        }
    });
}

fn live_values(Function { defs, body }: &Function) -> Vec<bool> {
    let mut arguments: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for (param, argument) in body.body.flows() {
        arguments.entry(param).or_default().push(argument);
    }
    let loaded = |value: Value| if let Op::Load(access) = defs[value].op { access.root } else { None };
    let loaded: FxHashSet<_> = body.body.all_values().into_iter().filter_map(loaded).collect();
    let is_needed = |&value: &Value| match &defs[value].op {
        Op::Store(Access { root: Some(root), .. }) if matches!(defs[*root], Root::Slot { .. }) => loaded.contains(root),
        op => op.has_effect() || *op == Op::Rare,
    };
    let mut pending = Vec::new();
    body.body.walk(&mut |region| {
        pending.extend(region.values().filter(is_needed));
        if let Exit::If(condition, ..) = region.exit {
            pending.push(condition);
        }
    });
    let mut live = vec![false; defs.value_count()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            pending.extend(defs[value].operands.iter().chain(arguments.get(&value).into_iter().flatten()));
        }
    }
    live
}
