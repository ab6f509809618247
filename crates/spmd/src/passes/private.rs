//! Gives each work-item its own copy of every private array.
//!
//! An array whose address goes nowhere but to accesses is interleaved by lane, so that one index across a gang is
//! one vector. Any other array is kept whole for each work-item.
//!
//! Requires: addresses are narrowed and dead code is gone.
//! Ensures: no `Private` root is left.

use super::{Domain, direct_accesses};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// For a work-item that is alone in its group: local arrays become private, and barriers go.
pub fn dissolve_group(Function { defs, body }: &mut Function) {
    let locals =
        defs.roots().filter_map(|(id, root)| if let Root::Local { bytes } = *root { Some((id, bytes)) } else { None });
    for (id, bytes) in locals.collect::<Vec<_>>() {
        defs[id] = Root::Private { bytes, align: bytes.next_power_of_two().min(128) };
    }
    body.body.walk_mut(&mut |region| {
        region
            .statements
            .retain(|statement| !matches!(statement, &Statement::Do(value) if defs[value].op == Op::Barrier));
    });
}

/// Makes room for `copies` work-items: all of `group`'s when they must last across barriers, else those of one gang.
pub fn place_private(function: &mut Function, group: Option<&Domain>, copies: u64, width: u32) {
    let Function { defs, body } = function;
    let arrays: FxHashMap<RootId, u64> = defs
        .roots()
        .filter_map(|(id, root)| match root {
            Root::Private { bytes, align } => Some((id, bytes.next_multiple_of(*align.max(&8)))),
            _ => None,
        })
        .collect();
    if arrays.is_empty() {
        return;
    }
    let lanes = u64::from(width);
    // The bytes that stay together are those of the widest access.
    let widest = |accesses: Vec<Value>| {
        accesses.into_iter().fold(1, |most, access| defs.accessed_type(access).bytes().max(most))
    };
    let granules: FxHashMap<_, _> =
        direct_accesses(&body.body, defs).into_iter().map(|(root, accesses)| (root, widest(accesses))).collect();
    let mut prologue = Vec::new();
    let item = match group {
        Some(domain) => domain.item_index(defs, &mut prologue),
        None => defs.define(Op::Lane, Type::I32, &[]),
    };

    // Where this work-item's part of each array starts.
    let mut starts = FxHashMap::default();
    let mut ids: Vec<_> = arrays.keys().copied().collect();
    ids.sort_by_key(|id| id.index());
    for id in ids {
        let bytes = arrays[&id];
        defs[id] = Root::Scratch { bytes: bytes * copies.next_multiple_of(lanes) };
        let offset = match granules.get(&id) {
            Some(&granule) => {
                let first = defs.push_with_constant(&mut prologue, IntOp::And, item, -(lanes as i64));
                let run = defs.push_with_constant(&mut prologue, IntOp::Mul, first, bytes as i64 - granule);
                let within = defs.push_with_constant(&mut prologue, IntOp::Mul, item, granule);
                defs.push(&mut prologue, Op::Int(IntOp::Add), Type::I32, &[run, within])
            }
            None => defs.push_with_constant(&mut prologue, IntOp::Mul, item, bytes as i64),
        };
        let (root, wide) =
            (defs.root_address(id), defs.push(&mut prologue, Op::Cast(Cast::ZExt), Type::I64, &[offset]));
        starts.insert(id, (offset, defs.push(&mut prologue, Op::Offset, Type::I64, &[root, wide])));
    }

    let own = |defs: &Definitions, value: Value| match defs[value].op {
        Op::Root(root) => starts.get(&root).map(|&start| (root, start)),
        _ => None,
    };
    body.body.walk_mut(&mut |region| {
        let mut out = Vec::new();
        for statement in std::mem::take(&mut region.statements) {
            if let Statement::Do(value) = statement {
                for (position, operand) in defs[value].operands.clone().into_iter().enumerate() {
                    match own(defs, operand) {
                        Some((root, (start, _))) if position == 0 && defs[value].op.access().is_some() => {
                            let layout = granules.get(&root).map(|&granule| (granule, lanes as i64));
                            move_access(defs, &mut out, value, start, layout);
                        }
                        Some((_, (_, address))) => defs[value].operands[position] = address,
                        None => {}
                    }
                }
            }
            out.push(statement);
        }
        region.statements = out;
        for operand in region.exit.operands_mut() {
            *operand = own(defs, *operand).map_or(*operand, |(_, (_, address))| address);
        }
    });
    body.body.statements.splice(0..0, prologue);
}

/// Points an access at the work-item's own copy. `interleaving` holds the granule and the number of lanes.
fn move_access(
    defs: &mut Definitions,
    out: &mut Vec<Statement>,
    value: Value,
    start: Value,
    interleaving: Option<(i64, i64)>,
) {
    let mut offset = defs[value].operands[1];
    if let Some((granule, lanes)) = interleaving {
        let constant = std::mem::take(&mut defs[value].op.access_mut().expect("an access").constant);
        let whole = defs.push_with_constant(out, IntOp::Add, offset, constant.into());
        offset = if defs.accessed_type(value).bytes() == granule {
            defs.push_with_constant(out, IntOp::Mul, whole, lanes)
        } else {
            let granules = defs.push_with_constant(out, IntOp::And, whole, -granule);
            let gaps = defs.push_with_constant(out, IntOp::Mul, granules, lanes - 1);
            defs.push(out, Op::Int(IntOp::Add), Type::I32, &[whole, gaps])
        };
    }
    defs[value].operands[1] = defs.push(out, Op::Int(IntOp::Add), Type::I32, &[offset, start]);
}
