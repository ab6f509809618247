//! Merges slots that are copied into each other, such as a loop's accumulator before and after a trip.
//!
//! One work-item's slots behave like variables, so this is register coalescing (Chaitin, 1982).

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

type Slots = FxHashSet<RootId>;

/// The slot that an access touches, if it has a value for each work-item.
fn slot(defs: &Definitions, access: Value) -> Option<RootId> {
    let root = defs[access].op.access()?.root?;
    let is_per_item = defs.as_constant(defs[access].operands[1]).is_none();
    (is_per_item && matches!(defs[root], Root::Slot { .. })).then_some(root)
}

/// The stores that copy a slot which their stretch does not change, each with its source.
fn copies(Function { defs, body }: &Function) -> FxHashMap<Value, RootId> {
    let mut copies = FxHashMap::default();
    body.body.walk(&mut |region| {
        for statement in &region.statements {
            let Statement::Items(stretch) = statement else { continue };
            let mut stores = stretch.body.all_values();
            stores.retain(|&value| matches!(defs[value].op, Op::Store(_)) && slot(defs, value).is_some());
            let written: Slots = stores.iter().filter_map(|&store| slot(defs, store)).collect();
            for store in stores {
                let source = slot(defs, defs[store].operands[2]).filter(|source| !written.contains(source));
                copies.extend(source.map(|source| (store, source)));
            }
        }
    });
    copies
}

pub fn coalesce_slots(function: &mut Function) {
    let copies = copies(function);
    let Function { defs, body } = function;
    let mut pairs: Vec<_> = copies.iter().map(|(&store, &source)| (store, source)).collect();
    pairs.sort_by_key(|&(store, _)| std::cmp::Reverse(store));
    let pairs: Vec<_> = pairs.into_iter().filter_map(|(store, source)| Some([slot(defs, store)?, source])).collect();
    let mut liveness = Liveness {
        defs,
        copies: &copies,
        tracked: pairs.iter().flatten().copied().collect(),
        at_label: FxHashMap::default(),
        conflicts: FxHashSet::default(),
    };
    if pairs.is_empty() {
        return;
    }
    liveness.region(&body.body);

    let conflicts = liveness.conflicts;
    let mut members: FxHashMap<_, _> = liveness.tracked.iter().map(|&slot| (slot, vec![slot])).collect();
    let mut leaders: FxHashMap<_, _> = liveness.tracked.iter().map(|&slot| (slot, slot)).collect();
    for pair in pairs {
        let [kept, merged] = pair.map(|slot| leaders[&slot]);
        let clashes = |&a: &RootId| members[&merged].iter().any(|&b| conflicts.contains(&[a, b]));
        if kept != merged && !members[&kept].iter().any(clashes) {
            let moved = members.remove(&merged).expect("a leader has members");
            leaders.extend(moved.iter().map(|&slot| (slot, kept)));
            members.entry(kept).or_default().extend(moved);
            defs[merged] = Root::Slot { bytes: 0 };
        }
    }
    body.body.walk_mut(&mut |region| {
        region.statements.retain(|statement| {
            let &Statement::Do(value) = statement else { return true };
            let Some(&leader) = slot(defs, value).and_then(|own| leaders.get(&own)) else { return true };
            defs[value].operands[0] = defs.root_address(leader);
            defs[value].op.access_mut().expect("an access").root = Some(leader);
            copies.get(&value).is_none_or(|source| leaders[source] != leader)
        });
    });
}

struct Liveness<'a> {
    defs: &'a Definitions,
    copies: &'a FxHashMap<Value, RootId>,
    tracked: Slots,
    at_label: FxHashMap<Label, Slots>,
    /// Both orders of each pair in which one is written while the other holds something else.
    conflicts: FxHashSet<[RootId; 2]>,
}

impl Liveness<'_> {
    /// The slots that are live at the start of `region`.
    fn region(&mut self, region: &Region) -> Slots {
        let mut live = match &region.exit {
            Exit::Jump(label, _) => self.at_label.get(label).cloned().unwrap_or_default(),
            Exit::If(_, then, otherwise) => &self.region(then) | &self.region(otherwise),
            Exit::Loop(block, _) => loop {
                let live = self.region(&block.body);
                if self.at_label.insert(block.label, live.clone()).unwrap_or_default() == live {
                    break live;
                }
            },
        };
        for statement in region.statements.iter().rev() {
            match statement {
                Statement::Do(value) => self.access(*value, &mut live),
                Statement::Block(block) | Statement::Items(block) => {
                    self.at_label.insert(block.label, live);
                    live = self.region(&block.body);
                }
            }
        }
        live
    }

    fn access(&mut self, value: Value, live: &mut Slots) {
        let Some(own) = slot(self.defs, value).filter(|own| self.tracked.contains(own)) else { return };
        if !matches!(self.defs[value].op, Op::Store(_)) {
            live.insert(own);
            return;
        }
        live.remove(&own);
        // A copy that is merged away reads its source here, not where the load stands.
        let source = self.copies.get(&value);
        for &other in live.iter().filter(|&other| Some(other) != source) {
            self.conflicts.extend([[own, other], [other, own]]);
        }
        live.extend(source);
    }
}
