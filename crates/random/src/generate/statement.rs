//! Statements, with barriers kept to places that the whole group reaches.

use super::{Generator, Role};
use crate::ast::{Expr, INT, Kind, Op, Space, Stmt, UINT};

/// What is allowed at a point in the kernel.
#[derive(Clone, Copy)]
pub struct Place {
    depth: u32,
    /// All of the group is here, so a barrier may be.
    together: bool,
    /// For the target of each jump, whether the group must stay together within it.
    breaks: Option<bool>,
    continues: Option<bool>,
    label: Option<(usize, bool)>,
}

impl Place {
    pub const TOP: Self = Self { depth: 3, together: true, breaks: None, continues: None, label: None };

    fn inner(self, uniform: bool) -> Self {
        Self { depth: self.depth - 1, together: self.together && uniform, ..self }
    }
}

impl Generator {
    pub fn statements(&mut self, count: usize, place: Place) -> Vec<Stmt> {
        (0..count).flat_map(|_| (0..).find_map(|_| self.statement(place)).unwrap_or_default()).collect()
    }

    fn few(&mut self, place: Place) -> Vec<Stmt> {
        let count = self.pick(&[1, 1, 2, 2, 3, 4]);
        self.statements(count, place)
    }

    fn statement(&mut self, place: Place) -> Option<Vec<Stmt>> {
        let (nests, synchronises) = (place.depth > 0, place.together && self.features.barriers);
        let uniform = !self.features.divergence || self.percent(35);
        Some(match self.random.u8(..32) {
            0..7 => vec![self.assignment(place)?],
            7..12 => self.store(place)?,
            12..16 if nests => {
                let condition = self.condition(2, uniform);
                let yes = self.few(place.inner(uniform));
                let no = if self.percent(40) { self.few(place.inner(uniform)) } else { Vec::new() };
                vec![self.stmt(Kind::If, [condition], [yes, no])]
            }
            16..21 if nests && self.features.loops => vec![self.counted_loop(place, uniform)],
            21 if nests && self.features.jumps => vec![self.switch(place, uniform)],
            22 if nests && self.features.jumps => {
                self.next_id += 1;
                let (label, inner) = (self.next_id, place.inner(uniform));
                let body = self.few(Place { label: Some((label, inner.together)), ..inner });
                vec![self.stmt(Kind::Block(label), [], [body])]
            }
            23..27 if self.features.jumps => vec![self.jump(place)?],
            27 | 28 if self.features.atomics => self.atomic(place)?,
            29 if synchronises => vec![self.stmt(Kind::Barrier, [], [])],
            30 if synchronises && self.features.loops => self.tree()?,
            30 | 31 if place.together && self.features.collectives => vec![self.collective()],
            _ => return None,
        })
    }

    fn assignment(&mut self, place: Place) -> Option<Stmt> {
        let known = self.known[self.random.usize(..self.known.len())];
        let variable = self.kernel.variables[known.number];
        if known.small || variable.argument.is_some() || known.uniform && !place.together {
            return None;
        }
        let lane = (variable.ty.lanes > 1 && self.percent(20)).then(|| self.random.usize(..variable.ty.lanes));
        let depth = self.random.u32(1..4);
        let mut value = self.expression(lane.map_or(variable.ty, |_| variable.ty.with_lanes(1)), depth, known.uniform);
        if lane.is_none() && self.percent(60) {
            value = self.read(known.number).apply("+", value);
        }
        Some(self.stmt(Kind::Assign(known.number, lane), [value], []))
    }

    fn store(&mut self, place: Place) -> Option<Vec<Stmt>> {
        let array = self.random.usize(..self.roles.len());
        let Role::Owned { slots, .. } = self.roles[array] else { return None };
        let (slot, target) = (self.slot(slots, 1), self.kernel.arrays[array]);
        let index = self.own_index(array, slot);
        let mut value = self.expression(target.element, 2, false);
        if self.percent(40) {
            value = Expr::new(target.element, Op::Load(array), [index.clone()]).apply("+", value);
        }
        if matches!(target.space, Space::Global | Space::Private) {
            return Some(vec![self.stmt(Kind::Store(array), [index, value], [])]);
        }
        // The value may come from other work-items' elements, so it is held across a barrier.
        place.together.then_some(())?;
        let held = self.variable(target.element, None, false, false);
        let mut store = self.stmt(Kind::Store(array), [index, self.read(held)], []);
        if self.features.divergence && self.percent(40) {
            let condition = self.affine(false).compare("<", self.affine(true));
            store = self.stmt(Kind::If, [condition], [vec![store], Vec::new()]);
        }
        let [before, after] = [(); 2].map(|()| self.stmt(Kind::Barrier, [], []));
        Some(vec![self.stmt(Kind::Assign(held, None), [value], []), before, store, after])
    }

    fn counted_loop(&mut self, place: Place, uniform: bool) -> Stmt {
        let ty = if self.percent(80) { self.index_type } else { self.pick(&[INT, UINT]) };
        let trips = match self.random.u8(..4) {
            0 | 1 if uniform => Expr::number(ty, self.pick(&[1, 2, 3, 4, 5, 8, 9])),
            2 if uniform => self.small(true).with("min", 12).with("max", 0).to(ty),
            _ => {
                let limit = Expr::number(INT, self.pick(&[3, 6, 10]));
                self.below(2, uniform, limit).to(ty)
            }
        };
        let (zero, start) = (Expr::number(ty, 0), self.small(uniform).to(ty));
        // Whether all take the same number of trips is up to the shape, and so is whether the counters agree.
        let shape = self.random.u8(..if self.features.divergence { 8 } else { 6 });
        let counter = self.variable(ty, None, uniform && shape < 6, true);
        let count = self.read(counter);
        let args = match shape {
            0..3 => [zero, count.clone().compare("<", trips), count.with("+", 1)],
            3 => [trips, count.clone().compare(">", zero), count.with("-", 1)],
            4 => [
                start.clone(),
                count.clone().compare("<=", start.apply("+", trips)),
                count.with("+", self.random.i64(1..4)),
            ],
            5 => [Expr::number(ty, 1), count.clone().compare("<", trips.with("*", 3)), count.with("<<", 1)],
            _ => {
                let local = shape == 7 && self.features.groups;
                let (id, stride) = if local {
                    (self.local_linear_id(), self.group_size())
                } else {
                    (self.linear_id(), self.item_count())
                };
                let end = stride.clone().with("*", self.random.i64(1..5)).with("+", self.random.i64(0..9));
                [id.to(ty), count.clone().compare("<", end), count.apply("+", stride)]
            }
        };
        let stays_together = uniform && shape < 6 && (!self.features.divergence || self.percent(70));
        let inner = place.inner(stays_together);
        let body = self.few(Place { breaks: Some(inner.together), continues: Some(inner.together), ..inner });
        let known = self.known.iter_mut().find(|known| known.number == counter).expect("the counter is known");
        known.uniform &= inner.together;
        if self.percent(85) {
            self.known.retain(|known| known.number != counter);
        }
        let tests_first = shape == 3 || self.percent(85);
        self.stmt(Kind::Loop { counter, tests_first }, args, [body])
    }

    fn switch(&mut self, place: Place, uniform: bool) -> Stmt {
        let cases = self.random.i64(2..5);
        let choice = self.below(2, uniform, Expr::number(INT, cases + 1));
        let inner = place.inner(uniform);
        let case = |_| {
            let mut body = self.statements(1, Place { breaks: Some(inner.together), ..inner });
            body.extend(self.percent(70).then(|| self.stmt(Kind::Break, [], [])));
            body
        };
        let bodies: Vec<_> = (0..cases).map(case).collect();
        self.stmt(Kind::Switch, [choice], bodies)
    }

    fn jump(&mut self, place: Place) -> Option<Stmt> {
        let (kind, together) = match self.random.u8(..8) {
            0..3 => (Kind::Break, place.breaks?),
            3..5 => (Kind::Continue, place.continues?),
            5 | 6 => place.label.map(|(label, together)| (Kind::Goto(label), together))?,
            _ => self.percent(40).then_some((Kind::Return, false))?,
        };
        (place.together >= together).then_some(())?;
        let uniform = together || !self.features.divergence || self.percent(20);
        let condition = self.condition(2, uniform);
        let mut body = Vec::from_iter(self.assignment(Place { together: false, ..place }));
        body.push(self.stmt(kind, [], []));
        Some(self.stmt(Kind::If, [condition], [body, Vec::new()]))
    }

    fn atomic(&mut self, place: Place) -> Option<Vec<Stmt>> {
        if place.together && self.features.barriers && self.percent(40) {
            return Some(self.local_histogram());
        }
        let array = self.random.usize(..self.roles.len());
        let target = self.kernel.arrays[array];
        let ty = Some(target.element)
            .filter(|ty| ty.lanes == 1 && ty.bits >= 32 && !ty.is_real() && target.space == Space::Global)?;
        let Role::Owned { slots, .. } = self.roles[array] else { return Some(vec![self.count_into(array)?]) };
        let slot = self.slot(slots, 1);
        let args = [self.own_index(array, slot), self.expression(ty, 1, false)];
        let result = Some(self.variable(ty, None, false, false));
        Some(vec![self.stmt(Kind::Atomic { array, operation: "add", result }, args, [])])
    }

    fn count_into(&mut self, array: usize) -> Option<Stmt> {
        let Role::Counters { operation, bins } = self.roles[array] else { return None };
        let (ty, depth) = (self.kernel.arrays[array].element, self.random.u32(..3));
        let args = [
            self.slot(bins, 2),
            if self.percent(30) { Expr::number(ty, 1) } else { self.expression(ty, depth, false) },
        ];
        Some(self.stmt(Kind::Atomic { array, operation, result: None }, args, []))
    }

    fn local_histogram(&mut self) -> Vec<Stmt> {
        let (ty, role) = self.counters();
        let Role::Counters { bins, .. } = role else { unreachable!() };
        let initial = self.expression(ty, 0, true);
        let array = self.array(Space::Local, ty, role);
        let start = self.local_linear_id();
        let mut body = vec![self.stmt(Kind::Barrier, [], [])];
        body.push(
            self.fill_loop(array, [start, Expr::number(INT, bins), self.group_size()], |_, index| [index, initial]),
        );
        body.push(self.stmt(Kind::Barrier, [], []));
        body.extend(self.count_into(array));
        body.push(self.stmt(Kind::Barrier, [], []));
        let (result, bin) = (self.variable(ty, None, false, false), self.slot(bins, 0));
        body.push(self.stmt(Kind::Assign(result, None), [Expr::new(ty, Op::Load(array), [bin])], []));
        body
    }

    fn fill_loop(
        &mut self,
        array: usize,
        [start, end, step]: [Expr; 3],
        store: impl FnOnce(&Self, Expr) -> [Expr; 2],
    ) -> Stmt {
        let counter = self.variable(self.index_type, None, false, true);
        self.known.pop();
        let count = self.read(counter);
        let store = self.stmt(Kind::Store(array), store(self, count.clone()), []);
        let args = [start.to(self.index_type), count.clone().compare("<", end), count.apply("+", step)];
        self.stmt(Kind::Loop { counter, tests_first: true }, args, [vec![store]])
    }

    /// A new private or local array, with every element written.
    pub fn filled_array(&mut self, space: Space) -> Stmt {
        let ty = self.data_type();
        let ty = if ty.lanes == 3 { ty.with_lanes(1) } else { ty };
        let slots = if space == Space::Private { self.pick(&[2, 3, 4, 8, 17, 40]) } else { self.pick(&[1, 1, 1, 2]) };
        let value = self.expression(ty, 2, false);
        let layout = self.random.u8(..3);
        let array = self.array(space, ty, Role::Owned { slots, layout });
        self.kernel.arrays[array].element = ty;
        let bounds = [0, slots, 1].map(|bound| Expr::number(INT, bound));
        self.fill_loop(array, bounds, |this, slot| {
            let value = if ty.lanes == 1 { value.apply("+", slot.clone()) } else { value };
            [this.own_index(array, slot), value]
        })
    }

    /// A reduction in local memory that halves its stride between barriers.
    fn tree(&mut self) -> Option<Vec<Stmt>> {
        let shared = |&array: &usize| matches!(self.kernel.arrays[array].space, Space::Local | Space::LocalArgument);
        let array =
            (0..self.roles.len()).filter(shared).find(|&array| matches!(self.roles[array], Role::Owned { .. }))?;
        let counter = self.variable(self.index_type, None, true, true);
        self.known.pop();
        let (stride, id) = (self.read(counter), self.local_linear_id());
        let partner = id.clone().apply("+", stride.clone());
        let sides = [id.clone().compare("<", stride.clone()), partner.clone().compare("<", self.group_size())];
        let [own, other] =
            [id.clone(), partner].map(|index| Expr::new(self.kernel.arrays[array].element, Op::Load(array), [index]));
        let add = self.stmt(Kind::Store(array), [id, own.apply("+", other)], []);
        let step = self.stmt(Kind::If, [Expr::new(INT, Op::Logic("&&"), sides)], [vec![add], Vec::new()]);
        let [inside, after] = [(); 2].map(|()| self.stmt(Kind::Barrier, [], []));
        let args =
            [self.group_size().with("/", 2), stride.clone().compare(">", Expr::number(INT, 0)), stride.with(">>", 1)];
        Some(vec![self.stmt(Kind::Loop { counter, tests_first: true }, args, [vec![inside, step]]), after])
    }

    fn collective(&mut self) -> Stmt {
        let (ty, _) = self.counters();
        let value = self.expression(ty, 2, false);
        let kind = Kind::Collective {
            variable: self.variable(ty, None, false, false),
            scope: self.pick(&["work_group", "sub_group"]),
            span: self.pick(&["reduce", "scan_inclusive", "scan_exclusive"]),
            operation: self.pick(&["add", "add", "min", "max"]),
        };
        self.stmt(kind, [value], [])
    }
}
