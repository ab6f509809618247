//! Arithmetic, comparisons and conversions of one scalar.

use super::*;
use weft_llvm::sys::{LLVMIntPredicate::*, LLVMRealPredicate};

fn float_predicate(predicate: LLVMRealPredicate) -> &'static str {
    const IN_LLVM_ORDER: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
        "true",
    ];
    IN_LLVM_ORDER[predicate as usize]
}

impl Lifter {
    /// Clears the bits above an odd width.
    pub(super) fn normalised(&mut self, value: Value, bits: u32) -> Value {
        self.with_constant(IntOp::And, value, (u64::MAX >> (64 - bits)) as i64)
    }

    /// Copies the sign bit of an odd width upwards, if `signed`.
    pub(super) fn extended(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        let spare = i64::from(self.defs[value].ty.bits() - bits);
        if spare == 0 || !signed {
            return value;
        }
        let raised = self.with_constant(IntOp::Shl, value, spare);
        self.with_constant(IntOp::AShr, raised, spare)
    }

    /// Truncates or extends an integer.
    pub(super) fn resized(&mut self, value: Value, to: Type, extension: Cast) -> Value {
        match self.defs[value].ty.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.push(Op::Cast(extension), to, &[value]),
            std::cmp::Ordering::Greater => self.push(Op::Cast(Cast::Trunc), to, &[value]),
        }
    }

    pub(super) fn reinterpreted(&mut self, value: Value, to: Type) -> Value {
        if self.defs[value].ty == to { value } else { self.push(Op::Cast(Cast::Bitcast), to, &[value]) }
    }

    pub(super) fn integer_operation(&mut self, op: IntOp, inputs: &[Value], bits: u32) -> Value {
        let a = self.extended(inputs[0], bits, op.is_signed());
        let b = self.extended(inputs[1], bits, op.is_signed() && op != IntOp::AShr);
        let result = self.int(op, a, b);
        self.normalised(result, bits)
    }

    pub(super) fn arithmetic(&mut self, instruction: llvm::Value, inputs: &[Value]) -> Result<Value, Error> {
        let opcode = instruction.opcode().expect("an instruction");
        if opcode == LLVMSelect {
            return Ok(self.push(Op::Select, self.defs[inputs[1]].ty, inputs));
        }
        let (result, source) = (Field::element(instruction.ty())?, Field::element(instruction.operand(0).ty())?);
        let mut int = |op| self.integer_operation(op, inputs, result.bits);
        let op = match opcode {
            LLVMAdd => return Ok(int(IntOp::Add)),
            LLVMOr if instruction.is_disjoint() && result.bits > 1 => return Ok(int(IntOp::Add)),
            LLVMSub => return Ok(int(IntOp::Sub)),
            LLVMMul => return Ok(int(IntOp::Mul)),
            LLVMAnd => return Ok(int(IntOp::And)),
            LLVMOr => return Ok(int(IntOp::Or)),
            LLVMXor => return Ok(int(IntOp::Xor)),
            LLVMShl => return Ok(int(IntOp::Shl)),
            LLVMLShr => return Ok(int(IntOp::LShr)),
            LLVMAShr => return Ok(int(IntOp::AShr)),
            LLVMUDiv => return Ok(int(IntOp::UDiv)),
            LLVMSDiv => return Ok(int(IntOp::SDiv)),
            LLVMURem => return Ok(int(IntOp::URem)),
            LLVMSRem => return Ok(int(IntOp::SRem)),
            LLVMICmp => {
                let predicate = match instruction.integer_predicate() {
                    LLVMIntEQ => Predicate::Eq,
                    LLVMIntNE => Predicate::Ne,
                    LLVMIntUGT => Predicate::Ugt,
                    LLVMIntUGE => Predicate::Uge,
                    LLVMIntULT => Predicate::Ult,
                    LLVMIntULE => Predicate::Ule,
                    LLVMIntSGT => Predicate::Sgt,
                    LLVMIntSGE => Predicate::Sge,
                    LLVMIntSLT => Predicate::Slt,
                    LLVMIntSLE => Predicate::Sle,
                };
                let [a, b] = [0, 1].map(|input| self.extended(inputs[input], source.bits, predicate.is_signed()));
                return Ok(self.compare(predicate, a, b));
            }
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt | LLVMIntToPtr => {
                let value = self.extended(inputs[0], source.bits, opcode == LLVMSExt);
                let value = self.resized(value, result.ty, if opcode == LLVMSExt { Cast::SExt } else { Cast::ZExt });
                return Ok(self.normalised(value, result.bits));
            }
            LLVMSIToFP => {
                let value = self.extended(inputs[0], source.bits, true);
                return Ok(self.push(Op::Cast(Cast::SiToFp), result.ty, &[value]));
            }
            LLVMUIToFP => Op::Cast(Cast::UiToFp),
            LLVMFPToUI => Op::Cast(Cast::FpToUi),
            LLVMFPToSI => Op::Cast(Cast::FpToSi),
            LLVMFPTrunc => Op::Cast(Cast::FpTrunc),
            LLVMFPExt => Op::Cast(Cast::FpExt),
            LLVMFAdd => Op::Float(FloatOp::FAdd),
            LLVMFSub => Op::Float(FloatOp::FSub),
            LLVMFMul => Op::Float(FloatOp::FMul),
            LLVMFDiv => Op::Float(FloatOp::FDiv),
            LLVMFRem => Op::Float(FloatOp::FRem),
            LLVMFNeg => Op::Float(FloatOp::FNeg),
            LLVMFCmp => Op::FloatCompare(float_predicate(instruction.float_predicate())),
            _ => return Err(unsupported(instruction)),
        };
        let value = self.push(op, result.ty, inputs);
        Ok(self.normalised(value, result.bits))
    }
}
