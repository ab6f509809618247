//! Collects one barrier-free stretch: the values that it takes from earlier ones, and the ways out of it.

use super::storage::{Place, for_each_item};
use super::{Splitter, Statements};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// The most instructions worth repeating to avoid storing a value for each work-item.
const RECOMPUTE_LIMIT: u32 = 32;

/// The `exit` cell when every work-item was parked, and when some ran to the end.
const ALL_PARKED: i64 = 0;
const RAN_THROUGH: i64 = -1;

pub struct Stretch {
    /// A jump to it ends the stretch for one work-item.
    pub label: Label,
    /// Runs for parked work-items too.
    pub prelude: Statements,
    pub statements: Statements,
    /// Some work-items may be parked when the stretch starts.
    pub guarded: bool,
    /// All of them may be, or may be by its end.
    pub may_empty: bool,
    /// Memory may have changed, or work-items left, since the stretch started.
    disturbed: bool,
    /// The labels that the whole group may leave for.
    exits: Vec<Label>,
    imported: FxHashMap<Value, Value>,
}

impl Stretch {
    pub fn new(defs: &mut Definitions, guarded: bool) -> Self {
        Self {
            label: defs.label(),
            prelude: Vec::new(),
            statements: Vec::new(),
            guarded,
            may_empty: false,
            disturbed: false,
            exits: Vec::new(),
            imported: FxHashMap::default(),
        }
    }
}

impl Splitter<'_> {
    /// The place that keeps `value` after its own stretch.
    fn place_of(&mut self, value: Value) -> Place {
        if let Some(&place) = self.places.get(&value) {
            return place;
        }
        let place = self.new_place(value);
        self.places.insert(value, place);
        place
    }

    pub fn new_place(&mut self, value: Value) -> Place {
        let ty = self.defs[value].ty;
        if self.is_uniform(value) { Place::cell(self.defs, ty) } else { Place::slot(self.defs, ty, self.domain) }
    }

    pub fn is_at_group_level(&self, value: Value) -> bool {
        self.is_uniform(value) && self.owners.get(&value) != Some(&Some(self.stretch.label))
    }

    /// A uniform value that is not from the open stretch, as the group sees it.
    pub fn for_group(&mut self, value: Value, out: &mut Statements) -> Value {
        match self.hoisted.get(&value) {
            Some(&hoisted) => hoisted,
            None if self.owners.contains_key(&value) => self.place_of(value).load(self.defs, out),
            None => value,
        }
    }

    fn is_cheap(&self, value: Value, budget: &mut u32) -> bool {
        let Instruction { op, operands, .. } = &self.original[value];
        if op.is_leaf() || self.is_uniform(value) {
            return true;
        }
        *budget = budget.saturating_sub(1);
        let simple = matches!(op, Op::Int(_) | Op::Offset | Op::Compare(_) | Op::Cast(_) | Op::Select);
        *budget > 0 && simple && operands.iter().all(|&operand| self.is_cheap(operand, budget))
    }

    /// `value` as the open stretch sees it.
    fn import(&mut self, value: Value, out: &mut Statements) -> Value {
        if self.owners.get(&value).is_none_or(|&owner| owner == Some(self.stretch.label)) {
            return self.hoisted.get(&value).copied().unwrap_or(value);
        }
        if let Some(&known) = self.stretch.imported.get(&value) {
            return known;
        }
        let imported = if self.is_uniform(value) {
            self.for_group(value, out)
        } else if self.is_cheap(value, &mut { RECOMPUTE_LIMIT }) {
            let Instruction { op, ty, operands, .. } = self.original[value].clone();
            let operands: Vec<_> = operands.into_iter().map(|operand| self.import(operand, out)).collect();
            self.defs.push(&mut self.stretch.statements, op, ty, &operands)
        } else {
            self.place_of(value).load(self.defs, &mut self.stretch.statements)
        };
        self.stretch.imported.insert(value, imported);
        imported
    }

    fn import_operands(&mut self, value: Value, out: &mut Statements) {
        for position in 0..self.defs[value].operands.len() {
            self.defs[value].operands[position] = self.import(self.defs[value].operands[position], out);
        }
        self.stretch.disturbed |= self.defs[value].op.has_effect();
    }

    /// Adds an instruction to the stretch, or before it if the group can run it once.
    pub fn add_instruction(&mut self, value: Value, out: &mut Statements) {
        let Instruction { op, operands, .. } = self.defs[value].clone();
        let movable = op.is_pure() || matches!(op, Op::Load(access) if access.is_plain()) && !self.stretch.disturbed;
        if movable && self.is_uniform(value) && operands.iter().all(|&operand| self.is_at_group_level(operand)) {
            self.defs[value].operands = operands.into_iter().map(|operand| self.for_group(operand, out)).collect();
            out.push(Statement::Do(value));
        } else {
            self.import_operands(value, out);
            self.stretch.statements.push(Statement::Do(value));
            self.owners.insert(value, Some(self.stretch.label));
        }
    }

    pub fn add_block(&mut self, mut block: Block, out: &mut Statements) {
        self.adopt(&mut block.body, out);
        self.owners.extend(block.params.iter().map(|&param| (param, Some(self.stretch.label))));
        self.stretch.statements.push(Statement::Block(block));
    }

    /// Rewrites a region's operands and its jumps out of the stretch.
    pub fn adopt(&mut self, body: &mut Region, out: &mut Statements) {
        body.walk_mut(&mut |region| {
            for value in region.values().collect::<Vec<_>>() {
                self.import_operands(value, out);
            }
            match &mut region.exit {
                Exit::Jump(label, arguments) if self.targets.contains_key(self.aliases.get(label).unwrap_or(label)) => {
                    let target = *self.aliases.get(label).unwrap_or(label);
                    self.pass(target, &std::mem::take(arguments), &mut region.statements, out);
                    self.leave_for(target, &mut region.statements);
                    *label = self.stretch.label;
                }
                exit => exit.operands_mut().iter_mut().for_each(|operand| *operand = self.import(*operand, out)),
            }
        });
    }

    /// Stores the arguments of a group-level label, at the end of `statements` inside the stretch.
    pub fn pass(&mut self, target: Label, arguments: &[Value], statements: &mut Statements, out: &mut Statements) {
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.import(argument, out)).collect();
        for (place, argument) in self.targets[&target].places.iter().zip(arguments) {
            place.store(self.defs, statements, argument);
        }
    }

    fn leave_for(&mut self, target: Label, statements: &mut Statements) {
        self.stretch.disturbed = true;
        let number = self.targets[&target].number;
        if self.is_masked(target) {
            self.waiting.store(self.defs, statements, number);
            self.parked.insert(target);
            self.stretch.may_empty = true;
        } else {
            self.exit.store(self.defs, statements, number);
            if !self.stretch.exits.contains(&target) {
                self.stretch.exits.push(target);
            }
        }
    }

    /// Ends a stretch that work-items can run through. The group goes on only if some did.
    pub fn close(&mut self, out: &mut Statements) {
        let through = self.defs.label();
        if self.stretch.may_empty || !self.stretch.exits.is_empty() {
            self.exit.set(self.defs, &mut self.stretch.statements, RAN_THROUGH);
        }
        let exit = self.close_with(Exit::Jump(self.stretch.label, Vec::new()), Some(through), out);
        if !matches!(exit, Exit::Jump(..)) {
            let body = Region { statements: Vec::new(), exit };
            out.push(Statement::Block(Block { label: through, params: Vec::new(), body }));
        }
    }

    /// Ends the stretch with `exit`, and gives the group's own way on.
    pub fn close_with(&mut self, exit: Exit, through: Option<Label>, out: &mut Statements) -> Exit {
        let next = Stretch::new(self.defs, self.resumable || !self.parked.is_empty());
        let Stretch { label, mut prelude, statements, guarded, may_empty, exits, .. } =
            std::mem::replace(&mut self.stretch, next);
        let mut ways: Vec<_> = exits.iter().map(|&target| (self.targets[&target].number, target)).collect();
        ways.extend(through.map(|through| (self.defs.constant(Type::I32, RAN_THROUGH), through)));
        // A resumed work-item may be parked anywhere, so that form skips nothing.
        if may_empty && !(self.resumable && through.is_some()) || ways.is_empty() {
            let continuation = *self.continuations.last().expect("the kernel's own label encloses everything");
            ways.push((self.defs.constant(Type::I32, ALL_PARKED), continuation));
        }
        if ways.len() > 1 {
            self.exit.set(self.defs, out, ALL_PARKED);
        }
        if !statements.is_empty() || !matches!(exit, Exit::Jump(..)) {
            let mut body = Region { statements, exit };
            if guarded {
                self.uses_waiting = true;
                let zero = self.defs.constant(Type::I32, 0);
                let active = self.waiting.holds(self.defs, &mut prelude, zero);
                body = Region { statements: Vec::new(), exit: Exit::choose(active, body, Region::jump(label)) };
            }
            body.statements.splice(0..0, prelude);
            out.push(Statement::Items(Block { label, params: Vec::new(), body }));
        } else if !prelude.is_empty() {
            out.push(for_each_item(self.defs, prelude));
        }
        let (_, last) = ways.pop().expect("there is always a way on");
        ways.into_iter().fold(Exit::Jump(last, Vec::new()), |otherwise, (number, target)| {
            let taken = self.exit.holds(self.defs, out, number);
            Exit::choose(taken, Region::jump(target), Region { statements: Vec::new(), exit: otherwise })
        })
    }

    /// Opens the stretch with the return of the work-items that wait for `number`.
    pub fn wake(&mut self, number: Value, in_lock_step: bool) {
        let (defs, prelude) = (&mut *self.defs, &mut self.stretch.prelude);
        let mut due = self.waiting.holds(defs, prelude, number);
        if in_lock_step {
            // The lanes of a sub-group meet again because the ones furthest behind go first.
            let own = self.waiting.load(defs, prelude);
            let earliest = defs.push(prelude, Op::Fold(FoldOp::UMin, Span::Cluster(u32::MAX)), Type::I32, &[own]);
            let first = defs.push(prelude, Op::Compare(Predicate::Eq), Type::I1, &[earliest, number]);
            due = defs.push(prelude, Op::Int(IntOp::And), Type::I1, &[due, first]);
        }
        let mut clear = Vec::new();
        self.waiting.set(defs, &mut clear, 0);
        prelude.push(defs.only_if(due, clear));
        self.uses_waiting = true;
    }
}
