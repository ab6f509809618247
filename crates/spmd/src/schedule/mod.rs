//! Chooses the gang that runs each stretch.

mod cost;

use crate::Options;
use crate::ir::*;
use crate::shape::{Gang, Guard, MAX_PARTS, NO_BASE, Setting, Shape, Shapes, stride};
use rustc_hash::FxHashMap;

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// One vector at a time, and nothing assumed.
    Plain,
    /// The gang that the cost model likes best, of at most this many vectors.
    /// A `bold` choice is the next larger one.
    Modelled { most_parts: u32, bold: bool },
}

/// The vector instructions that all main gangs of a kernel may come to. Compile time grows with it.
const CODE_BUDGET: f64 = 14_000.0;
/// Code of this size must be twice as fast to repay its compilation and its place in the caches.
const CODE_THAT_DOUBLES: f64 = 20_000.0;
/// A larger gang must be this much faster to be worth its code.
const WORTHWHILE: f64 = 0.96;
/// The model may be wrong by this much about a larger gang.
const DOUBT: f64 = 1.25;

/// Writing out every lane of more atomics than this takes LLVM seconds.
const MOST_UNROLLED_ATOMICS: usize = 24;

pub struct Plan {
    pub main: Option<Shapes>,
    pub general: Option<Shapes>,
    pub could_grow: bool,
}

pub struct Scheduler<'a> {
    pub options: &'a Options,
    defs: &'a Definitions,
    /// The instructions in all stretches.
    size: usize,
    /// How many are atomics on the thread's own memory.
    owned_atomics: usize,
    /// The accesses to prefetch for, with the bytes that each advances by.
    pub leaps: FxHashMap<Value, i64>,
}

/// The bytes from one lane's address to the next, if that is constant.
pub fn lane_step(defs: &Definitions, shapes: &Shapes, access: Value) -> Option<i64> {
    let step =
        |operand: usize| stride(shapes.of(defs[access].operands[operand]).offsets()?.part(shapes.setting.gang, 0));
    step(0)?.checked_add(step(1)?)
}

fn is_from_item(defs: &Definitions, value: Value, depth: u32) -> bool {
    let Instruction { op, operands, .. } = &defs[value];
    matches!(op, Op::Item(_) | Op::Const(_))
        || depth > 0 && !operands.is_empty() && operands.iter().all(|&operand| is_from_item(defs, operand, depth - 1))
}

/// Whether the lanes of an access to shared memory are unlikely to be neighbours.
pub fn is_far_apart(defs: &Definitions, shapes: &Shapes, access: Value) -> bool {
    let (size, operands) = (defs.accessed_type(access).bytes(), &defs[access].operands);
    let root = defs[access].op.access().and_then(|access| access.root);
    // A rare arm has no shapes.
    let is_analysed = operands.iter().all(|&operand| shapes.get(operand).is_some());
    is_analysed
        && !root.is_some_and(|root| matches!(defs[root], Root::Private { .. }))
        && lane_step(defs, shapes, access).is_none_or(|step| step.unsigned_abs() > 4 * size as u64)
        && shapes.of(operands[1]).guess(shapes.setting.gang).is_none_or(|step| step != size)
}

/// Whether more accesses would be contiguous with lanes along the rows than along the columns.
pub fn prefers_rows(function: &Function, width: u32) -> bool {
    fn penalty(defs: &Definitions, shapes: &Shapes, region: &Region) -> f64 {
        let own =
            region.values().filter(|&value| defs[value].op.access().is_some() && is_far_apart(defs, shapes, value));
        let blocks = region.statements.iter().filter_map(Statement::block).map(|block| &block.body);
        let weight = if matches!(region.exit, Exit::Loop(..)) { 16.0 } else { 1.0 };
        let after: f64 = region.exit.regions().map(|inner| penalty(defs, shapes, inner)).sum();
        own.count() as f64 + blocks.map(|inner| penalty(defs, shapes, inner)).sum::<f64>() + weight * after
    }
    let measure = |defs: &Definitions| {
        penalty(defs, &Shapes::analyse(defs, &function.body, Setting::usual(width)), &function.body.body)
    };
    let along_columns = measure(&function.defs);
    along_columns > 0.0 && {
        let mut swapped = function.defs.clone();
        swapped.swap_axes();
        measure(&swapped) < 0.7 * along_columns
    }
}

/// The size of the type that decides how many work-items should share a vector.
pub fn common_bits(Function { defs, body }: &Function, width: u32) -> u32 {
    let shapes = Shapes::analyse(defs, body, Setting::usual(width));
    let values = body.body.all_values().into_iter();
    let vectors = values.filter(|&value| matches!(shapes.get(value), Some(Shape::Vector { .. })));
    let sizes: Vec<_> = vectors.map(|value| defs[value].ty.bits()).filter(|&bits| bits > 1).collect();
    let share = |test: fn(u32) -> bool| sizes.iter().filter(|&&bits| test(bits)).count() as f64 / sizes.len() as f64;
    match () {
        () if share(|bits| bits == 8) > 0.5 => 8,
        () if share(|bits| bits <= 16) > 0.25 => 16,
        () if share(|bits| bits == 64) > 0.6 => 64,
        () => 32,
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(function: &'a Function, options: &'a Options) -> Self {
        let leaps = crate::trips::leaping_accesses(function, options.uncached_bytes);
        let (defs, values) = (&function.defs, function.body.body.all_values());
        let is_owned_atomic = |value: &&Value| matches!(defs[**value].op, Op::Atomic(_, access) | Op::CompareExchange(access) if access.owned);
        Self { options, leaps, defs, size: values.len(), owned_atomics: values.iter().filter(is_owned_atomic).count() }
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

    /// Speed counts for more than compile time.
    pub fn is_thorough(&self) -> bool {
        self.options.strategy != Strategy::Plain
    }

    /// Without a lock prefix, a loop over the lanes costs more than their work.
    pub fn unrolls_owned_atomics(&self) -> bool {
        self.is_thorough() && self.owned_atomics <= MOST_UNROLLED_ATOMICS
    }

    pub fn plan(&self, block: &Block) -> Plan {
        let general = self.analyse(block, Gang::single(self.options.width), false);
        let (Strategy::Modelled { most_parts, bold }, 2..) = (self.options.strategy, self.options.width) else {
            return Plan { main: None, general: Some(general), could_grow: false };
        };
        let general_cost = self.cost(block, &general);
        let budget = (CODE_BUDGET * block.body.all_values().len() as f64 / self.size as f64).max(100.0);
        let mut choices: Vec<(f64, Shapes)> = Vec::new();
        let mut limit = MAX_PARTS;
        for gang in self.candidates(most_parts) {
            if gang.parts() > limit {
                break;
            }
            let shapes = self.analyse(block, gang, true);
            let cost = self.cost(block, &shapes);
            if cost.code <= budget {
                let cycles = self.with_leftovers(&shapes, cost.cycles / gang.parts() as f64, general_cost.cycles);
                choices.push((cycles * (1.0 + cost.code / CODE_THAT_DOUBLES), shapes));
            } else if cost.code > 2.0 * budget && self.options.domain.is_none() {
                limit = gang.parts();
            }
        }
        let cheapest = |among: &mut dyn Iterator<Item = usize>| {
            among.reduce(|best, other| if choices[other].0 < choices[best].0 * WORTHWHILE { other } else { best })
        };
        let Some(best) = cheapest(&mut (0..choices.len())) else {
            return Plan { main: None, general: Some(general), could_grow: false };
        };
        let parts = |choice: usize| choices[choice].1.setting.gang.parts();
        let larger = cheapest(&mut (0..choices.len()).filter(|&other| parts(other) > parts(best)));
        let larger = larger.filter(|&larger| choices[larger].0 < choices[best].0 * DOUBT);
        let (_, main) = choices.swap_remove(larger.filter(|_| bold).unwrap_or(best));
        let is_enough = main.guards.is_empty() && !main.may_retreat() && self.tiles(main.setting.gang);
        Plan { main: Some(main), general: (!is_enough).then_some(general), could_grow: larger.is_some() }
    }

    /// The cycles for one vector, counting those that the main gang leaves to the general one.
    fn with_leftovers(&self, shapes: &Shapes, main: f64, general: f64) -> f64 {
        let gang = shapes.setting.gang;
        let [columns, rows] = self.options.domain.map_or(self.options.tile_extent, |domain| domain.extent);
        // Guards fail at the borders of the range, which few groups touch.
        let border = if shapes.guards.is_empty() || self.options.domain.is_some() { 0 } else { 2 };
        let covered = |extent: u32, step: u32, lost: u32| {
            let whole = if extent > 4 * lost { extent - lost } else { extent } / step * step;
            f64::from(whole) / f64::from(extent)
        };
        let share = match self.tiles(gang) {
            true => 1.0,
            false => covered(columns, gang.span(), border * gang.width) * covered(rows, gang.rows, border * gang.rows),
        };
        // A guard on local ids alone fails for one gang of every group.
        let is_local = |guard: &Guard| self.options.domain.is_some() && is_from_item(self.defs, guard.value, 8);
        let lost =
            if shapes.guards.iter().any(is_local) { gang.lanes() as f64 / f64::from(columns * rows) } else { 0.0 };
        let share = (share - lost).max(0.0);
        main * share + general * (1.0 - share)
    }
}
