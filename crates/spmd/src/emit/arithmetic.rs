//! Element-wise operations, on scalars and vectors alike.

use super::Emitter;
use super::arena::Arena;
use super::writer::{Reg, Ty, Writer};
use crate::ir::*;

/// LLVM spells most operations as our names in lower case.
pub fn mnemonic(op: impl std::fmt::Debug) -> String {
    format!("{op:?}").to_lowercase()
}

impl Emitter<'_> {
    pub(super) fn operation(&mut self, Instruction { op, ty, operands, .. }: &Instruction, inputs: &[Reg]) -> Reg {
        let (writer, a) = (&mut self.writer, &inputs[0]);
        let ty = a.ty.with(*ty);
        match *op {
            Op::Offset => writer.binary("add", a, &inputs[1]),
            Op::Int(op) if op.is_division() => writer.divide(op, a, &inputs[1], self.defs.as_constant(operands[1])),
            Op::Int(op) => writer.integer(op, a, &inputs[1]),
            Op::Compare(predicate) => writer.compare(&mnemonic(predicate), a, &inputs[1]),
            Op::FloatCompare(predicate) => writer.compare(predicate, a, &inputs[1]),
            Op::Float(FloatOp::FNeg) => writer.pure(ty, format!("fneg {a}")),
            Op::Float(op) => writer.binary(&mnemonic(op), a, &inputs[1]),
            Op::Cast(cast) => writer.cast(&mnemonic(cast), a, ty),
            Op::Select => writer.select(a, &inputs[1], &inputs[2]),
            // The flag keeps the result defined for every input.
            Op::Intrinsic(name @ ("abs" | "ctlz" | "cttz")) => {
                writer.intrinsic(ty, name, &[a.clone(), Ty::scalar(Type::I1).constant(0)])
            }
            Op::Intrinsic(name) => writer.intrinsic(ty, name, inputs),
            Op::RsqrtEstimate => self.rsqrt_estimate(a),
            Op::PairedProducts => writer.paired_products(a, &inputs[1]),
            Op::AddressSpace => self.address_space(a, &inputs[1]),
            _ => unreachable!("{op:?} is not element-wise"),
        }
    }

    /// Always the instruction for a whole register, so that every width gives the same bits.
    fn rsqrt_estimate(&mut self, x: &Reg) -> Reg {
        let (target, size) = (self.writer.target, x.ty.element().bytes());
        let (native, lanes) = (target.vector_bytes as usize / size as usize, x.ty.lanes as usize);
        let pieces = (0..lanes).step_by(native).map(|first| {
            let piece = self.writer.rearrange(x, native as u32, |lane| Some((first + lane).min(lanes - 1)));
            let (name, extra) = target.rsqrt_intrinsic(size);
            self.writer.pure(piece.ty, format!("call {} @llvm.{name}({piece}{extra})", piece.ty))
        });
        let pieces: Vec<_> = pieces.collect();
        self.writer.permute(&pieces, &(0..lanes).map(|lane| Some((lane / native, lane % native))).collect::<Vec<_>>())
    }

    /// The numbers are the SPIR address spaces.
    fn address_space(&mut self, address: &Reg, local_argument_bytes: &Reg) -> Reg {
        let (writer, space) = (&mut self.writer, address.ty.with(Type::I32));
        let start = writer.cast("ptrtoint", &Arena::start(), Ty::scalar(Type::I64));
        let start = writer.splat(&start, address.ty.lanes);
        let offset = writer.binary("sub", address, &start);
        let end = writer.cast("zext", local_argument_bytes, address.ty);
        let end = writer.with_constant("add", &end, self.arena.bytes as i64);
        let in_arena = writer.compare("ule", &offset, &end);
        let is_private = writer.compare("ult", &offset, &offset.ty.constant(self.arena.local_start as i64));
        let shared = writer.select(&in_arena, &space.constant(3), &space.constant(1));
        writer.select(&is_private, &space.constant(0), &shared)
    }
}

impl Writer {
    /// Any integer operation but division.
    pub fn integer(&mut self, op: IntOp, a: &Reg, b: &Reg) -> Reg {
        match op {
            IntOp::UMin | IntOp::UMax | IntOp::SMin | IntOp::SMax => {
                self.intrinsic(a.ty, &mnemonic(op), &[a.clone(), b.clone()])
            }
            IntOp::ScaleDown => self.binary("ashr", a, b),
            _ => self.binary(&mnemonic(op), a, b),
        }
    }

    /// In the form that LLVM selects a multiply-add instruction for.
    fn paired_products(&mut self, a: &Reg, b: &Reg) -> Reg {
        let lanes = a.ty.lanes;
        let [a, b] = [a, b].map(|packed| {
            let halves = self.cast("bitcast", packed, Ty::new(Type::I16, 2 * lanes));
            self.cast("sext", &halves, halves.ty.with(Type::I32))
        });
        let products = self.binary("mul", &a, &b);
        let [low, high] = [0, 1].map(|half| self.rearrange(&products, lanes, |lane| Some(2 * lane + half)));
        self.binary("add", &low, &high)
    }
}
