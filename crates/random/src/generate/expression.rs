//! Expressions whose result is the same on every conforming device.

use super::{Generator, Role};
use crate::arithmetic::{bounds, from_real};
use crate::ast::{Expr, INT, Op, Type};

const COMPARISONS: [&str; 8] = ["<", "<", "<=", ">", ">=", ">=", "==", "!="];
/// Each with its number of arguments. The plain ones come first.
const INTEGER_OPERATIONS: (&[(&str, usize)], usize) = (
    &[
        ("+", 2),
        ("+", 2),
        ("-", 2),
        ("*", 2),
        ("^", 2),
        ("&", 2),
        ("|", 2),
        ("<<", 2),
        (">>", 2),
        ("/", 2),
        ("%", 2),
        ("~", 1),
        ("min", 2),
        ("max", 2),
        ("mul_hi", 2),
        ("hadd", 2),
        ("add_sat", 2),
        ("sub_sat", 2),
        ("rotate", 2),
        ("popcount", 1),
        ("clz", 1),
        ("bitselect", 3),
    ],
    7,
);
const REAL_OPERATIONS: (&[(&str, usize)], usize) = (
    &[
        ("+", 2),
        ("+", 2),
        ("-", 2),
        ("*", 2),
        ("fma", 3),
        ("/", 2),
        ("sqrt", 1),
        ("fabs", 1),
        ("floor", 1),
        ("rint", 1),
    ],
    5,
);

impl Generator {
    /// If `uniform`, the same for all work-items of a group.
    pub fn expression(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty, uniform) };
        match self.random.u8(..20) {
            0..2 => self.leaf(ty, uniform),
            2..7 => self.load(ty, depth, uniform).unwrap_or_else(|| self.leaf(ty, uniform)),
            7 | 8 => {
                let other = self.data_type();
                let value = self.expression(other, depth, uniform);
                self.reshape(value, ty)
            }
            9 if self.features.divergence => {
                let condition = match ty.lanes > 1 && self.percent(50) {
                    true => self.comparison(ty, depth, uniform),
                    false => self.condition(depth, uniform),
                };
                let [yes, no] = [(); 2].map(|()| self.expression(ty, depth, uniform));
                Expr::new(ty, Op::Choose, [condition, yes, no])
            }
            10 if ty.lanes > 1 => Expr::new(
                ty,
                Op::Gather,
                Vec::from_iter((0..ty.lanes).map(|_| self.expression(ty.with_lanes(1), depth.min(1), uniform))),
            ),
            _ => self.operation(ty, depth, uniform),
        }
    }

    fn operation(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        let (all, plain) = if ty.is_real() { REAL_OPERATIONS } else { INTEGER_OPERATIONS };
        let (name, count) = self.pick(if self.features.odd_operations { all } else { &all[..plain] });
        let mut args: Vec<_> = (0..count)
            .map(|index| {
                let uniform = uniform || index > 0 && self.percent(25);
                self.expression(ty, depth, uniform)
            })
            .collect();
        if name == "sqrt" {
            args = vec![Expr::new(ty, Op::Apply("fabs"), args)];
        } else if matches!(name, "/" | "%") && !ty.is_real() {
            let (zero, divisor) = (Expr::number(ty, 0), args[1].clone());
            if ty.lanes == 1 && self.percent(50) {
                // The divisor is zero only in work-items that do not divide.
                let quotient = Expr::new(ty, Op::Apply(name), args);
                return Expr::new(ty, Op::Choose, [divisor.compare(">", zero.clone()), quotient, zero]);
            }
            args[1] = divisor.with("|", 1).with("&", !2);
        }
        Expr::new(ty, Op::Apply(name), args)
    }

    /// Changes the lanes and then the element type.
    fn reshape(&mut self, value: Expr, ty: Type) -> Expr {
        let (from, shape) = (value.ty, value.ty.with_lanes(ty.lanes));
        let shaped = if from.lanes > 1 && (from.lanes != ty.lanes || self.percent(20)) {
            Expr::new(shape, Op::Swizzle((0..ty.lanes).map(|_| self.random.usize(..from.lanes)).collect()), [value])
        } else if from.lanes < ty.lanes {
            let lanes = (0..ty.lanes).map(|lane| if lane % 2 == 0 { value.clone() } else { self.constant(from) });
            Expr::new(shape, Op::Gather, Vec::from_iter(lanes))
        } else {
            value
        };
        shaped.to(ty)
    }

    fn constant(&mut self, ty: Type) -> Expr {
        if ty.is_real() {
            let value = if self.percent(50) {
                self.random.f64() * 4.0 - 1.0
            } else {
                self.pick(&[0.0, -0.0, 1.0, 0.5, -2.0, 1e-20, 1e20])
            };
            return Expr::new(ty, Op::Constant(from_real(ty, value)), []);
        }
        let (least, most) = bounds(ty);
        let choices = [
            self.random.i64(-4..17),
            self.random.i64(0..5),
            1 << self.random.u32(..ty.bits),
            self.random.i64(..),
            least as i64,
            most as i64,
        ];
        let count = if self.percent(60) { 2 } else { 6 };
        Expr::number(ty, self.pick(&choices[..count]))
    }

    fn leaf(&mut self, ty: Type, uniform: bool) -> Expr {
        let fitting: Vec<_> =
            self.known.iter().filter(|known| !known.small && known.uniform >= uniform).copied().collect();
        let value = match self.random.u8(..10) {
            0 | 1 => return self.constant(ty),
            2 => self.small(uniform),
            3 if !uniform && self.percent(20) => self.query("global_id", 0),
            _ => {
                let values: [_; 3] = [(); 3].map(|()| self.pick(&fitting)).map(|known| self.read(known.number));
                values.iter().find(|value| value.ty == ty).unwrap_or(&values[0]).clone()
            }
        };
        self.reshape(value, ty)
    }

    fn load(&mut self, ty: Type, depth: u32, uniform: bool) -> Option<Expr> {
        let array = self.random.usize(..self.roles.len());
        let element = self.kernel.arrays[array].element;
        let widens = self.roles[array] == Role::Input && element.lanes == 1;
        let index = self.readable_index(array, depth, uniform)?;
        // `vload` takes an unsigned index.
        let (loaded, index) = if widens && ty.lanes > 1 {
            (element.with_lanes(ty.lanes), index.with("max", 0))
        } else {
            (element, index)
        };
        Some(self.reshape(Expr::new(loaded, Op::Load(array), [index]), ty))
    }

    fn comparison(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        let [a, b] = [(); 2].map(|()| self.expression(ty, depth, uniform));
        a.compare(self.pick(&COMPARISONS), b)
    }

    pub fn condition(&mut self, depth: u32, uniform: bool) -> Expr {
        let name = self.pick(&COMPARISONS);
        match self.random.u8(..10) {
            0 | 1 if depth > 0 => {
                let sides = [(); 2].map(|()| self.condition(depth - 1, uniform));
                Expr::new(INT, Op::Logic(self.pick(&["&&", "&&", "||"])), sides)
            }
            0..4 => self.affine(uniform).compare(name, self.affine(true)),
            4 if !uniform => {
                let d = self.random.usize(..self.sizes.len());
                let edge = self.sizes[d].clone().with(self.pick(&["-", "-", "/"]), self.random.i64(1..4));
                self.coordinates[d].clone().compare(name, edge)
            }
            5 => self
                .small(uniform)
                .with(self.pick(&["&", "%"]), self.pick(&[1, 2, 3, 16]))
                .compare("==", Expr::number(INT, 0)),
            _ => {
                let ty = self.data_type().with_lanes(1);
                self.comparison(ty, depth.min(1), uniform)
            }
        }
    }
}
