//! Counts in the thread's own memory, and adds the totals to the buffer once a tile is done.
//!
//! This serves a buffer that a kernel touches only with relaxed integer additions whose results it ignores, as a
//! histogram does. Counters past the first [`TALLY_BYTES`] stay atomic.
//!
//! Requires: a prepared function of independent work-items for [`tally_privately`], which is then split for
//! [`publish_tallies`].

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const TALLY_BYTES: i64 = 32 << 10;

/// A buffer's counters, and the thread's own.
pub struct Tally {
    shared: Access,
    own: Access,
    ty: Type,
}

/// The additions to each buffer that can be tallied.
fn additions(Function { defs, body }: &Function) -> Vec<(RootId, Vec<Value>)> {
    let mut used = FxHashSet::default();
    body.body.walk(&mut |region| {
        used.extend(region.values().flat_map(|value| &defs[value].operands).chain(region.exit.operands()).copied());
    });
    let is_count = |value: Value| {
        let Op::Atomic(AtomicOp::Combine(FoldOp::Add), access) = defs[value].op else { return false };
        access.ordering == Some(Ordering::Relaxed) && !defs[value].ty.is_float() && !used.contains(&value)
    };
    // Any other atomic or fence might tell someone that the counts are ready.
    let orders = |&value: &Value| match &defs[value].op {
        Op::Fence(_) | Op::HostCall => true,
        op => op.access().is_some_and(|access| !access.is_plain() && !access.owned && !is_count(value)),
    };
    if body.body.all_values().iter().any(orders) {
        return Vec::new();
    }
    let mut buffers: Vec<_> = super::direct_accesses(&body.body, defs).into_iter().collect();
    buffers.retain(|(root, accesses)| {
        matches!(defs[*root], Root::Global { small: true, exclusive: true, .. })
            && accesses.iter().all(|&access| is_count(access) && defs[access].ty == defs[accesses[0]].ty)
    });
    buffers.sort_by_key(|(root, _)| root.index());
    buffers
}

pub fn tally_privately(function: &mut Function) -> Vec<Tally> {
    let buffers = additions(function);
    let Function { defs, body } = function;
    let (mut tallies, mut redirected) = (Vec::new(), FxHashMap::default());
    for (_, accesses) in buffers {
        let shared = Access { constant: 0, ..*defs[accesses[0]].op.access().expect("an access") };
        let own =
            Access { root: Some(defs.add_root(Root::Scratch { bytes: TALLY_BYTES as u64 })), owned: true, ..shared };
        tallies.push(Tally { shared, own, ty: defs[accesses[0]].ty });
        redirected.extend(accesses.into_iter().map(|access| (access, own)));
    }
    body.body.walk_mut(&mut |region| {
        for statement in std::mem::take(&mut region.statements) {
            let own = if let Statement::Do(value) = statement { redirected.remove_entry(&value) } else { None };
            let Some((value, own)) = own else {
                region.statements.push(statement);
                continue;
            };
            let (Instruction { op, ty, operands, .. }, out) = (defs[value].clone(), &mut region.statements);
            let offset =
                defs.push_with_constant(out, IntOp::Add, operands[1], op.access().expect("an access").constant.into());
            let limit = defs.constant(Type::I32, TALLY_BYTES);
            let is_near = defs.push(out, Op::Compare(Predicate::Ult), Type::I1, &[offset, limit]);
            let (label, base) = (defs.label(), base_of(defs, own));
            let counted = defs.define(addition(own), ty, &[base, offset, operands[2]]);
            let [near, far] = [Statement::Do(counted), statement].map(|only| Region::ending(vec![only], label));
            let body = Region { statements: Vec::new(), exit: Exit::choose(is_near, near, far) };
            out.push(Statement::Block(Block { label, params: Vec::new(), body }));
        }
    });
    tallies
}

pub fn publish_tallies(Function { defs, body }: &mut Function, tallies: &[Tally]) {
    for &Tally { shared, own, ty } in tallies {
        let plain = Access { ordering: None, volatile: false, ..own };
        let [own_base, shared_base, zero] = [base_of(defs, own), base_of(defs, shared), defs.constant(ty, 0)];
        let clear = each_counter(defs, ty, |defs, offset, out| {
            defs.push(out, Op::Store(plain), Type::Void, &[own_base, offset, zero]);
        });
        let publish = each_counter(defs, ty, |defs, offset, out| {
            let count = defs.push(out, Op::Load(plain), ty, &[own_base, offset]);
            let is_touched = defs.push(out, Op::Compare(Predicate::Ne), Type::I1, &[count, zero]);
            let add = defs.define(addition(shared), ty, &[shared_base, offset, count]);
            out.push(defs.only_if(is_touched, vec![Statement::Do(add)]));
        });
        body.body.statements.insert(0, clear);
        body.body.statements.push(publish);
    }
}

fn addition(access: Access) -> Op {
    Op::Atomic(AtomicOp::Combine(FoldOp::Add), access)
}

fn base_of(defs: &mut Definitions, access: Access) -> Value {
    defs.root_address(access.root.expect("a tally has a root"))
}

fn each_counter(
    defs: &mut Definitions,
    ty: Type,
    body: impl FnOnce(&mut Definitions, Value, &mut Vec<Statement>),
) -> Statement {
    let (again, done, offset, mut statements) = (defs.label(), defs.label(), defs.param(Type::I32), Vec::new());
    body(defs, offset, &mut statements);
    let next = defs.push_with_constant(&mut statements, IntOp::Add, offset, ty.bytes());
    let [first, end] = [0, TALLY_BYTES].map(|bound| defs.constant(Type::I32, bound));
    let more = defs.push(&mut statements, Op::Compare(Predicate::Ult), Type::I1, &[next, end]);
    let repeat = Region { statements: Vec::new(), exit: Exit::Jump(again, vec![next]) };
    let trip = Region { statements, exit: Exit::choose(more, repeat, Region::jump(done)) };
    let exit = Exit::Loop(Box::new(Block { label: again, params: vec![offset], body: trip }), vec![first]);
    Statement::Block(Block { label: done, params: Vec::new(), body: Region { statements: Vec::new(), exit } })
}
