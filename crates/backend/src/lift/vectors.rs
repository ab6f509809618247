//! Instructions that only move the scalars of vectors and aggregates.

use super::*;

impl Lifter {
    pub(super) fn rearrangement(&mut self, instruction: llvm::Value) -> Result<Scalars, Error> {
        let mut first = self.scalars(instruction.operand(0))?;
        match instruction.opcode().expect("an instruction") {
            LLVMBitCast => return self.repack(&first, instruction.operand(0).ty(), instruction.ty()),
            LLVMExtractElement => {
                let index = self.scalar(instruction.operand(1))?;
                let chosen =
                    (1..first.len()).fold(first[0], |other, lane| self.if_lane(index, lane, first[lane], other));
                return Ok(smallvec![chosen]);
            }
            LLVMInsertElement => {
                let (element, index) = (self.scalar(instruction.operand(1))?, self.scalar(instruction.operand(2))?);
                first.iter_mut().enumerate().for_each(|(lane, old)| *old = self.if_lane(index, lane, element, *old));
            }
            LLVMShuffleVector => {
                first.extend(self.scalars(instruction.operand(1))?);
                return Ok(instruction.shuffle_mask().into_iter().map(|pick| first[pick.max(0) as usize]).collect());
            }
            LLVMExtractValue => return Ok(first[self.member_range(instruction)?].into()),
            _ => {
                let (range, member) = (self.member_range(instruction)?, self.scalars(instruction.operand(1))?);
                first[range].copy_from_slice(&member);
            }
        }
        Ok(first)
    }

    /// `chosen` if `index` is `lane`, else `other`.
    fn if_lane(&mut self, index: Value, lane: usize, chosen: Value, other: Value) -> Value {
        match self.defs.as_constant(index) {
            Some(index) if index == lane as i64 => chosen,
            Some(_) => other,
            None => {
                let is_lane = self.compare_with(Predicate::Eq, index, lane as i64);
                self.push(Op::Select, self.defs[chosen].ty, &[is_lane, chosen, other])
            }
        }
    }

    /// The scalars that an `extractvalue` or `insertvalue` names.
    fn member_range(&self, instruction: llvm::Value) -> Result<std::ops::Range<usize>, Error> {
        let (mut ty, mut start) = (instruction.operand(0).ty(), 0);
        for index in instruction.indices() {
            for earlier in 0..index {
                start += self.fields(self.layout.member(ty, earlier.into()).0)?.len();
            }
            ty = self.layout.member(ty, index.into()).0;
        }
        Ok(start..start + self.fields(ty)?.len())
    }

    /// The same bits, cut into other scalars.
    fn repack(&mut self, scalars: &[Value], from: llvm::Type, to: llvm::Type) -> Result<Scalars, Error> {
        let (from, count, to) = (Field::element(from)?, self.fields(to)?.len() as u32, Field::element(to)?);
        if from.bits == to.bits {
            return Ok(scalars.iter().map(|&scalar| self.reinterpreted(scalar, to.ty)).collect());
        }
        let piece = |index: u32| {
            let (start, ty) = (index * to.bits, container(to.bits));
            let sources = (start / from.bits..(start + to.bits).div_ceil(from.bits)).map(|source| {
                let (place, bits) =
                    (source * from.bits, self.reinterpreted(scalars[source as usize], container(from.bits)));
                let bits = self.with_constant(IntOp::LShr, bits, start.saturating_sub(place).into());
                let bits = self.resized(bits, ty, Cast::ZExt);
                self.with_constant(IntOp::Shl, bits, place.saturating_sub(start).into())
            });
            let sources: Vec<_> = sources.collect();
            let bits = sources.into_iter().reduce(|all, one| self.int(IntOp::Or, all, one)).expect("a scalar has bits");
            let bits = self.normalised(bits, to.bits);
            self.reinterpreted(bits, to.ty)
        };
        Ok((0..count).map(piece).collect())
    }
}
