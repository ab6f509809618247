//! Tests, before a gang starts, that the shapes assumed for it hold.

use super::Widener;
use super::arithmetic::mnemonic;
use super::writer::{Reg, Ty};
use crate::ir::*;
use crate::shape::Guard;

impl Widener<'_, '_> {
    pub(super) fn guards_hold(&mut self) -> Reg {
        let mut all = Ty::scalar(Type::I1).constant(1);
        let mut tested = Vec::new();
        for &guard in &self.shapes.guards {
            for &operand in &self.defs[guard.value].operands {
                assert!(self.make_ready(operand), "a guard's operands can be computed first");
            }
            let classes = self.shape(self.defs[guard.value].operands[guard.stepping]).classes();
            for leader in classes.leaders(self.gang.parts()) {
                for test in self.tests(guard, leader) {
                    if !tested.contains(&test) {
                        all = self.writer().binary("and", &all, &test);
                        tested.push(test);
                    }
                }
            }
        }
        self.writer().freeze(&all)
    }

    /// For one class of the stepping operand: its lanes do not wrap, and no break lies between them.
    fn tests(&mut self, Guard { value, stepping }: Guard, leader: usize) -> Vec<Reg> {
        let instruction @ Instruction { op, operands, .. } = &self.defs[value];
        let offsets = self.shape(operands[stepping]).offsets().expect("a stepping operand has offsets");
        let lanes = self.members(offsets.classes, leader).flat_map(|part| offsets.part(self.gang, part)).copied();
        let (least, most) = lanes.fold((i64::MAX, i64::MIN), |(least, most), lane| (least.min(lane), most.max(lane)));
        let [low, high] = [least, most].map(|offset| self.at_offset(operands[stepping], leader, offset));
        let other = operands.get(1 - stepping).map(|&other| self.scalar(other, 0));
        let signed = match *op {
            Op::Int(op) => op.is_signed(),
            Op::Compare(predicate) => predicate.is_signed(),
            _ => *op == Op::Cast(Cast::SExt),
        };
        let at_most = if signed { "sle" } else { "ule" };
        let in_order = self.writer().compare(at_most, &low, &high);
        let Some(other) = other else { return vec![in_order] };
        let [at_low, at_high] = [&low, &high].map(|lane| {
            let mut inputs = [lane.clone(), other.clone()];
            inputs.rotate_left(stepping);
            self.emitter.operation(instruction, &inputs)
        });
        let writer = self.writer();
        let unbroken = match *op {
            Op::Compare(Predicate::Eq | Predicate::Ne) => {
                let distance = writer.binary("sub", &other, &low);
                return vec![writer.compare(&mnemonic(Predicate::Ugt), &distance, &distance.ty.constant(most - least))];
            }
            Op::Int(IntOp::UMin | IntOp::SMin) => writer.compare(at_most, &high, &other),
            Op::Int(IntOp::UMax | IntOp::SMax) => writer.compare(at_most, &other, &low),
            Op::Int(IntOp::URem | IntOp::SRem | IntOp::And) => {
                let rise = writer.binary("sub", &at_high, &at_low);
                writer.compare("eq", &rise, &rise.ty.constant(most - least))
            }
            _ => writer.compare("eq", &at_low, &at_high),
        };
        vec![in_order, unbroken]
    }
}
