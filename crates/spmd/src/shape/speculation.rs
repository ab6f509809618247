//! Shapes that hold for most gangs: bounds tests that all lanes pass, clamps that do not bite, rows that do not end.
//!
//! Each such operation is monotonic between breaks, so a scalar test of the lowest and highest lane tells whether a
//! gang contains a break. A gang that does takes the general path.

use super::rules::Operands;
use super::*;
use crate::ir::*;

/// A divisor this many times a gang's span is seldom crossed inside one.
const RARE_BREAK: i64 = 3;

/// An assumption about one instruction, to test before a gang starts.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub value: Value,
    /// The operand that steps from lane to lane. The other, if any, is uniform.
    pub stepping: usize,
}

impl Operands<'_> {
    /// The usual shape, its rule, and the stepping operand.
    pub fn speculate(&self) -> Option<(Shape, Rule, usize)> {
        let (gang, ty) = (self.gang, self.instruction.ty);
        let stepping = self.shapes.iter().position(|shape| !shape.is_uniform())?;
        let others_are_uniform = self.shapes[stepping + 1..].iter().all(Shape::is_uniform);
        let a = self.shapes[stepping].offsets().filter(|a| others_are_uniform && !a.is_constant())?;
        let span = a.lanes.iter().max()?.checked_sub(*a.lanes.iter().min()?)?;
        if self.source.bits() < 16 || span == 0 || span > 1 << (self.source.bits() - 6).min(24) {
            return None;
        }
        let constant = self.shapes.get(1).and_then(Shape::as_constant);
        let is_rare = |period: Option<i64>| stepping == 0 && period.is_none_or(|period| period > RARE_BREAK * span);
        let first_lanes = |zeros| Offsets { zeros, ..a.rebased(self.source, gang, a.classes) };
        let (shape, rule) = match self.instruction.op {
            Op::Compare(Predicate::Eq | Predicate::Ne) => {
                let differs = self.evaluate(0, 1)?;
                let lanes = std::iter::repeat_n(differs, gang.lanes());
                (Shape::Offsets(Offsets::new(ty, a.classes, lanes, NO_BASE)), Rule::Bases)
            }
            Op::Compare(_) => (Shape::scalars(gang, a.classes, 0), Rule::FirstLane),
            Op::Int(IntOp::UMin | IntOp::UMax | IntOp::SMin | IntOp::SMax) => {
                (Shape::Offsets(a.clone()), Rule::Keep(stepping))
            }
            Op::Cast(Cast::ZExt | Cast::SExt) => (Shape::Offsets(first_lanes(0)), Rule::FirstLane),
            Op::Int(IntOp::UDiv | IntOp::SDiv) if is_rare(constant) => {
                (Shape::scalars(gang, a.classes, 0), Rule::FirstLane)
            }
            Op::Int(IntOp::LShr | IntOp::AShr) if is_rare(Some(1 << constant?.clamp(0, 62))) => {
                (Shape::scalars(gang, a.classes, 0), Rule::FirstLane)
            }
            Op::Int(IntOp::URem | IntOp::SRem) if is_rare(constant) => {
                (Shape::Offsets(first_lanes(0)), Rule::FirstLane)
            }
            Op::Int(IntOp::And) if is_low_mask(constant?) && is_rare(constant) => {
                (Shape::Offsets(first_lanes(0)), Rule::FirstLane)
            }
            _ => return None,
        };
        Some((shape, rule, stepping))
    }
}

fn is_low_mask(mask: i64) -> bool {
    mask > 0 && mask & mask.wrapping_add(1) == 0
}
