//! Cuts a work-item's program into barrier-free stretches, each run for the whole group in turn.
//!
//! A block or loop that holds a barrier runs at group level. If work-items can disagree about reaching its label,
//! each one that gets there early is *parked*: a slot names the label, and stretches pass over it until the group
//! arrives. So an early return simply parks a work-item at the kernel's end.
//!
//! A kernel with a spinning loop takes the *resumable* form. Every such loop parks its work-items after each trip,
//! and the group runs the whole kernel over and over, so those that left a loop advance while others wait in it.
//!
//! Requires: private arrays are placed.
//! Ensures: no barrier is left, every value outside an `Items` block is uniform, and no value leaves one.

mod coalesce;
mod resumable;
mod storage;
mod stretch;

use super::Domain;
use super::induction::count_from_zero;
use crate::ir::*;
use crate::shape::{Setting, Shapes};
use rustc_hash::{FxHashMap, FxHashSet};
use storage::{Place, for_each_item};
use stretch::Stretch;

type Statements = Vec<Statement>;

/// `domain` is `None` for a kernel without barriers or `spinning` loops, which becomes one stretch.
pub fn split_at_barriers(function: &mut Function, domain: Option<Domain>, spinning: &FxHashSet<Label>) {
    let Some(domain) = domain else {
        let label = function.defs.label();
        let whole = Block { label, params: Vec::new(), body: Region::jump(label) };
        let stretch = std::mem::replace(&mut function.body, whole);
        return function.body.body.statements.push(Statement::Items(stretch));
    };
    let shapes = Shapes::analyse(&function.defs, &function.body, Setting::WHOLE_GROUP);
    count_from_zero(function, |value| shapes.is_uniform(value));

    let has_sub_groups = function.any_op(Op::is_sub_group);
    let Function { defs, body } = function;
    let mut splitter = Splitter {
        shapes: Shapes::analyse(defs, body, Setting::WHOLE_GROUP),
        original: defs.clone(),
        domain,
        spinning,
        resumable: !spinning.is_empty(),
        lock_step: has_sub_groups && !spinning.is_empty(),
        stretch: Stretch::new(defs, !spinning.is_empty()),
        waiting: Place::slot(defs, Type::I32, domain),
        exit: Place::cell(defs, Type::I32),
        defs,
        uses_waiting: false,
        numbered: 0,
        end: body.label,
        aliases: FxHashMap::default(),
        added_labels: FxHashSet::default(),
        targets: FxHashMap::default(),
        continuations: Vec::new(),
        parked: FxHashSet::default(),
        owners: FxHashMap::default(),
        hoisted: FxHashMap::default(),
        places: FxHashMap::default(),
    };
    let region = std::mem::replace(&mut body.body, Region::jump(body.label));
    splitter.kernel(region, body);
    coalesce::coalesce_slots(function);
}

/// A label at group level.
struct Target {
    /// The constant that stands for it in `waiting` and `exit`.
    number: Value,
    /// Where its arguments go.
    places: Vec<Place>,
}

struct Splitter<'a> {
    defs: &'a mut Definitions,
    /// The instructions before their operands were redirected.
    original: Definitions,
    shapes: Shapes,
    domain: Domain,
    spinning: &'a FxHashSet<Label>,
    resumable: bool,
    lock_step: bool,

    stretch: Stretch,
    /// The label that each work-item is parked at, or 0.
    waiting: Place,
    uses_waiting: bool,
    /// How the last stretch ended.
    exit: Place,
    numbered: i64,

    end: Label,
    /// Labels that only lead to the end.
    aliases: FxHashMap<Label, Label>,
    added_labels: FxHashSet<Label>,
    targets: FxHashMap<Label, Target>,
    /// Where the group goes when all its work-items are parked.
    continuations: Vec<Label>,
    /// The labels at which work-items may be parked now.
    parked: FxHashSet<Label>,

    /// The stretch that defines each value at its top level. Varying group-level parameters have none.
    owners: FxHashMap<Value, Option<Label>>,
    /// What stands for each uniform group-level parameter.
    hoisted: FxHashMap<Value, Value>,
    places: FxHashMap<Value, Place>,
}

impl Splitter<'_> {
    fn is_uniform(&self, value: Value) -> bool {
        match self.defs[value].op {
            Op::Item(_) | Op::Lane => false,
            ref op => op.is_leaf() || !self.resumable && self.shapes.is_uniform(value),
        }
    }

    fn is_masked(&self, label: Label) -> bool {
        self.resumable || self.shapes.is_masked(label) || self.added_labels.contains(&label)
    }

    fn synchronises(&self, body: &Region) -> bool {
        body.statements.iter().any(|statement| match statement {
            Statement::Do(value) => self.defs[*value].op == Op::Barrier,
            Statement::Block(block) | Statement::Items(block) => self.synchronises(&block.body),
        }) || matches!(&body.exit, Exit::Loop(block, _) if self.spinning.contains(&block.label))
            || body.exit.regions().any(|region| self.synchronises(region))
    }

    fn kernel(&mut self, region: Region, kernel: &mut Block) {
        self.declare(self.end, &[]);
        self.defs[self.targets[&self.end].number].op = Op::Const(resumable::FINISHED);
        self.continuations.push(self.end);
        kernel.body = self.region(region, Vec::new());
        if self.resumable {
            self.run_until_finished(kernel);
        }
        if self.uses_waiting {
            let mut clear = Vec::new();
            self.waiting.set(self.defs, &mut clear, 0);
            kernel.body.statements.insert(0, for_each_item(self.defs, clear));
        }
        self.store_exported(&mut kernel.body);
    }

    /// Stores each value that a later stretch turned out to need, right after its definition.
    fn store_exported(&mut self, body: &mut Region) {
        body.walk_mut(&mut |region| {
            for statement in std::mem::take(&mut region.statements) {
                let defined = match &statement {
                    Statement::Do(value) => vec![*value],
                    Statement::Block(block) | Statement::Items(block) => block.params.clone(),
                };
                region.statements.push(statement);
                for value in defined {
                    if let Some(place) = self.places.get(&value) {
                        place.store(self.defs, &mut region.statements, value);
                    }
                }
            }
        });
    }

    fn declare(&mut self, label: Label, params: &[Value]) {
        let places = params.iter().map(|&param| self.new_place(param)).collect();
        self.targets.insert(label, Target { number: self.defs.constant(Type::I32, 0), places });
    }

    /// The group reaches `label`. Labels are numbered in this order, which lock-step wake-up relies on.
    fn arrive(&mut self, label: Label, params: &[Value], out: &mut Statements) {
        let Target { number, places } = &self.targets[&label];
        self.numbered += 1;
        self.defs[*number].op = Op::Const(self.numbered);
        for (&param, place) in params.iter().zip(places.clone()) {
            if self.is_uniform(param) {
                self.hoisted.insert(param, place.load(self.defs, out));
            } else {
                self.owners.insert(param, None);
                self.places.insert(param, place);
            }
        }
    }

    /// Lets the work-items parked at `label` go on. If there may be none, the group does not.
    fn resume(&mut self, label: Label, out: &mut Statements) {
        self.parked.remove(&label);
        self.wake(self.targets[&label].number, self.lock_step);
        self.stretch.guarded = self.resumable || !self.parked.is_empty();
        if self.stretch.guarded && !self.resumable {
            self.stretch.may_empty = true;
            self.close(out);
        }
    }

    /// Appends `region` to the open stretch and to `out`, the group-level statements so far.
    fn region(&mut self, Region { statements, exit }: Region, mut out: Statements) -> Region {
        let returns = matches!(&exit, Exit::Jump(label, _) if self.aliases.contains_key(label) || *label == self.end);
        let mut statements = statements.into_iter().peekable();
        while let Some(statement) = statements.next() {
            match statement {
                Statement::Do(value) if self.defs[value].op == Op::Barrier => self.barrier(&mut out),
                Statement::Do(value) => self.add_instruction(value, &mut out),
                Statement::Block(block) | Statement::Items(block) => {
                    if !self.synchronises(&block.body) {
                        self.add_block(block, &mut out);
                    } else if returns && statements.peek().is_none() && block.params.is_empty() {
                        if self.is_masked(block.label) {
                            self.added_labels.insert(self.end);
                        }
                        self.aliases.insert(block.label, self.end);
                        return self.region(block.body, out);
                    } else {
                        self.block(block, &mut out);
                    }
                }
            }
        }
        self.exit(exit, out)
    }

    fn barrier(&mut self, out: &mut Statements) {
        if self.resumable { self.resumable_barrier(out) } else { self.close(out) }
    }

    fn block(&mut self, Block { label, params, body }: Block, out: &mut Statements) {
        self.close(out);
        self.declare(label, &params);
        let (masked, depth) = (self.is_masked(label), self.continuations.len());
        self.continuations.extend(masked.then_some(label));
        let body = self.region(body, Vec::new());
        self.continuations.truncate(depth);
        out.push(Statement::Block(Block { label, params: Vec::new(), body }));
        if masked {
            self.resume(label, out);
        }
        self.arrive(label, &params, out);
    }

    /// Whether the group can take this jump without visiting its work-items.
    fn is_group_jump(&self, exit: &Exit) -> bool {
        let Exit::Jump(label, arguments) = exit else { return false };
        let label = self.aliases.get(label).unwrap_or(label);
        !self.is_masked(*label) && self.targets[label].places.iter().all(Place::is_cell) && {
            arguments.iter().all(|&argument| self.is_uniform(argument))
        }
    }

    fn exit(&mut self, exit: Exit, mut out: Statements) -> Region {
        // Each arm then copies its own arguments, which lets their slots be merged.
        let is_bare_jump = |arm: &Region| {
            let is_unmasked = |label: &Label| !self.is_masked(*self.aliases.get(label).unwrap_or(label));
            arm.statements.is_empty() && matches!(&arm.exit, Exit::Jump(label, _) if is_unmasked(label))
        };
        let mut tail = Region { statements: Vec::new(), exit };
        let at_group_level = self.synchronises(&tail)
            || self.is_group_jump(&tail.exit)
            || matches!(&tail.exit, Exit::If(_, then, otherwise) if is_bare_jump(then) && is_bare_jump(otherwise));
        if !at_group_level {
            self.adopt(&mut tail, &mut out);
            self.stretch.statements.append(&mut tail.statements);
            let exit = self.close_with(tail.exit, None, &mut out);
            return Region { statements: out, exit };
        }
        let exit = match tail.exit {
            Exit::Jump(label, arguments) => {
                self.close(&mut out);
                let label = *self.aliases.get(&label).unwrap_or(&label);
                let arguments: Vec<_> = arguments.into_iter().map(|value| self.for_group(value, &mut out)).collect();
                for (place, argument) in self.targets[&label].places.iter().zip(arguments) {
                    place.store(self.defs, &mut out, argument);
                }
                Exit::Jump(label, Vec::new())
            }
            Exit::If(condition, then, otherwise) if self.is_uniform(condition) && !self.resumable => {
                self.close(&mut out);
                let condition = self.for_group(condition, &mut out);
                // The group takes one arm, so those parked in the first are not parked in the second.
                let (parked, guarded) = (self.parked.clone(), self.stretch.guarded);
                let then = self.region(*then, Vec::new());
                let parked = std::mem::replace(&mut self.parked, parked);
                self.stretch.guarded = guarded;
                let otherwise = self.region(*otherwise, Vec::new());
                self.parked.extend(parked);
                self.stretch.guarded |= !self.parked.is_empty();
                Exit::choose(condition, then, otherwise)
            }
            Exit::If(condition, then, otherwise) => {
                let sequence = self.in_sequence(condition, *then, *otherwise);
                return self.region(sequence, out);
            }
            Exit::Loop(block, arguments) => self.group_loop(*block, &arguments, &mut out),
        };
        Region { statements: out, exit }
    }

    /// A divergent choice as its two arms, one after the other.
    fn in_sequence(&mut self, condition: Value, then: Region, otherwise: Region) -> Region {
        let label = self.defs.label();
        self.added_labels.insert(label);
        let choice =
            |then, otherwise| Region { statements: Vec::new(), exit: Exit::choose(condition, then, otherwise) };
        let (body, mut last) = if !self.synchronises(&then) {
            (choice(then, Region::jump(label)), otherwise)
        } else if !self.synchronises(&otherwise) {
            (choice(Region::jump(label), otherwise), then)
        } else {
            (self.in_sequence(condition, then, Region::jump(label)), otherwise)
        };
        last.statements.insert(0, Statement::Block(Block { label, params: Vec::new(), body }));
        last
    }

    fn group_loop(&mut self, Block { label, params, body }: Block, arguments: &[Value], out: &mut Statements) -> Exit {
        self.declare(label, &params);
        let mut stores = Vec::new();
        self.pass(label, arguments, &mut stores, out);
        self.stretch.statements.append(&mut stores);
        if self.resumable {
            return self.resumable_loop(Block { label, params, body }, out);
        }
        self.close(out);
        let mut trip = Vec::new();
        self.arrive(label, &params, &mut trip);
        let body = if self.is_masked(label) {
            // Work-items that left on an earlier trip are parked further out.
            let trip_end = self.defs.label();
            self.parked.insert(trip_end);
            self.stretch.guarded = true;
            self.continuations.push(trip_end);
            let body = self.region(body, Vec::new());
            self.continuations.pop();
            trip.push(Statement::Block(Block { label: trip_end, params: Vec::new(), body }));
            self.resume(label, &mut trip);
            self.parked.remove(&trip_end);
            Region::ending(trip, label)
        } else {
            self.region(body, trip)
        };
        Exit::Loop(Box::new(Block { label, params: Vec::new(), body }), Vec::new())
    }
}
