//! Operations across the lanes of one vector, which are the members of a sub-group.

use super::Widener;
use super::mask::Mask;
use super::writer::{Reg, Ty, Writer};
use crate::ir::*;

impl Widener<'_, '_> {
    pub(super) fn collective(&mut self, value: Value) {
        let Instruction { op, operands, .. } = &self.defs[value];
        if *op == Op::SubGroupBarrier {
            return;
        }
        let ty = self.held_type(value);
        self.define(value, |this, part| {
            let (x, mask) = (this.vector(operands[0], part), this.masks[part].clone());
            match *op {
                Op::Ballot => {
                    let votes = mask.and(&Mask::Dynamic(x), this.writer()).bits(this.writer());
                    this.writer().cast("trunc", &votes, ty)
                }
                Op::Shuffle => {
                    let lanes = this.narrowest(operands[1], part);
                    this.writer().look_up(&x, &lanes)
                }
                Op::Fold(op, span) => {
                    let folded = this.writer().fold(op, span, &x, &mask);
                    if ty.lanes == 1 { this.writer().lane(&folded, 0) } else { folded }
                }
                _ => unreachable!("{op:?} is no collective"),
            }
        });
    }
}

impl FoldOp {
    /// The value that changes nothing.
    pub(super) fn identity(self, ty: Ty) -> Reg {
        let element = ty.element();
        let float = |value: f64| match element {
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits() as i64,
        };
        let lowest = i64::MIN >> (64 - element.bits());
        ty.constant(match (self, element.is_float()) {
            (Self::Add, true) => float(-0.0),
            (Self::Mul, true) => float(1.0),
            (Self::Min, true) => float(f64::INFINITY),
            (Self::Max, true) => float(f64::NEG_INFINITY),
            (Self::Mul, _) => 1,
            (Self::Min, _) => !lowest,
            (Self::Max, _) => lowest,
            (Self::UMin | Self::And, _) => -1,
            _ => 0,
        })
    }
}

impl Writer {
    pub fn combine(&mut self, op: FoldOp, a: &Reg, b: &Reg) -> Reg {
        let integer = match (op, a.ty.element().is_float()) {
            (FoldOp::Add, true) => return self.binary("fadd", a, b),
            (FoldOp::Mul, true) => return self.binary("fmul", a, b),
            (FoldOp::Min, true) => return self.intrinsic(a.ty, "minnum", &[a.clone(), b.clone()]),
            (FoldOp::Max, true) => return self.intrinsic(a.ty, "maxnum", &[a.clone(), b.clone()]),
            (FoldOp::Add, _) => IntOp::Add,
            (FoldOp::Mul, _) => IntOp::Mul,
            (FoldOp::Min, _) => IntOp::SMin,
            (FoldOp::Max, _) => IntOp::SMax,
            (FoldOp::UMin, _) => IntOp::UMin,
            (FoldOp::UMax, _) => IntOp::UMax,
            (FoldOp::And, _) => IntOp::And,
            (FoldOp::Or, _) => IntOp::Or,
            (FoldOp::Xor, _) => IntOp::Xor,
        };
        self.integer(integer, a, b)
    }

    /// Folds the active lanes of `x`: a butterfly for a reduction, doubling shifts for a scan.
    pub fn fold(&mut self, op: FoldOp, span: Span, x: &Reg, mask: &Mask) -> Reg {
        let (identity, width) = (op.identity(x.ty), x.ty.lanes as usize);
        let shifted = |this: &mut Self, x: &Reg, fill: &Reg, by: usize| {
            let picks: Vec<_> = (0..width).map(|lane| Some(lane.checked_sub(by).unwrap_or(width + lane))).collect();
            this.shuffle(x, fill, &picks)
        };
        let mut x = mask.blend(x, &identity, self);
        let reach = if let Span::Cluster(lanes) = span { width.min(lanes as usize) } else { width };
        for step in (0..reach.max(1).ilog2()).map(|power| 1 << power) {
            let other = match span {
                Span::Cluster(_) => self.rearrange(&x, width as u32, |lane| Some(lane ^ step)),
                _ => shifted(self, &x, &identity, step),
            };
            x = self.combine(op, &x, &other);
        }
        if span != Span::Exclusive {
            return x;
        }
        // The specification's identity of addition is the positive zero.
        let x = shifted(self, &x, &identity, 1);
        if op == FoldOp::Add && x.ty.element().is_float() { self.with_constant("fadd", &x, 0) } else { x }
    }

    /// The elements of `table` at `indices`, which wrap at its length.
    pub fn look_up(&mut self, table: &Reg, indices: &Reg) -> Reg {
        let indices = self.freeze(indices);
        let indices = self.with_constant("and", &indices, i64::from(table.ty.lanes) - 1);
        (0..indices.ty.lanes as usize).fold(table.ty.with_lanes(indices.ty.lanes).undefined(), |result, lane| {
            let index = self.lane(&indices, lane);
            let element = self.extract(table, &index);
            self.insert(&result, &element, lane)
        })
    }
}
