//! Finds the shape of every value in a block, and the labels at which some lanes may wait for others.
//!
//! The analysis starts from the most regular shapes and weakens them until nothing changes.

use super::rules::Operands;
use super::*;
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Halving a loop counter loses one zero bit on each round; after this many rounds they all go at once.
const PATIENT_ROUNDS: u32 = 3;
/// A rare arm of more instructions than this is not worth a copy for each vector of a gang.
const LARGE_ARM: usize = 32;

/// What is known of the work-items that run a block together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    pub gang: Gang,
    /// The zero low bits of the first lane's column and row. `None` asks only what a whole group agrees on.
    pub origin_zeros: Option<[u32; 2]>,
    /// Assume the usual shapes, and record a [`Guard`] for each.
    pub speculate: bool,
}

impl Setting {
    pub const WHOLE_GROUP: Self = Self { gang: Gang::single(2), origin_zeros: None, speculate: false };
    pub const SCALAR: Self = Self { gang: Gang::SCALAR, origin_zeros: Some([0, 0]), speculate: false };

    /// One vector, away from the borders.
    pub fn usual(width: u32) -> Self {
        Self { gang: Gang::single(width), origin_zeros: Some([width.ilog2(), 0]), speculate: true }
    }
}

pub struct Shapes {
    pub setting: Setting,
    values: FxHashMap<Value, (Shape, Rule)>,
    masked: FxHashSet<Label>,
    blended: FxHashSet<Label>,
    pub guards: Vec<Guard>,
    /// The cold arms that the gang does not run, by address: if a lane takes one, the gang starts again on the general path.
    abandoned: FxHashSet<*const Region>,
}

impl Shapes {
    /// Values from outside the block are uniform. `Items` blocks inside it are passed over.
    pub fn analyse(defs: &Definitions, block: &Block, setting: Setting) -> Self {
        let shapes = Self {
            setting,
            values: FxHashMap::default(),
            masked: FxHashSet::default(),
            blended: FxHashSet::default(),
            guards: Vec::new(),
            abandoned: FxHashSet::default(),
        };
        let mut analysis = Analysis {
            defs,
            shapes,
            enclosing: Vec::new(),
            jumps: FxHashMap::default(),
            unhoistable: FxHashSet::default(),
            changed: true,
            round: 0,
            disturbed: false,
            is_alone: false,
        };
        block.body.walk(&mut |region| {
            if let Exit::Jump(label, _) = region.exit {
                *analysis.jumps.entry(label).or_default() += 1;
            }
        });
        while std::mem::take(&mut analysis.changed) {
            analysis.round += 1;
            analysis.shapes.guards.clear();
            analysis.shapes.abandoned.clear();
            analysis.disturbed = false;
            analysis.inside(block, false);
        }
        analysis.shapes
    }

    /// The shape of a value that the block defines or uses.
    pub fn of(&self, value: Value) -> &Shape {
        &self.values[&value].0
    }

    pub fn get(&self, value: Value) -> Option<&Shape> {
        self.values.get(&value).map(|(shape, _)| shape)
    }

    /// The label's parameters take their lanes from several jumps.
    pub fn is_blended(&self, label: Label) -> bool {
        self.blended.contains(&label)
    }

    pub fn is_abandoned(&self, arm: &Region) -> bool {
        self.abandoned.contains(&std::ptr::from_ref(arm))
    }

    pub fn may_retreat(&self) -> bool {
        !self.abandoned.is_empty()
    }

    pub fn rule(&self, value: Value) -> Rule {
        self.values[&value].1
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.values.get(&value).is_none_or(|(shape, _)| shape.is_uniform())
    }

    /// Lanes may reach this label at different times.
    pub fn is_masked(&self, label: Label) -> bool {
        self.masked.contains(&label)
    }
}

enum Construct<'a> {
    DivergentIf,
    Labelled { block: &'a Block, is_loop: bool },
}

struct Analysis<'a> {
    defs: &'a Definitions,
    shapes: Shapes,
    enclosing: Vec<Construct<'a>>,
    jumps: FxHashMap<Label, u32>,
    /// The values that cannot be computed before the gang starts.
    unhoistable: FxHashSet<Value>,
    changed: bool,
    round: u32,
    /// The gang may have changed memory by now, so it cannot start again.
    disturbed: bool,
    /// At most one lane of the gang is active.
    is_alone: bool,
}

impl<'a> Analysis<'a> {
    fn shape(&mut self, value: Value) -> Shape {
        let (defs, setting) = (self.defs, self.shapes.setting);
        self.shapes.values.entry(value).or_insert_with(|| (given_shape(defs, value, setting), Rule::Bases)).0.clone()
    }

    fn inside(&mut self, block: &'a Block, is_loop: bool) {
        self.unhoistable.extend(&block.params);
        self.enclosing.push(Construct::Labelled { block, is_loop });
        self.region(&block.body);
        self.enclosing.pop();
    }

    fn region(&mut self, region: &'a Region) {
        for statement in &region.statements {
            match statement {
                Statement::Do(value) => self.instruction(*value),
                Statement::Block(block) => self.inside(block, false),
                Statement::Items(_) => {}
            }
        }
        match &region.exit {
            Exit::Jump(label, arguments) => self.jump(*label, arguments),
            &Exit::If(test, ref then, ref otherwise) => {
                let (depth, condition) = (self.enclosing.len(), self.shape(test));
                let is_known = condition.offsets().is_some_and(Offsets::is_constant);
                if self.shapes.setting.speculate
                    && !self.disturbed
                    && !is_known
                    && let Some((cold, usual)) = [(&**then, otherwise), (&**otherwise, then)]
                        .into_iter()
                        .find(|(arm, _)| is_worth_abandoning(self.defs, arm))
                {
                    self.shapes.abandoned.insert(cold);
                    return self.region(usual);
                }
                if !condition.is_uniform() {
                    self.enclosing.push(Construct::DivergentIf);
                }
                let was_alone = self.is_alone;
                for (arm, outcome) in [(then, true), (otherwise, false)] {
                    self.is_alone = was_alone || self.singles_out(test, outcome);
                    self.region(arm);
                }
                self.is_alone = was_alone;
                self.enclosing.truncate(depth);
            }
            Exit::Loop(block, arguments) => {
                self.disturbed |= block.body.all_values().into_iter().any(|value| self.defs[value].op.has_effect());
                self.pass(&block.params, arguments, false);
                self.inside(block, true);
            }
        }
    }

    /// Whether `test` has this outcome in at most one lane, as `get_local_id(0) == 0` does.
    fn singles_out(&self, test: Value, outcome: bool) -> bool {
        let offsets = |value: Value| self.shapes.get(value)?.offsets();
        if let Some(known) = offsets(test).filter(|offsets| offsets.is_constant()) {
            return known.lanes.iter().filter(|&&lane| (lane != 0) == outcome).count() <= 1;
        }
        let Instruction { op, operands, .. } = &self.defs[test];
        let all_differ = |x: &Offsets| x.classes.is_shared() && x.lanes.is_sorted_by(|a, b| a < b);
        *op == Op::Compare(if outcome { Predicate::Eq } else { Predicate::Ne })
            && offsets(operands[0]).is_some_and(all_differ)
            && offsets(operands[1]).is_some_and(Offsets::is_uniform)
    }

    fn jump(&mut self, label: Label, arguments: &[Value]) {
        let (mut waiting, mut leaves_masked_loop) = (false, false);
        for construct in self.enclosing.iter().rev() {
            let &Construct::Labelled { block, is_loop } = construct else {
                waiting = true;
                continue;
            };
            if waiting {
                self.changed |= self.shapes.masked.insert(block.label);
            }
            waiting = self.shapes.is_masked(block.label);
            if block.label == label {
                let blended = waiting && !is_loop && (leaves_masked_loop || self.jumps[&label] > 1);
                self.shapes.blended.extend(blended.then_some(label));
                return self.pass(&block.params, arguments, blended);
            }
            leaves_masked_loop |= waiting && is_loop;
        }
        unreachable!("a jump's label encloses it");
    }

    fn pass(&mut self, params: &[Value], arguments: &[Value], blended: bool) {
        let gang = self.shapes.setting.gang;
        for (&param, &argument) in params.iter().zip(arguments) {
            let mut given = self.shape(argument);
            if blended {
                given = Shape::vectors(gang, Classes::by(gang.parts(), |part| part), given.guess(gang));
            }
            let old = self.shapes.values.get(&param).map(|(shape, _)| shape);
            let mut new = old.unwrap_or(&given).join(&given, self.defs[param].ty, gang);
            if old != Some(&new) {
                if let (Shape::Offsets(offsets), true) = (&mut new, self.round > PATIENT_ROUNDS) {
                    offsets.zeros = 0;
                }
                self.changed |= old.is_some();
                self.shapes.values.insert(param, (new, Rule::FirstLane));
            }
        }
    }

    fn instruction(&mut self, value: Value) {
        let (instruction, setting) = (&self.defs[value], self.shapes.setting);
        let shapes: smallvec::SmallVec<[Shape; 4]> =
            instruction.operands.iter().map(|&operand| self.shape(operand)).collect();
        let source = instruction.operands.first().map_or(Type::Void, |&operand| self.defs[operand].ty);
        let operands = Operands { gang: setting.gang, instruction, source, shapes: &shapes };
        let hoistable =
            instruction.op.is_pure() && !instruction.operands.iter().any(|operand| self.unhoistable.contains(operand));
        if !hoistable {
            self.unhoistable.insert(value);
        }
        self.disturbed |= instruction.op.has_effect();
        let whole_group = setting.origin_zeros.is_none();
        let varying = || (Shape::varying(setting.gang), Rule::FirstLane);
        let per_part =
            || (Shape::scalars(setting.gang, Classes::by(setting.gang.parts(), |part| part), 0), Rule::FirstLane);
        let result = match &instruction.op {
            Op::Load(access) if whole_group && !access.is_plain() => varying(),
            Op::Ballot | Op::Shuffle | Op::Fold(..) if whole_group => varying(),
            Op::Ballot => per_part(),
            Op::Shuffle if shapes[1].is_flat(setting.gang) => per_part(),
            Op::Fold(_, Span::Cluster(lanes)) if *lanes >= setting.gang.width => per_part(),
            Op::Atomic(..) | Op::CompareExchange(_) if self.is_alone && shapes.iter().all(Shape::is_uniform) => {
                (Shape::scalars(setting.gang, Classes::default(), 0), Rule::FirstLane)
            }
            Op::Atomic(AtomicOp::Combine(FoldOp::Add), _) if shapes[..2].iter().all(Shape::is_uniform) => (
                Shape::vectors(setting.gang, Shape::varying(setting.gang).classes(), shapes[2].as_constant()),
                Rule::FirstLane,
            ),
            Op::Atomic(..) | Op::CompareExchange(_) | Op::HostCall | Op::Clock | Op::Shuffle | Op::Fold(..) => {
                varying()
            }
            _ if instruction.ty == Type::Void => return,
            _ => {
                let exact = operands.exact();
                let is_regular = exact.as_ref().is_some_and(|(shape, _)| shape.classes().is_shared());
                match (setting.speculate && hoistable && !is_regular).then(|| operands.speculate()).flatten() {
                    Some((shape, rule, stepping)) => {
                        self.shapes.guards.push(Guard { value, stepping });
                        (shape, rule)
                    }
                    None => exact.unwrap_or_else(|| (operands.vector(), Rule::FirstLane)),
                }
            }
        };
        self.shapes.values.insert(value, result);
    }
}

fn is_worth_abandoning(defs: &Definitions, arm: &Region) -> bool {
    defs.is_rare(arm) && {
        let values = arm.all_values();
        values.len() > LARGE_ARM || values.iter().any(|&value| matches!(defs[value].op, Op::Call(_)))
    }
}

/// The shape of a leaf, or of a value from outside the block.
fn given_shape(defs: &Definitions, value: Value, Setting { gang, origin_zeros, .. }: Setting) -> Shape {
    let (ty, lanes, span) = (defs[value].ty, 0..gang.lanes() as i64, i64::from(gang.span()));
    let shared = Classes::default();
    Shape::Offsets(match (&defs[value].op, origin_zeros) {
        (Op::Const(bits), _) => Offsets::new(ty, shared, lanes.map(|_| *bits), NO_BASE),
        (Op::Item(_) | Op::Lane, None) => return Shape::varying(gang),
        (Op::Item(0), Some([zeros, _])) => Offsets::new(ty, shared, lanes.map(|lane| lane % span), zeros),
        (Op::Item(_), Some([_, zeros])) => Offsets::new(ty, shared, lanes.map(|lane| lane / span), zeros),
        (Op::Lane, _) => Offsets::new(ty, shared, lanes, NO_BASE),
        _ => return Shape::scalars(gang, shared, known_zeros(defs, value).min(ty.bits() - 1)),
    })
}
