//! Runs a kernel one group at a time, each statement for every active work-item before the next statement.

use crate::arithmetic::{apply, bounds, compare, convert, integer};
use crate::ast::{Expr, Kernel, Kind, LONG, Lanes, Op, Stmt, Type};
use crate::memory::{Access, Actor, Storage};

const SUB_GROUP_SIZE: usize = 16;
/// Statements that all work-items together may run.
const FUEL: usize = 400_000;

/// The id of a statement whose behaviour is undefined.
pub struct Fault(pub usize);

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Running,
    Break,
    Continue,
    Goto(usize),
    Returned,
}

struct Item {
    local_id: [usize; 3],
    variables: Vec<Lanes>,
    flow: Flow,
}

struct Machine<'a> {
    kernel: &'a Kernel,
    storages: Vec<Storage>,
    fuel: usize,
    group: usize,
    group_id: [usize; 3],
    local_size: [usize; 3],
    epoch: usize,
    items: Vec<Item>,
}

fn points(size: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..size.iter().product()).map(move |n: usize| [n % size[0], n / size[0] % size[1], n / size[0] / size[1]])
}

/// Gives each array's storage after the launch.
pub fn run(kernel: &Kernel) -> Result<Vec<Storage>, Fault> {
    let range = kernel.range;
    let storages = kernel.arrays.iter().copied().map(Storage::new).collect();
    let (group_id, local_size, items) = Default::default();
    let mut machine = Machine { kernel, storages, fuel: FUEL, group: 0, group_id, local_size, epoch: 0, items };
    let variables: Vec<_> = kernel.variables.iter().map(|variable| [variable.argument.unwrap_or(0); 8]).collect();
    for group_id in points([0, 1, 2].map(|d| range.global[d].div_ceil(range.local[d]))) {
        machine.group += 1;
        machine.group_id = group_id;
        machine.local_size = [0, 1, 2].map(|d| range.local[d].min(range.global[d] - group_id[d] * range.local[d]));
        let item = |local_id| Item { local_id, variables: variables.clone(), flow: Flow::Running };
        machine.items = points(machine.local_size).map(item).collect();
        machine.body(&kernel.body, &Vec::from_iter(0..machine.items.len()))?;
    }
    Ok(machine.storages)
}

impl Machine<'_> {
    fn body(&mut self, body: &[Stmt], items: &[usize]) -> Result<(), Fault> {
        for stmt in body {
            let active = self.running(items);
            if !active.is_empty() {
                self.statement(stmt, &active)?;
            }
        }
        Ok(())
    }

    fn running(&self, items: &[usize]) -> Vec<usize> {
        items.iter().copied().filter(|&item| self.items[item].flow == Flow::Running).collect()
    }

    fn change_flow(&mut self, items: &[usize], from: Flow, to: Flow) {
        for &item in items {
            if self.items[item].flow == from {
                self.items[item].flow = to;
            }
        }
    }

    /// Argument `index` of `stmt`, for each of `items`.
    fn values(&mut self, stmt: &Stmt, index: usize, items: &[usize]) -> Result<Vec<Lanes>, Fault> {
        items.iter().map(|&item| self.evaluate(&stmt.args[index], item)).collect::<Option<_>>().ok_or(Fault(stmt.id))
    }

    fn those(&mut self, stmt: &Stmt, index: usize, items: &[usize]) -> Result<[Vec<usize>; 2], Fault> {
        let truths = self.values(stmt, index, items)?;
        let side = |wanted| items.iter().zip(&truths).filter(move |(_, truth)| (truth[0] != 0) == wanted);
        Ok([true, false].map(|wanted| side(wanted).map(|(&item, _)| item).collect()))
    }

    fn assign(&mut self, stmt: &Stmt, index: usize, variable: usize, items: &[usize]) -> Result<(), Fault> {
        for (&item, value) in items.iter().zip(self.values(stmt, index, items)?) {
            match stmt.kind {
                Kind::Assign(_, Some(lane)) => self.items[item].variables[variable][lane] = value[0],
                _ => self.items[item].variables[variable] = value,
            }
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &Stmt, items: &[usize]) -> Result<(), Fault> {
        let require = |holds: bool| holds.then_some(()).ok_or(Fault(stmt.id));
        self.fuel = self.fuel.saturating_sub(items.len());
        match stmt.kind {
            Kind::Assign(variable, _) => self.assign(stmt, 0, variable, items)?,
            Kind::Store(_) | Kind::Atomic { .. } => {
                require(items.iter().all(|&item| self.write(stmt, item).is_some()))?
            }
            Kind::Collective { .. } => {
                require(items.len() == self.items.len())?;
                let values = self.values(stmt, 0, items)?;
                require(self.collective(stmt, &values).is_some())?;
            }
            Kind::If => {
                for (body, side) in stmt.bodies.iter().zip(self.those(stmt, 0, items)?) {
                    self.body(body, &side)?;
                }
            }
            Kind::Switch => {
                let (choices, default) = (self.values(stmt, 0, items)?, stmt.bodies.len() as u64 - 1);
                for (case, body) in (0..).zip(&stmt.bodies) {
                    let entered = items.iter().zip(&choices).filter(|(_, choice)| choice[0].min(default) <= case);
                    self.body(body, &entered.map(|(&item, _)| item).collect::<Vec<_>>())?;
                }
                self.change_flow(items, Flow::Break, Flow::Running);
            }
            Kind::Loop { counter, tests_first } => {
                self.assign(stmt, 0, counter, items)?;
                let mut inside = if tests_first { self.those(stmt, 1, items)?[0].clone() } else { items.to_vec() };
                while !inside.is_empty() {
                    self.fuel = self.fuel.checked_sub(inside.len()).ok_or(Fault(stmt.id))?;
                    self.body(&stmt.bodies[0], &inside)?;
                    self.change_flow(&inside, Flow::Continue, Flow::Running);
                    inside = self.running(&inside);
                    self.assign(stmt, 2, counter, &inside)?;
                    [inside, _] = self.those(stmt, 1, &inside)?;
                }
                self.change_flow(items, Flow::Break, Flow::Running);
            }
            Kind::Block(label) => {
                self.body(&stmt.bodies[0], items)?;
                self.change_flow(items, Flow::Goto(label), Flow::Running);
            }
            Kind::Goto(label) => self.change_flow(items, Flow::Running, Flow::Goto(label)),
            Kind::Break => self.change_flow(items, Flow::Running, Flow::Break),
            Kind::Continue => self.change_flow(items, Flow::Running, Flow::Continue),
            Kind::Return => self.change_flow(items, Flow::Running, Flow::Returned),
            Kind::Barrier => {
                // As on GPUs, work-items that have returned are not waited for.
                require(items.len() == self.items.iter().filter(|item| item.flow != Flow::Returned).count())?;
                self.epoch += 1;
            }
        }
        Ok(())
    }

    fn write(&mut self, stmt: &Stmt, item: usize) -> Option<()> {
        let (index, ty) = (&stmt.args[0], stmt.args[1].ty);
        let value = self.evaluate(&stmt.args[1], item)?;
        match stmt.kind {
            Kind::Atomic { array, operation, result } => {
                let position = self.position(index, ty, item)?;
                let access = if result.is_some() { Access::Write } else { Access::Atomic(operation) };
                let old = *self.cell(array, position, result.map_or(access, |_| Access::Read), item)?;
                *self.cell(array, position, access, item)? = apply(operator(operation), ty, [old, value[0], 0])?;
                result.into_iter().for_each(|variable| self.items[item].variables[variable][0] = old);
            }
            Kind::Store(array) => {
                for (position, &lane) in (self.position(index, ty, item)?..).zip(&value[..ty.lanes]) {
                    *self.cell(array, position, Access::Write, item)? = lane;
                }
            }
            _ => unreachable!(),
        }
        Some(())
    }

    fn collective(&mut self, stmt: &Stmt, values: &[Lanes]) -> Option<()> {
        let Kind::Collective { variable, scope, span, operation } = stmt.kind else { unreachable!() };
        let ty = stmt.args[0].ty;
        let (least, most) = bounds(ty);
        let identity = match operation {
            "min" => most,
            "max" => least,
            _ => 0,
        };
        let size = if scope == "sub_group" { SUB_GROUP_SIZE } else { values.len() };
        for (items, values) in self.items.chunks_mut(size).zip(values.chunks(size)) {
            let mut prefixes = vec![identity as u64];
            for value in values {
                prefixes.push(apply(operator(operation), ty, [*prefixes.last()?, value[0], 0])?);
            }
            for (index, item) in items.iter_mut().enumerate() {
                item.variables[variable][0] = match span {
                    "reduce" => prefixes[values.len()],
                    "scan_inclusive" => prefixes[index + 1],
                    _ => prefixes[index],
                };
            }
        }
        Some(())
    }

    /// In scalars.
    fn position(&mut self, index: &Expr, accessed: Type, item: usize) -> Option<i64> {
        let index = integer(index.ty, self.evaluate(index, item)?[0]);
        i32::try_from(index).ok().map(|index| i64::from(index) * accessed.lanes as i64)
    }

    fn cell(&mut self, array: usize, position: i64, access: Access, item: usize) -> Option<&mut u64> {
        let actor = Actor { group: self.group, item, epoch: self.epoch };
        self.storages[self.kernel.arrays[array].storage].touch(position, access, actor)
    }

    fn evaluate(&mut self, expr: &Expr, item: usize) -> Option<Lanes> {
        let mut result = [0; 8];
        let mut args = [[0; 8]; 3];
        match &expr.op {
            Op::Constant(value) => return Some([*value; 8]),
            Op::Variable(variable) => return Some(self.items[item].variables[*variable]),
            Op::Query(name, d) => return Some([convert(LONG, expr.ty, self.query(name, *d, item) as u64); 8]),
            Op::Load(array) => {
                for (position, lane) in
                    (self.position(&expr.args[0], expr.ty, item)?..).zip(&mut result[..expr.ty.lanes])
                {
                    *lane = *self.cell(*array, position, Access::Read, item)?;
                }
                return Some(result);
            }
            Op::Logic(name) => {
                let first = self.evaluate(&expr.args[0], item)?[0] != 0;
                let truth = if first == (*name == "&&") { self.evaluate(&expr.args[1], item)?[0] != 0 } else { first };
                return Some([truth.into(); 8]);
            }
            Op::Choose if expr.args[0].ty.lanes == 1 => {
                let side = if self.evaluate(&expr.args[0], item)?[0] != 0 { 1 } else { 2 };
                return self.evaluate(&expr.args[side], item);
            }
            Op::Gather => {
                for (lane, arg) in result.iter_mut().zip(&expr.args) {
                    *lane = self.evaluate(arg, item)?[0];
                }
                return Some(result);
            }
            _ => {}
        }
        for (value, arg) in args.iter_mut().zip(&expr.args) {
            *value = self.evaluate(arg, item)?;
        }
        let first = expr.args[0].ty;
        for (lane, out) in result.iter_mut().enumerate().take(expr.ty.lanes) {
            let [a, b, c] = args.each_ref().map(|value| value[lane]);
            *out = match &expr.op {
                Op::Apply(name) => apply(name, expr.ty, [a, b, c])?,
                Op::Compare(name) if first.lanes == 1 => compare(name, first, a, b).into(),
                Op::Compare(name) => u64::from(compare(name, first, a, b)).wrapping_neg(),
                Op::Choose if (a as i64) < 0 => b,
                Op::Choose => c,
                Op::Convert => convert(first, expr.ty, a),
                Op::Swizzle(lanes) => args[0][lanes[lane]],
                _ => unreachable!(),
            };
        }
        Some(result)
    }

    fn query(&self, name: &str, d: usize, item: usize) -> usize {
        let (range, local_id) = (self.kernel.range, self.items[item].local_id[d]);
        match name {
            "global_id" => range.offset[d] + self.group_id[d] * range.local[d] + local_id,
            "global_size" => range.global[d],
            "global_offset" => range.offset[d],
            "local_id" => local_id,
            "local_size" => self.local_size[d],
            "enqueued_local_size" => range.local[d],
            "group_id" => self.group_id[d],
            "num_groups" => range.global[d].div_ceil(range.local[d]),
            _ => unreachable!("{name}"),
        }
    }
}

/// The operator behind the name of an atomic or collective function.
fn operator(operation: &'static str) -> &'static str {
    let symbols = [("add", "+"), ("sub", "-"), ("and", "&"), ("or", "|"), ("xor", "^")];
    symbols.into_iter().find(|&(name, _)| name == operation).map_or(operation, |(_, symbol)| symbol)
}
