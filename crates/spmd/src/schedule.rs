//! Chooses the gang that runs each stretch.

use crate::Options;
use crate::ir::*;
use crate::shape::{Gang, MAX_PARTS, NO_BASE, Setting, Shape, Shapes, stride};

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// One vector at a time, and nothing assumed.
    Plain,
    /// The gang that the cost model likes best, of at most this many vectors.
    Modelled { most_parts: u32 },
}

/// The vector instructions that all main gangs of a kernel may come to. Compile time grows with it.
const CODE_BUDGET: f64 = 6000.0;
/// How many trips a loop is taken to make.
const TRIPS: f64 = 16.0;
/// Vector instructions that a core starts in one cycle.
const ISSUE_WIDTH: f64 = 3.0;
/// How many instructions a core looks ahead, to overlap one gang with the next.
const WINDOW: f64 = 150.0;
/// A larger gang must be this much faster to be worth its code.
const WORTHWHILE: f64 = 0.96;

pub struct Plan {
    pub main: Option<Shapes>,
    pub general: Option<Shapes>,
}

pub struct Scheduler<'a> {
    pub options: &'a Options,
    defs: &'a Definitions,
    /// The instructions in all stretches.
    size: usize,
}

/// The bytes from one lane's address to the next, if that is constant.
pub fn lane_step(defs: &Definitions, shapes: &Shapes, access: Value) -> Option<i64> {
    let step =
        |operand: usize| stride(shapes.of(defs[access].operands[operand]).offsets()?.part(shapes.setting.gang, 0));
    step(0)?.checked_add(step(1)?)
}

impl<'a> Scheduler<'a> {
    pub fn new(function: &'a Function, options: &'a Options) -> Self {
        Self { options, defs: &function.defs, size: function.body.body.all_values().len() }
    }

    fn analyse(&self, block: &Block, gang: Gang, speculate: bool) -> Shapes {
        let origin_zeros = match self.options.domain {
            Some(domain) => {
                let zeros = |axis: usize, reach: u32, step: u32| match domain.extent[axis] {
                    extent if extent <= reach && (domain.exact || gang.parts() == 1) => NO_BASE,
                    _ => step.trailing_zeros(),
                };
                let column_step = if gang.columns.is_power_of_two() { gang.span() } else { gang.width };
                [zeros(0, gang.span(), column_step), zeros(1, gang.rows, gang.rows)]
            }
            None => [gang.width.trailing_zeros(), 0],
        };
        Shapes::analyse(self.defs, block, Setting { gang, origin_zeros: Some(origin_zeros), speculate })
    }

    /// Whether gangs of this size tile every group.
    fn tiles(&self, gang: Gang) -> bool {
        self.options.domain.is_some_and(|domain| {
            let [columns, rows] = domain.extent;
            domain.exact && (columns <= gang.span() || columns % gang.span() == 0) && rows % gang.rows == 0
        })
    }

    fn candidates(&self, most_parts: u32) -> Vec<Gang> {
        let width = self.options.width;
        let [columns, rows] = self.options.domain.map_or(self.options.tile_extent, |domain| domain.extent);
        let sizes = || [1, 2, 3, 4, 6, 8, 16].into_iter();
        let gangs = sizes().flat_map(|rows| sizes().map(move |columns| Gang { width, columns, rows }));
        let mut gangs: Vec<_> = gangs
            .filter(|gang| gang.parts() <= MAX_PARTS.min(most_parts as usize) && gang.rows <= rows)
            .filter(|gang| gang.columns <= columns.div_ceil(width))
            .filter(|gang| gang.parts().is_power_of_two() || self.tiles(*gang))
            .collect();
        gangs.sort_by_key(|gang| gang.parts());
        gangs
    }

    pub fn plan(&self, block: &Block) -> Plan {
        let single = Gang::single(self.options.width);
        let general = self.analyse(block, single, false);
        let Strategy::Modelled { most_parts } = self.options.strategy else {
            return Plan { main: None, general: Some(general) };
        };
        if single.width == 1 {
            return Plan { main: None, general: Some(general) };
        }
        let general_cost = self.cost(block, &general);
        let budget = CODE_BUDGET * block.body.all_values().len() as f64 / self.size as f64;
        let mut best: Option<(f64, Shapes)> = None;
        for gang in self.candidates(most_parts) {
            // A few guards that fail would send most of a small group down the general path.
            let shapes = self.analyse(block, gang, true);
            let cost = self.cost(block, &shapes);
            let time = self.with_leftovers(&shapes, cost.cycles / gang.parts() as f64, general_cost.cycles);
            if cost.code <= budget.max(100.0) && best.as_ref().is_none_or(|(least, _)| time < least * WORTHWHILE) {
                best = Some((time, shapes));
            } else if best.is_none() {
                break;
            }
        }
        match best {
            Some((_, main)) if main.guards.is_empty() && self.tiles(main.setting.gang) => {
                Plan { main: Some(main), general: None }
            }
            best => Plan { main: best.map(|(_, main)| main), general: Some(general) },
        }
    }

    /// The cycles for one vector, counting those that the main gang leaves to the general one.
    fn with_leftovers(&self, shapes: &Shapes, main: f64, general: f64) -> f64 {
        let gang = shapes.setting.gang;
        let [columns, rows] = self.options.domain.map_or(self.options.tile_extent, |domain| domain.extent);
        let covered = |extent: u32, step: u32| f64::from(extent / step * step) / f64::from(extent);
        let share = if self.tiles(gang) { 1.0 } else { covered(columns, gang.span()) * covered(rows, gang.rows) };
        main * share + general * (1.0 - share)
    }

    fn cost(&self, block: &Block, shapes: &Shapes) -> Cost {
        let mut model = Model { scheduler: self, shapes, ready: rustc_hash::FxHashMap::default(), code: 0.0 };
        let work = model.region(&block.body);
        let cycles = work.cycles(1.0) + 2.0 + shapes.guards.len() as f64 / 2.0;
        Cost { cycles, code: model.code }
    }
}

struct Cost {
    /// For one gang.
    cycles: f64,
    code: f64,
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
        (self.instructions / ISSUE_WIDTH).max(self.chain / in_flight) + self.in_loops
    }
}

struct Model<'a> {
    scheduler: &'a Scheduler<'a>,
    shapes: &'a Shapes,
    /// The cycle at which each value is ready, from the start of its loop's trip.
    ready: rustc_hash::FxHashMap<Value, f64>,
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
                    Some(step) if step == size => 1.5 * (size * i64::from(gang.width)) as f64 / 64.0,
                    _ if is_pattern => 6.0,
                    _ => 30.0,
                };
                (copies * each, 6.0)
            }
            Op::Atomic(_, access) if !access.owned && lane_step(defs, self.shapes, value) == Some(0) => {
                (300.0 + 15.0 * copies, 0.0)
            }
            Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_) | Op::HostCall => (100.0 * copies, 0.0),
            _ if vectors == 0.0 => {
                let is_free =
                    self.shapes.get(value).and_then(Shape::offsets).is_none_or(|offsets| offsets.is_constant());
                (if is_free { 0.0 } else { 0.2 * copies }, 0.0)
            }
            Op::Fold(..) => (8.0 * vectors, 20.0),
            Op::Float(FloatOp::FDiv) | Op::Intrinsic("sqrt") => (12.0 * vectors, 14.0),
            Op::Int(op) if op.is_division() => (10.0 * vectors, 20.0),
            Op::Float(_) | Op::Intrinsic("fma") | Op::Estimate(_) | Op::Int(IntOp::Mul) => (vectors, 4.0),
            _ => (vectors, 2.0),
        }
    }

    fn region(&mut self, region: &Region) -> Work {
        let mut work = Work::default();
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
                    self.code += instructions.min(20.0 * self.shapes.setting.gang.parts() as f64);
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
            Exit::If(condition, then, otherwise) => {
                let known = self.shapes.of(*condition).offsets().filter(|offsets| offsets.is_constant());
                // A wider gang is more likely to have a lane that takes each arm.
                let either = if self.shapes.is_uniform(*condition) { 0.5 } else { 0.8 + 0.02 * parts };
                let shares = known.map_or([either; 2], |offsets| {
                    let chunks = || offsets.lanes.chunks(self.shapes.setting.gang.width as usize);
                    [true, false].map(|arm| {
                        chunks().filter(|lanes| lanes.iter().any(|&lane| (lane != 0) == arm)).count() as f64 / parts
                    })
                });
                for (arm, share) in [then, otherwise].into_iter().zip(shares).filter(|&(_, share)| share > 0.0) {
                    let before = self.code;
                    let inner = self.region(arm);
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
        let mut held: rustc_hash::FxHashSet<_> =
            inside.iter().flat_map(|&value| defs[value].operands.iter().copied()).collect();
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
