//! The loops that take one stretch over the work-items of a group or tile.
//!
//! The main gang runs wherever it fits and its guards hold. A single vector, masked at the edges, runs the rest.

use super::mask::Mask;
use super::writer::{BasicBlock, Reg, Ty, Variable, i32_constant};
use super::{Emitter, Widener};
use crate::ir::*;
use crate::schedule::Plan;
use crate::shape::{NO_BASE, Shapes};
use rustc_hash::FxHashMap;

struct Stretch<'a, 'e> {
    block: &'e Block,
    group_regs: &'a FxHashMap<Value, Reg>,
    first: [Reg; 2],
    end: [Reg; 2],
    /// The columns, if every group has the same number.
    columns: Option<u32>,
}

impl<'e> Emitter<'e> {
    pub(super) fn items(&mut self, block: &'e Block, group_regs: &FxHashMap<Value, Reg>) {
        let Plan { main, general, could_grow } = self.scheduler.plan(block);
        let gang = main.as_ref().or(general.as_ref()).expect("a plan has a gang").setting.gang;
        let line = block.body.all_values().into_iter().map(|value| self.defs[value].line).find(|&line| line != 0);
        if let Some(line) = line {
            self.remark(line, format!("runs {} x {} vectors of {} work-items", gang.columns, gang.rows, gang.width));
        }

        self.traits.parts = self.traits.parts.max(gang.parts() as u32);
        self.traits.could_grow |= could_grow;
        self.granule = [gang.span(), gang.rows];
        let domain = self.scheduler.options.domain;
        let exact = domain.filter(|domain| domain.exact).map(|domain| domain.extent);
        let argument = |name: &str, axis: usize| Ty::scalar(Type::I32).named(format!("%{name}{axis}"));
        let first = [0, 1].map(|axis| if domain.is_some() { i32_constant(0) } else { argument("first", axis) });
        let end = [0, 1].map(|axis| exact.map_or_else(|| argument("end", axis), |extent| i32_constant(extent[axis])));
        let stretch = Stretch { block, group_regs, first, end, columns: exact.map(|extent| extent[0]) };

        let mark = self.writer.mark();
        let aligned_start = self.writer.with_constant("and", &stretch.first[0], -i64::from(gang.width));
        let repeats = |axis: usize, step| general.is_some() || exact.is_none_or(|extent| extent[axis] > step);
        self.count(&stretch.first[1], &stretch.end[1], repeats(1, gang.rows), |this, row, next_row| {
            let rows_end = this.writer.with_constant("add", row, gang.rows.into());
            this.writer.set(next_row, &rows_end);
            this.count(&aligned_start, &stretch.end[0], repeats(0, gang.span()), |this, column, next_column| {
                let ([fallback, retreat, done], mark) = ([(); 3].map(|()| this.writer.block()), this.writer.mark());
                let vector_end = this.writer.with_constant("add", column, gang.width.into());
                let gang_end = this.writer.with_constant("add", column, gang.span().into());
                this.writer.set(next_column, &vector_end);
                if let Some(shapes) = &main {
                    let (origin, mark) = ([column.clone(), row.clone()], this.writer.mark());
                    this.main_gang(&stretch, shapes, origin, general.is_some().then_some([fallback, retreat]));
                    this.writer.set(next_column, &gang_end);
                    this.writer.goto(done);
                    this.writer.forget(mark);
                    this.writer.start(retreat);
                    this.writer.set(next_column, &gang_end);
                    this.writer.goto(fallback);
                    this.writer.start(fallback);
                }
                if let Some(shapes) = &general {
                    let (columns_end, retreats) =
                        (this.writer.get(next_column), main.as_ref().is_some_and(Shapes::may_retreat));
                    let columns_end = this.writer.integer(IntOp::UMin, &columns_end, &stretch.end[0]);
                    let rows_end = this.writer.integer(IntOp::UMin, &rows_end, &stretch.end[1]);
                    this.count(row, &rows_end, gang.rows > 1, |this, row, next_row| {
                        this.count(column, &columns_end, retreats && gang.columns > 1, |this, column, next_column| {
                            this.general_gang(&stretch, shapes, [column.clone(), row.clone()]);
                            let next = this.writer.with_constant("add", column, gang.width.into());
                            this.writer.set(next_column, &next);
                        });
                        let next = this.writer.with_constant("add", row, 1);
                        this.writer.set(next_row, &next);
                    });
                }
                this.writer.goto(done);
                this.writer.forget(mark);
                this.writer.start(done);
            });
        });
        self.writer.forget(mark);
    }

    /// Runs `body` from `first` until it sets a value that is not below `end`; just once unless it `repeats`.
    fn count(&mut self, first: &Reg, end: &Reg, repeats: bool, body: impl FnOnce(&mut Self, &Reg, &Variable)) {
        let counter = self.writer.variable_of(first);
        let header = self.writer.enter();
        let current = self.writer.get(&counter);
        body(self, &current, &counter);
        if repeats {
            let (next, after) = (self.writer.get(&counter), self.writer.block());
            let more = self.writer.compare("ult", &next, end);
            self.writer.branch(&more, header, after);
            self.writer.start(after);
        }
        self.writer.release([counter]);
    }

    /// `ways_out` are for a gang that cannot start, and for one that gives up.
    fn main_gang(
        &mut self,
        stretch: &Stretch<'_, 'e>,
        shapes: &Shapes,
        origin: [Reg; 2],
        ways_out: Option<[BasicBlock; 2]>,
    ) {
        let (gang, zeros) = (shapes.setting.gang, shapes.setting.origin_zeros.expect("a gang has an origin"));
        let whole_rows = stretch.columns.filter(|_| zeros[0] == NO_BASE);
        let masks = (0..gang.parts() as u32).map(|part| {
            let first = part % gang.columns * gang.width;
            Mask::known(gang.width, |lane| whole_rows.is_none_or(|columns| first + (lane as u32) < columns))
        });
        let mut widener = Widener::new(self, shapes, origin.clone(), masks.collect());
        widener.group_regs = Some(stretch.group_regs);
        if let Some([fallback, retreat]) = ways_out {
            widener.retreat = Some(retreat);
            let mut fits = widener.guards_hold();
            let writer = widener.writer();
            let reach = [whole_rows.unwrap_or(gang.span()), gang.rows];
            let misplaced = writer.with_constant("and", &origin[0], (1 << zeros[0].min(32)) - 1);
            let mut tests = vec![
                writer.compare("eq", &misplaced, &i32_constant(0)),
                writer.compare("uge", &origin[0], &stretch.first[0]),
            ];
            for axis in 0..2 {
                let end = writer.with_constant("add", &origin[axis], reach[axis].into());
                tests.push(writer.compare("ule", &end, &stretch.end[axis]));
            }
            for test in tests {
                fits = writer.binary("and", &fits, &test);
            }
            let fits = writer.expect(&fits, true);
            writer.unless_goto(&fits, fallback);
        }
        widener.block(stretch.block);
    }

    fn general_gang(&mut self, stretch: &Stretch<'_, 'e>, shapes: &Shapes, origin: [Reg; 2]) {
        let width = shapes.setting.gang.width;
        let mask = match stretch.columns {
            _ if width == 1 => Mask::full(1),
            Some(columns) if columns < width || columns % width == 0 => {
                Mask::known(width, |lane| (lane as u32) < columns)
            }
            _ => {
                let writer = &mut self.writer;
                let (from_first, count) = (
                    writer.binary("sub", &origin[0], &stretch.first[0]),
                    writer.binary("sub", &stretch.end[0], &stretch.first[0]),
                );
                let (from_first, count) = (writer.splat(&from_first, width), writer.splat(&count, width));
                let places = writer.binary("add", &from_first, &from_first.ty.constants(0..width.into()));
                Mask::Dynamic(writer.compare("ult", &places, &count))
            }
        };
        let mut widener = Widener::new(self, shapes, origin, vec![mask]);
        widener.group_regs = Some(stretch.group_regs);
        widener.block(stretch.block);
    }
}
