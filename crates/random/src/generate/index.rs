//! Array indices, in the shapes that real kernels use and a few that tempt an optimiser into error.

use super::{Generator, Role};
use crate::ast::{Class, Expr, INT, LONG, Op, Space, Type, UINT, ULONG};

fn flatten(coordinates: Vec<Expr>, sizes: Vec<Expr>) -> Expr {
    let pairs = coordinates.into_iter().zip(sizes).rev();
    let joined = pairs.reduce(|(outer, _), (inner, size)| (outer.apply("*", size.clone()).apply("+", inner), size));
    joined.expect("there is a dimension").0
}

fn product(factors: Vec<Expr>) -> Expr {
    factors.into_iter().reduce(|a, b| a.apply("*", b)).expect("there is a dimension")
}

impl Generator {
    pub fn linear_id(&self) -> Expr {
        flatten(self.coordinates.clone(), self.sizes.clone())
    }

    fn queries(&self, name: &'static str) -> Vec<Expr> {
        (0..self.kernel.range.dimensions).map(|d| self.query(name, d)).collect()
    }

    pub fn local_linear_id(&self) -> Expr {
        flatten(self.queries("local_id"), self.queries("local_size"))
    }

    pub fn group_size(&self) -> Expr {
        product(self.queries("local_size"))
    }

    pub fn item_count(&self) -> Expr {
        product(self.sizes.clone())
    }

    /// An id, a size, a counter or a constant.
    pub fn small(&mut self, uniform: bool) -> Expr {
        let d = self.random.usize(..self.kernel.range.dimensions);
        let value = match self.random.u8(..10) {
            0 | 1 => Expr::number(INT, self.random.i64(0..9)),
            2 if self.features.groups => {
                let names = ["group_id", "num_groups", "local_size", "local_id", "local_id", "local_id"];
                let name = self.pick(&names[..if uniform { 3 } else { 6 }]);
                self.query(name, d)
            }
            3 | 4 if !uniform => self.coordinates[d].clone(),
            choice => {
                let fitting: Vec<_> =
                    self.known.iter().filter(|known| known.small && known.uniform >= uniform).collect();
                // The newest is the innermost loop's counter.
                let index = if choice > 7 { fitting.len() - 1 } else { self.random.usize(..fitting.len()) };
                self.read(fitting[index].number)
            }
        };
        value.to(self.index_type)
    }

    pub fn affine(&mut self, uniform: bool) -> Expr {
        let mut sum = if !uniform && self.percent(40) { self.linear_id() } else { self.small(uniform) };
        if self.percent(35) {
            let stride =
                if self.percent(50) { self.small(true) } else { Expr::number(INT, self.pick(&[2, 3, 4, 8, 16])) };
            sum = sum.apply("*", stride);
        }
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            let sign = if self.index_type.class == Class::Signed && self.percent(30) { "-" } else { "+" };
            let term = self.small(uniform);
            sum = sum.apply(sign, if self.percent(20) { term.apply("*", self.sizes[0].clone()) } else { term });
        }
        sum
    }

    /// Anywhere within reach of a buffer's start.
    pub fn free_index(&mut self, depth: u32, uniform: bool) -> Expr {
        let base = self.affine(uniform);
        if !self.features.odd_indices || self.percent(30) {
            return base;
        }
        let (bound, step) = (self.small(true).with("+", 1), self.random.i64(1..20));
        let odd = match self.random.u8(..11) {
            0 => Expr::new(
                INT,
                Op::Apply("clamp"),
                [base.to(INT).with("-", step), Expr::number(INT, 0), self.sizes[0].clone().to(INT).with("-", 1)],
            ),
            1 => base.apply(self.pick(&["min", "max"]), bound),
            2 => base.apply(self.pick(&["^", "&", "|"]), bound),
            3 => base.with(self.pick(&["^", "&", "/", "%"]), 1 << (step % 6)),
            4 => base.apply(self.pick(&["/", "%"]), bound),
            5 => base.clone().apply("/", bound.clone()).with("*", step).apply("+", base.apply("%", bound)),
            6 => base.with(self.pick(&[">>", "<<"]), step % 3),
            7 => base
                .with("+", self.pick(&[0, 120, 250, 32760]))
                .to(Type::scalar(self.pick(&[Class::Signed, Class::Unsigned]), self.pick(&[8, 16]))),
            // Wraps in 32 bits for some work-items, and is then widened.
            8 => base.to(UINT).with("-", step).to(ULONG).with("%", 1021),
            9 => {
                let wrapped = base.to(INT).with("+", i64::from(i32::MAX) - step).to(LONG);
                wrapped.clone().with(">>", 28).apply("+", wrapped.with("&", 63))
            }
            _ => self.below(depth, uniform, Expr::number(INT, 200)),
        };
        if self.percent(30) { odd.to(self.index_type).apply("+", self.small(uniform)) } else { odd }
    }

    /// From 0 up to `limit`.
    pub fn below(&mut self, depth: u32, uniform: bool, limit: Expr) -> Expr {
        let ty = self.data_type().with_lanes(1);
        let value =
            if depth > 0 && self.percent(40) { self.expression(ty, depth - 1, uniform) } else { self.affine(uniform) };
        let name = self.pick(&["%", "%", "min"]);
        value.to(UINT).apply(name, if name == "min" { limit.with("-", 1) } else { limit })
    }

    pub fn slot(&mut self, slots: i64, depth: u32) -> Expr {
        let uniform = self.percent(50);
        match slots == 1 || self.percent(50) {
            true => Expr::number(INT, self.random.i64(..).rem_euclid(slots)),
            false => self.below(depth, uniform, Expr::number(INT, slots)),
        }
    }

    /// Where this work-item keeps `slot` in an array of which it owns a part.
    pub fn own_index(&self, array: usize, slot: Expr) -> Expr {
        let Role::Owned { slots, layout } = self.roles[array] else { unreachable!() };
        let space = self.kernel.arrays[array].space;
        let (id, count) = match space {
            Space::Private => return slot,
            Space::Global => (self.linear_id(), self.item_count()),
            _ => (self.local_linear_id(), self.group_size()),
        };
        let reversed = |all: &[Expr]| all.iter().rev().cloned().collect();
        let id = match layout {
            2 => count.clone().with("-", 1).apply("-", id),
            3 if space == Space::Global => flatten(reversed(&self.coordinates), reversed(&self.sizes)),
            4 if space == Space::Global => id.with("^", 5),
            6 if space == Space::Global => id.with("*", 3).with("+", 1),
            _ => id,
        };
        match (slots, layout % 2) {
            (1, _) => id,
            (_, 0) => id.with("*", slots).apply("+", slot),
            _ => id.apply("+", count.apply("*", slot)),
        }
    }

    /// An element that this work-item can probably read. `None` if the array has none.
    pub fn readable_index(&mut self, array: usize, depth: u32, uniform: bool) -> Option<Expr> {
        let shared = matches!(self.kernel.arrays[array].space, Space::Local | Space::LocalArgument);
        let role = self.roles[array];
        Some(match role {
            Role::Input => self.free_index(depth, uniform),
            Role::Counters { bins, .. } if shared => self.below(depth, uniform, Expr::number(INT, bins)),
            Role::Owned { slots, .. } if shared && (uniform || self.percent(70)) => {
                let count = self.group_size().with("*", slots);
                match self.random.u8(..4) {
                    0 if !uniform => count.with("-", 1).apply("-", self.local_linear_id()),
                    1 => self.free_index(depth, uniform).to(UINT).apply("%", count),
                    _ => self.below(depth, uniform, count),
                }
            }
            Role::Owned { slots, .. } if !uniform => {
                let slot = self.slot(slots, depth);
                self.own_index(array, slot)
            }
            _ => return None,
        })
    }
}
