//! The shape of an instruction's result, from the shapes of its operands.

use super::bits::result_zeros;
use super::*;
use crate::ir::*;

pub struct Operands<'a> {
    pub gang: Gang,
    pub instruction: &'a Instruction,
    /// The type of the first operand.
    pub source: Type,
    pub shapes: &'a [Shape],
}

impl Operands<'_> {
    /// A shape that holds for certain, where one better than a vector is known.
    pub fn exact(&self) -> Option<(Shape, Rule)> {
        let offsets: smallvec::SmallVec<[&Offsets; 4]> =
            self.shapes.iter().map(Shape::offsets).collect::<Option<_>>()?;
        let patterned = self.fold(&offsets).or_else(|| self.linear(&offsets)).or_else(|| self.low_bits(&offsets));
        if let Some((result, rule)) = patterned {
            return Some((Shape::Offsets(result), rule));
        }
        if offsets.iter().all(|operand| operand.is_flat(self.gang)) {
            let zeros = self.scalar_zeros(&offsets).min(self.instruction.ty.bits().saturating_sub(1));
            return Some((Shape::scalars(self.gang, self.identities(), zeros), Rule::FirstLane));
        }
        self.within_alignment(&offsets).or_else(|| self.uniform_choice()).map(|shape| (shape, Rule::FirstLane))
    }

    pub fn vector(&self) -> Shape {
        Shape::vectors(self.gang, self.identities(), self.guess())
    }

    pub fn identities(&self) -> Classes {
        let each = self.shapes.iter().map(|shape| shape.identities(self.gang));
        each.fold(Classes::default(), |all, one| all.meet(one, self.gang.parts()))
    }

    fn make(&self, classes: Classes, zeros: u32, lane: impl Fn(usize) -> i64) -> Offsets {
        Offsets::new(self.instruction.ty, classes, (0..self.gang.lanes()).map(lane), zeros)
    }

    /// The operation on known numbers.
    pub fn evaluate(&self, a: i64, b: i64) -> Option<i64> {
        fold::evaluate(&self.instruction.op, self.instruction.ty, self.source, [a, b, 0])
    }

    fn fold(&self, operands: &[&Offsets]) -> Option<(Offsets, Rule)> {
        if !operands.iter().all(|operand| operand.is_constant()) {
            return None;
        }
        let lane = |lane: usize| {
            let inputs = [0, 1, 2].map(|operand| operands.get(operand).map_or(0, |operand| operand.lanes[lane]));
            fold::evaluate(&self.instruction.op, self.instruction.ty, self.source, inputs)
        };
        let lanes = (0..self.gang.lanes()).map(lane).collect::<Option<Vec<_>>>()?;
        Some((self.make(Classes::default(), NO_BASE, |lane| lanes[lane]), Rule::Bases))
    }

    fn linear(&self, operands: &[&Offsets]) -> Option<(Offsets, Rule)> {
        let ty = self.instruction.ty;
        let op = match self.instruction.op {
            _ if ty == Type::I1 => return None,
            Op::Offset => IntOp::Add,
            Op::Int(op) => op,
            Op::Cast(Cast::Trunc) => {
                let a = operands[0];
                return Some((self.make(a.classes, a.zeros, |lane| a.lanes[lane]), Rule::Bases));
            }
            _ => return None,
        };
        let (a, b) = (operands[0], operands[1]);
        let zeros = match (op, a.as_constant(), b.as_constant()) {
            (IntOp::Add | IntOp::Sub, ..) => a.zeros.min(b.zeros),
            (IntOp::Mul, _, Some(factor)) => a.zeros + factor.trailing_zeros(),
            (IntOp::Mul, Some(factor), _) => b.zeros + factor.trailing_zeros(),
            (IntOp::Shl, _, Some(shift)) if (0..ty.bits().into()).contains(&shift) => a.zeros + shift as u32,
            (IntOp::ScaleDown, _, Some(shift))
                if a.lanes.iter().all(|lane| i64::from(lane.trailing_zeros()) >= shift && lane.abs() < 1 << 28) =>
            {
                a.zeros.saturating_sub(shift as u32)
            }
            _ => return None,
        };
        let classes = a.classes.meet(b.classes, self.gang.parts());
        Some((self.make(classes, zeros, |lane| op.evaluate(ty, a.lanes[lane], b.lanes[lane])), Rule::Bases))
    }

    /// Logic that touches only the bits in which the base is zero.
    fn low_bits(&self, operands: &[&Offsets]) -> Option<(Offsets, Rule)> {
        let (Op::Int(op), &[a, b]) = (&self.instruction.op, operands) else { return None };
        if !b.is_constant() || a.is_constant() || self.instruction.ty == Type::I1 {
            return None;
        }
        let high_bits_are = |fill: i64| b.lanes.iter().all(|mask| mask >> a.zeros == fill);
        let zeros = match op {
            IntOp::And if high_bits_are(0) => NO_BASE,
            IntOp::And if high_bits_are(-1) => a.zeros,
            IntOp::Or | IntOp::Xor if high_bits_are(0) => a.zeros,
            _ => return None,
        };
        let lane = |lane: usize| op.evaluate(self.source, a.lanes[lane], b.lanes[lane]);
        Some((self.make(a.classes, zeros, lane), Rule::Keep(0)))
    }

    /// Operations that treat high and low bits apart, where no part's lanes carry into the bits of its base.
    fn within_alignment(&self, operands: &[&Offsets]) -> Option<Shape> {
        let (a, gang) = (*operands.first()?, self.gang);
        let constant = operands.get(1).map_or(Some(0), |b| b.as_constant())?;
        let z = Some(a.zeros).filter(|&zeros| zeros != NO_BASE)?;
        let high = |part: usize| a.part(gang, part)[0] >> z;
        if (0..gang.parts()).any(|part| a.part(gang, part).iter().any(|lane| lane >> z != high(part))) {
            return None;
        }
        let classes = Classes::by(gang.parts(), |part| (a.classes.leader(part), high(part)));
        let high_zeros = match self.instruction.op {
            Op::Int(IntOp::And) => z.max(constant.trailing_zeros()),
            Op::Int(IntOp::Or | IntOp::Xor) | Op::Cast(Cast::ZExt | Cast::SExt) => z,
            Op::Int(IntOp::LShr | IntOp::AShr) => z.saturating_sub(constant as u32),
            Op::Compare(predicate) => {
                use Predicate::*;
                let bound = match predicate {
                    Ult | Slt | Uge | Sge => constant,
                    Ugt | Sgt | Ule | Sle => constant.wrapping_add(1),
                    Eq | Ne => return None,
                };
                return (bound.trailing_zeros() >= z).then(|| Shape::scalars(gang, classes, 0));
            }
            _ => return None,
        };
        let low = |lane: usize| self.evaluate(a.lanes[lane] & !(-1 << z), constant).unwrap_or(0);
        let results = self.make(classes, high_zeros.min(self.instruction.ty.bits() - 1), low);
        Some(Shape::Offsets(results.rebased(self.instruction.ty, gang, classes)))
    }

    fn uniform_choice(&self) -> Option<Shape> {
        let [condition, a, b] = self.shapes else { return None };
        let chosen = self.instruction.op == Op::Select && condition.is_uniform();
        chosen.then(|| a.join(b, self.instruction.ty, self.gang)).filter(|shape| shape.offsets().is_some())
    }

    fn scalar_zeros(&self, operands: &[&Offsets]) -> u32 {
        result_zeros(&self.instruction.op, |operand| operands[operand].lane_zeros())
    }

    fn guess(&self) -> Option<i64> {
        let guess = |operand: usize| self.shapes[operand].guess(self.gang);
        let constant = self.shapes.get(1).and_then(Shape::as_constant);
        match (&self.instruction.op, constant) {
            _ if (0..self.shapes.len()).all(|operand| guess(operand) == Some(0)) => Some(0),
            (Op::Int(IntOp::Add) | Op::Offset, _) => guess(0)?.checked_add(guess(1)?),
            (Op::Int(IntOp::Sub), _) => guess(0)?.checked_sub(guess(1)?),
            (Op::Int(IntOp::Mul), Some(factor)) => guess(0)?.checked_mul(factor),
            (Op::Int(IntOp::Shl), Some(shift @ 0..=32)) => guess(0)?.checked_mul(1 << shift),
            (Op::Int(IntOp::UMin | IntOp::UMax | IntOp::SMin | IntOp::SMax), _) => join_guesses(guess(0), guess(1)),
            (Op::Select, _) => join_guesses(guess(1), guess(2)),
            (Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt), _) => guess(0),
            (Op::Int(op @ (IntOp::And | IntOp::Or | IntOp::Xor)), _) if guess(0) == Some(0) => {
                self.piecewise_guess(*op, guess(1)?, None)
            }
            (Op::Int(op), _) if guess(1) == Some(0) => self.piecewise_guess(*op, guess(0)?, constant),
            _ => None,
        }
    }

    /// Dividing or masking by something large seldom disturbs the lanes of one vector.
    fn piecewise_guess(&self, op: IntOp, step: i64, constant: Option<i64>) -> Option<i64> {
        let span = step.checked_mul(self.gang.width.into())?.checked_abs()?;
        let is_large = |period: fn(i64) -> i64| constant.is_none_or(|constant| period(constant) >= span);
        match (op, constant) {
            (IntOp::LShr | IntOp::AShr | IntOp::ScaleDown, Some(shift @ 0..=32))
                if (step % (1 << shift) * i64::from(self.gang.width)).abs() < 1 << shift =>
            {
                Some(step / (1 << shift))
            }
            (IntOp::LShr | IntOp::AShr, _) if is_large(|shift| 1 << shift.clamp(0, 62)) => Some(0),
            (IntOp::UDiv | IntOp::SDiv, _) if is_large(|divisor| divisor) => Some(0),
            (IntOp::URem | IntOp::SRem, _) if is_large(|divisor| divisor) => Some(step),
            (IntOp::And, Some(mask)) if mask & (span - 1) == 0 => Some(0),
            (IntOp::And, _) if is_large(|mask| mask.saturating_add(1).saturating_abs()) => Some(step),
            (IntOp::Xor | IntOp::Or, _) if is_large(|mask| 1 << mask.trailing_zeros().min(62)) => Some(step),
            _ => None,
        }
    }
}
