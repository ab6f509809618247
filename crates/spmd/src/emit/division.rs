//! Integer division, which CPUs have no vector instruction for.

use super::arithmetic::mnemonic;
use super::mask::Mask;
use super::writer::{Reg, Ty, Writer};
use crate::ir::*;

impl Writer {
    /// As [`Self::divide`], for a vector of which `mask` is wanted. Most 64-bit operands are indices that would fit in 32.
    pub fn divide_lanes(
        &mut self,
        op: IntOp,
        dividend: &Reg,
        divisor: &Reg,
        constant: Option<i64>,
        mask: &Mask,
    ) -> Reg {
        let in_full = |writer: &mut Self| writer.divide(op, dividend, divisor, constant);
        let is_shift = constant.is_some_and(|constant| constant.count_ones() == 1);
        if dividend.ty.element() != Type::I64 || is_shift || constant.is_some_and(|constant| constant >> 32 != 0) {
            return in_full(self);
        }
        let divisors = self.splat(divisor, dividend.ty.lanes);
        let both = self.binary("or", dividend, &divisors);
        let is_wide = Mask::Dynamic(self.compare("ugt", &both, &both.ty.constant(u32::MAX.into())));
        let any_wide = mask.and(&is_wide, self).any(self);
        let any_wide = self.freeze(&any_wide);
        let narrowed = |writer: &mut Self| {
            let [top, bottom] = [dividend, divisor].map(|x| writer.cast("trunc", x, x.ty.with(Type::I32)));
            let op = if matches!(op, IntOp::UDiv | IntOp::SDiv) { IntOp::UDiv } else { IntOp::URem };
            let result = writer.divide(op, &top, &bottom, constant);
            Some(writer.cast("zext", &result, dividend.ty))
        };
        self.either(&any_wide, |writer| Some(in_full(writer)), narrowed).expect("both ways give a vector")
    }

    /// A division or remainder that never traps. `divisor` may be a scalar for a vector `dividend`.
    pub fn divide(&mut self, op: IntOp, dividend: &Reg, divisor: &Reg, constant: Option<i64>) -> Reg {
        let ty = dividend.ty;
        if let Some(constant) = constant.filter(|constant| !matches!(constant, 0 | -1)) {
            return self.with_constant(&mnemonic(op), dividend, constant);
        }
        let (dividend, divisor) = (self.freeze(dividend), self.freeze(divisor));
        let is_zero = self.compare("eq", &divisor, &divisor.ty.constant(0));
        let divisor = self.select(&is_zero, &divisor.ty.constant(1), &divisor);
        if ty.lanes == 1 || ty.element() == Type::I64 {
            let mut divisor = self.splat(&divisor, ty.lanes);
            if op.is_signed() {
                let lowest = self.compare("eq", &dividend, &ty.constant(1 << (ty.element().bits() - 1)));
                let negates = self.compare("eq", &divisor, &ty.constant(-1));
                let overflows = self.binary("and", &lowest, &negates);
                divisor = self.select(&overflows, &ty.constant(1), &divisor);
            }
            return self.binary(&mnemonic(op), &dividend, &divisor);
        }
        let quotient = if op.is_signed() {
            let not_poison = Ty::scalar(Type::I1).constant(0);
            let [top, bottom] =
                [&dividend, &divisor].map(|x| self.intrinsic(x.ty, "abs", &[x.clone(), not_poison.clone()]));
            let magnitude = self.float_quotient(&top, &bottom);
            let divisor = self.splat(&divisor, ty.lanes);
            let signs = self.binary("xor", &dividend, &divisor);
            let negative = self.compare("slt", &signs, &ty.constant(0));
            let negated = self.binary("sub", &ty.constant(0), &magnitude);
            self.select(&negative, &negated, &magnitude)
        } else {
            self.float_quotient(&dividend, &divisor)
        };
        if matches!(op, IntOp::UDiv | IntOp::SDiv) {
            return quotient;
        }
        let divisor = self.splat(&divisor, ty.lanes);
        let whole = self.binary("mul", &quotient, &divisor);
        self.binary("sub", &dividend, &whole)
    }

    /// An exact unsigned quotient. `(a + 0.5) / b` is at least `0.5 / b` from an integer, which the float's spare
    /// bits cover even when a reciprocal is used.
    fn float_quotient(&mut self, dividend: &Reg, divisor: &Reg) -> Reg {
        let (float, half, one) = match dividend.ty.element() {
            Type::I32 => (Type::F64, 0.5f64.to_bits() as i64, 1f64.to_bits() as i64),
            _ => (Type::F32, 0.5f32.to_bits().into(), 1f32.to_bits().into()),
        };
        let [top, bottom] = [dividend, divisor].map(|x| self.cast("uitofp", x, x.ty.with(float)));
        let top = self.with_constant("fadd", &top, half);
        let quotient = if bottom.ty.lanes == 1 {
            let reciprocal = self.binary("fdiv", &bottom.ty.constant(one), &bottom);
            let reciprocal = self.splat(&reciprocal, top.ty.lanes);
            self.binary("fmul", &top, &reciprocal)
        } else {
            self.binary("fdiv", &top, &bottom)
        };
        self.cast("fptoui", &quotient, dividend.ty)
    }
}
