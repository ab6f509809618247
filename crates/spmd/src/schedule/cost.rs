//! Estimates the cycles and the code that one gang takes.

use super::{Scheduler, lane_step};
use crate::ir::*;
use crate::shape::{Shape, Shapes};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many trips a loop is taken to make.
const TRIPS: f64 = 16.0;
/// Vector instructions that a core starts in one cycle.
const ISSUE_WIDTH: f64 = 3.0;
/// How many instructions a core looks ahead, to overlap one gang with the next.
const WINDOW: f64 = 150.0;
/// LLVM takes this many times longer to select a shuffle than another instruction.
const SHUFFLE_WEIGHT: f64 = 3.0;
/// What starting a run of cache lines far from the last one costs, in instructions.
const LEAP_COST: f64 = 16.0;
/// The instructions that one takes when its operands and result are on the stack.
const SPILL_COST: f64 = 1.0;
/// The share of gangs that take a rare arm.
const RARE_SHARE: f64 = 0.02;

pub struct Cost {
    /// For one gang.
    pub cycles: f64,
    pub code: f64,
}

impl Scheduler<'_> {
    pub(super) fn cost(&self, block: &Block, shapes: &Shapes) -> Cost {
        let mut model = Model { scheduler: self, shapes, ready: FxHashMap::default(), code: 0.0 };
        let work = model.region(&block.body);
        let cycles = work.cycles(1.0) + 2.0 + shapes.guards.len() as f64 / 2.0;
        Cost { cycles, code: model.code }
    }
}

/// Straight-line work, apart from the loops in it.
#[derive(Default)]
struct Work {
    instructions: f64,
    /// The longest chain of dependent instructions, in cycles.
    chain: f64,
    in_loops: f64,
}

impl Work {
    /// `overlap` is 1 if the next round is independent of this one, and 0 if it waits for it.
    fn cycles(&self, overlap: f64) -> f64 {
        let in_flight = 1.0 + overlap * WINDOW / self.instructions.max(1.0);
        let (issuing, waiting) = (self.instructions / ISSUE_WIDTH, self.chain / in_flight);
        // A core hides one behind the other only as far as it looks ahead.
        let unhidden = 1.0 - (WINDOW / self.instructions).min(1.0);
        issuing.max(waiting) + unhidden * issuing.min(waiting) + self.in_loops
    }
}

struct Model<'a> {
    scheduler: &'a Scheduler<'a>,
    shapes: &'a Shapes,
    /// The cycle at which each value is ready, from the start of its loop's trip.
    ready: FxHashMap<Value, f64>,
    code: f64,
}

impl Model<'_> {
    /// The registers that hold a value.
    fn registers(&self, value: Value) -> f64 {
        let (gang, target) = (self.shapes.setting.gang, self.scheduler.options.target);
        match self.shapes.get(value) {
            Some(Shape::Vector { classes, .. }) => {
                let each = (gang.width * self.scheduler.defs[value].ty.bits()).div_ceil(8 * target.vector_bytes);
                f64::from(each) * classes.leaders(gang.parts()).count() as f64
            }
            _ => 0.0,
        }
    }

    /// The instructions that one operation takes, and its latency.
    fn instruction(&self, value: Value) -> (f64, f64) {
        let (defs, gang) = (self.scheduler.defs, self.shapes.setting.gang);
        let Instruction { op, operands, .. } = &defs[value];
        let copies = match op {
            Op::Store(_) => gang.parts() as f64,
            _ => self.shapes.get(value).map_or(0.0, |shape| shape.classes().leaders(gang.parts()).count() as f64),
        };
        let vectors = self.registers(value);
        match op {
            Op::Load(_) | Op::Store(_) => {
                let size = defs.accessed_type(value).bytes();
                let is_pattern = operands[..2].iter().all(|&operand| self.shapes.of(operand).offsets().is_some());
                let each = match lane_step(defs, self.shapes, value) {
                    Some(0) => 1.2,
                    Some(step) if step == size => {
                        let vector_bytes = self.scheduler.options.target.vector_bytes;
                        2.0 * f64::from((size as u32 * gang.width).div_ceil(vector_bytes))
                    }
                    _ if is_pattern => 6.0,
                    _ => 30.0,
                };
                let runs = (copies / f64::from(gang.columns)).max(1.0);
                let leaps = each > 1.2 && self.scheduler.leaps.contains_key(&value);
                (copies * each + if leaps { LEAP_COST * runs } else { 0.0 }, 6.0)
            }
            Op::Atomic(_, access) if !access.owned && lane_step(defs, self.shapes, value) == Some(0) => {
                (300.0 + 15.0 * copies, 0.0)
            }
            Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_) | Op::HostCall => (100.0 * copies, 0.0),
            _ if vectors == 0.0 => {
                let is_free =
                    self.shapes.get(value).and_then(Shape::offsets).is_none_or(|offsets| offsets.is_constant());
                // Scalars that all parts share are mostly addresses, which fold into their accesses.
                (
                    if is_free {
                        0.0
                    } else if copies > 1.0 {
                        0.5 * copies
                    } else {
                        0.2
                    },
                    0.0,
                )
            }
            Op::Fold(..) => (8.0 * vectors, 20.0),
            Op::Float(FloatOp::FDiv) | Op::Intrinsic("sqrt") => (12.0 * vectors, 14.0),
            Op::Int(op) if op.is_division() => (10.0 * vectors, 20.0),
            Op::Float(_) | Op::Intrinsic("fma") | Op::RsqrtEstimate | Op::PairedProducts | Op::Int(IntOp::Mul) => {
                (vectors, 4.0)
            }
            _ => (vectors, 2.0),
        }
    }

    /// The instructions that go to spilling, when more of a region's own values are live than there are registers.
    fn spills(&self, region: &Region) -> f64 {
        let (defs, values) = (self.scheduler.defs, region.values().collect::<Vec<_>>());
        let free = f64::from(self.scheduler.options.target.vector_registers) - 2.0;
        let own: FxHashSet<_> = values.iter().copied().collect();
        let (mut live, mut held, mut spills) = (FxHashSet::default(), 0.0, 0.0);
        for &value in values.iter().rev() {
            spills += SPILL_COST * self.registers(value) * (1.0 - free / f64::max(held, free));
            if live.remove(&value) {
                held -= self.registers(value);
            }
            let operands =
                defs[value].operands.iter().filter(|&operand| own.contains(operand) && live.insert(*operand));
            held += operands.map(|&operand| self.registers(operand)).sum::<f64>();
        }
        spills
    }

    fn region(&mut self, region: &Region) -> Work {
        let mut work = Work { instructions: self.spills(region), ..Work::default() };
        let add = |work: &mut Work, inner: Work, share: f64| {
            work.instructions += share * inner.instructions;
            work.in_loops += share * inner.in_loops;
            work.chain = work.chain.max(inner.chain);
        };
        for statement in &region.statements {
            match statement {
                Statement::Do(value) => {
                    let (instructions, latency) = self.instruction(*value);
                    let operands = self.scheduler.defs[*value].operands.iter();
                    let ready =
                        operands.filter_map(|operand| self.ready.get(operand)).fold(0.0, |a, &b| b.max(a)) + latency;
                    self.ready.insert(*value, ready);
                    let is_shuffled = self.scheduler.defs[*value].op.access().is_some()
                        && lane_step(self.scheduler.defs, self.shapes, *value)
                            .is_some_and(|step| step.abs() > self.scheduler.defs.accessed_type(*value).bytes());
                    let weight = if is_shuffled { SHUFFLE_WEIGHT } else { 1.0 };
                    self.code += weight * instructions.min(20.0 * self.shapes.setting.gang.parts() as f64);
                    add(&mut work, Work { instructions, chain: ready, in_loops: 0.0 }, 1.0);
                }
                Statement::Block(block) | Statement::Items(block) => {
                    let inner = self.region(&block.body);
                    self.ready.extend(block.params.iter().map(|&param| (param, inner.chain)));
                    add(&mut work, inner, 1.0);
                }
            }
        }
        let parts = self.shapes.setting.gang.parts() as f64;
        match &region.exit {
            Exit::Jump(..) => {}
            Exit::If(_, then, otherwise) if self.shapes.is_abandoned(then) || self.shapes.is_abandoned(otherwise) => {
                let usual = self.region(if self.shapes.is_abandoned(then) { otherwise } else { then });
                add(&mut work, usual, 1.0);
                work.instructions += parts;
            }
            Exit::If(condition, then, otherwise) => {
                let known = self.shapes.of(*condition).offsets().filter(|offsets| offsets.is_constant());
                // A wider gang is more likely to have a lane that takes each arm.
                let either = if self.shapes.is_uniform(*condition) { 0.5 } else { 0.8 + 0.02 * parts };
                let likely = match [then, otherwise].map(|arm| self.scheduler.defs.is_rare(arm)) {
                    [false, false] => [either; 2],
                    rare => rare.map(|is_rare| if is_rare { RARE_SHARE } else { 1.0 }),
                };
                let shares = known.map_or(likely, |offsets| {
                    let chunks = || offsets.lanes.chunks(self.shapes.setting.gang.width as usize);
                    [true, false].map(|arm| {
                        chunks().filter(|lanes| lanes.iter().any(|&lane| (lane != 0) == arm)).count() as f64 / parts
                    })
                });
                for (arm, share) in [then, otherwise].into_iter().zip(shares).filter(|&(_, share)| share > 0.0) {
                    let before = self.code;
                    let mut inner = self.region(arm);
                    if share == RARE_SHARE {
                        inner.chain = 0.0;
                    }
                    if known.is_some() {
                        self.code = before + (self.code - before) * share;
                    }
                    add(&mut work, inner, share);
                }
                work.instructions += if known.is_some() {
                    0.0
                } else if either == 0.5 {
                    1.0
                } else {
                    2.0 + parts
                };
            }
            Exit::Loop(block, _) => work.in_loops += TRIPS * self.trip(block),
        }
        work
    }

    fn trip(&mut self, block: &Block) -> f64 {
        let outer = std::mem::take(&mut self.ready);
        let mut work = self.region(&block.body);
        self.ready = outer;

        // What is carried round the loop, or comes from before it, stays in registers or is reloaded.
        let defs = self.scheduler.defs;
        let inside = block.body.all_values();
        let mut held: FxHashSet<_> = inside.iter().flat_map(|&value| defs[value].operands.iter().copied()).collect();
        for value in &inside {
            held.remove(value);
        }
        let carried: f64 = block.params.iter().map(|&param| self.registers(param)).sum();
        let invariant = held
            .into_iter()
            .filter(|value| !block.params.contains(value))
            .map(|value| self.registers(value))
            .sum::<f64>();
        let free = f64::from(self.scheduler.options.target.vector_registers) - 4.0;
        let masked = self.shapes.is_masked(block.label);
        let parts = self.shapes.setting.gang.parts() as f64;
        let needed = if masked { 1.5 * carried } else { carried + carried.min(8.0) };
        work.instructions +=
            3.0 * (needed - free).max(0.0) + 0.5 * (needed + invariant - free).clamp(0.0, invariant) + 1.0;
        if masked {
            // The gang runs until its slowest lane is done, and there are few mask registers.
            work.instructions += 4.0 * (parts - 4.0).max(0.0);
            return work.cycles(0.0) * (1.0 + 0.04 * parts);
        }
        let recurrence = if carried > 0.0 { 4.0 } else { 1.0 };
        work.cycles(0.3).max(recurrence)
    }
}
