//! Arithmetic, logic and comparisons.

use super::Translated;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::Type;
use crate::{Result, Translator};
use rspirv::spirv::Op::{self, *};

/// The masks of `llvm.is.fpclass`.
const NAN: u32 = 0x003;
const INFINITE: u32 = 0x204;
const FINITE: u32 = 0x1f8;
const NORMAL: u32 = 0x108;

/// The LLVM instruction that does the same to the same two operands.
fn counterpart(op: Op) -> Option<&'static str> {
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul => "fmul",
        FDiv => "fdiv",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor | LogicalNotEqual => "xor",
        IEqual | LogicalEqual | PtrEqual => "icmp eq",
        INotEqual | PtrNotEqual => "icmp ne",
        UGreaterThan => "icmp ugt",
        SGreaterThan => "icmp sgt",
        UGreaterThanEqual => "icmp uge",
        SGreaterThanEqual => "icmp sge",
        ULessThan => "icmp ult",
        SLessThan => "icmp slt",
        ULessThanEqual => "icmp ule",
        SLessThanEqual => "icmp sle",
        FOrdEqual => "fcmp oeq",
        FUnordEqual => "fcmp ueq",
        FOrdNotEqual | LessOrGreater => "fcmp one",
        FUnordNotEqual => "fcmp une",
        FOrdLessThan => "fcmp olt",
        FUnordLessThan => "fcmp ult",
        FOrdGreaterThan => "fcmp ogt",
        FUnordGreaterThan => "fcmp ugt",
        FOrdLessThanEqual => "fcmp ole",
        FUnordLessThanEqual => "fcmp ule",
        FOrdGreaterThanEqual => "fcmp oge",
        FUnordGreaterThanEqual => "fcmp uge",
        Ordered => "fcmp ord",
        Unordered => "fcmp uno",
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        if let Some(opcode) = counterpart(instruction.op) {
            let [left, right] = self.operands(instruction)?;
            return Ok(Some(self.binary(opcode, &left, &right)));
        }
        Ok(Some(match instruction.op {
            SNegate | FNegate | Not | LogicalNot | IsNan | IsInf | IsFinite | IsNormal | SignBitSet | Any | All
            | BitCount | BitReverse => {
                let value = self.operand(instruction, 0)?;
                self.unary(instruction.op, ty, &value)?
            }
            ShiftLeftLogical => self.shift("shl", instruction)?,
            ShiftRightLogical => self.shift("lshr", instruction)?,
            ShiftRightArithmetic => self.shift("ashr", instruction)?,
            FRem => self.with_operands::<2>("fmod", "", instruction, ty)?,
            SMod | FMod => self.modulo(instruction)?,
            Select => {
                let [condition, yes, no] = self.operands(instruction)?;
                self.select(&condition, &yes, &no)
            }
            VectorTimesScalar => {
                let [vector, factor] = self.operands(instruction)?;
                let factors = self.join(ty, &vec![factor; ty.lanes() as usize]);
                self.binary("fmul", &vector, &factors)
            }
            Dot => {
                let [left, right] = self.operands(instruction)?;
                let (left, right) = (self.split(&left)?, self.split(&right)?);
                // OpenCL C's goes up to four lanes.
                let quarter = |(left, right): (&[Value], &[Value])| {
                    let vectors = [left, right].map(|lanes| self.join(&ty.times(lanes.len() as u32), lanes));
                    self.builtin("dot", "", ty, &vectors)
                };
                let quarters = left.chunks(4).zip(right.chunks(4)).map(quarter).collect();
                self.fold_lanes("fadd", quarters)
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(instruction, ty)?,
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.in_two_parts(instruction, ty)?,
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
                let mut arguments = self.values_of(instruction.operands)?;
                arguments.iter_mut().rev().take(2).for_each(|number| *number = self.resize(number, 32, false));
                let name = match instruction.op {
                    BitFieldInsert => "bitfield_insert",
                    BitFieldSExtract => "bitfield_extract_signed",
                    _ => "bitfield_extract_unsigned",
                };
                self.builtin(name, "u", ty, &arguments)
            }
            _ => return Ok(None),
        }))
    }

    /// Calls a built-in on the instruction's first `N` operands.
    pub(super) fn with_operands<const N: usize>(
        &mut self,
        name: &str,
        signs: &str,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Value> {
        let arguments = self.operands::<N>(instruction)?;
        Ok(self.builtin(name, signs, ty, &arguments))
    }

    fn unary(&mut self, op: Op, ty: &Type, value: &Value) -> Result<Value> {
        let mut is_class = |mask| self.intrinsic("is.fpclass", ty, &[value, &Value::int(mask)]);
        Ok(match op {
            IsNan => is_class(NAN),
            IsInf => is_class(INFINITE),
            IsFinite => is_class(FINITE),
            IsNormal => is_class(NORMAL),
            SNegate => self.binary("sub", &Value::zero(ty), value),
            FNegate => self.emit(ty, format_args!("fneg {value}")),
            SignBitSet => self.is_negative(value),
            BitReverse => self.builtin("bit_reverse", "u", ty, std::slice::from_ref(value)),
            BitCount => {
                let count = self.intrinsic("ctpop", &value.ty, &[value]);
                self.resize(&count, ty.bits(), false)
            }
            Any | All => {
                let lanes = self.split(value)?;
                self.fold_lanes(if op == Any { "or" } else { "and" }, lanes)
            }
            _ => self.binary("xor", value, &Value::from_bits(ty, u64::MAX)),
        })
    }

    fn fold_lanes(&mut self, opcode: &str, lanes: Vec<Value>) -> Value {
        lanes.into_iter().reduce(|all, lane| self.binary(opcode, &all, &lane)).expect("a value has a lane")
    }

    fn is_negative(&mut self, value: &Value) -> Value {
        let bits = self.cast("bitcast", value, &value.ty.with_integer_lanes(value.ty.bits()));
        self.compare("icmp slt", &bits, &Value::zero(&bits.ty))
    }

    fn shift(&mut self, opcode: &str, instruction: &Instruction) -> Result<Value> {
        let [value, amount] = self.operands(instruction)?;
        let amount = self.resize(&amount, value.ty.bits(), false);
        Ok(self.binary(opcode, &value, &amount))
    }

    /// The remainder that has the divisor's sign.
    fn modulo(&mut self, instruction: &Instruction) -> Result<Value> {
        let [dividend, divisor] = self.operands(instruction)?;
        let (remainder, add, differs) = match instruction.op {
            SMod => (self.binary("srem", &dividend, &divisor), "add", "icmp ne"),
            _ => (self.with_operands::<2>("fmod", "", instruction, &dividend.ty)?, "fadd", "fcmp one"),
        };
        let [remainder_sign, divisor_sign] = [&remainder, &divisor].map(|value| self.is_negative(value));
        let opposite = self.binary("xor", &remainder_sign, &divisor_sign);
        let not_zero = self.compare(differs, &remainder, &Value::zero(&remainder.ty));
        let (wrong, moved) = (self.binary("and", &opposite, &not_zero), self.binary(add, &remainder, &divisor));
        Ok(self.select(&wrong, &moved, &remainder))
    }

    fn in_two_parts(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let [left, right] = self.operands(instruction)?;
        let opcode = match instruction.op {
            IAddCarry => "add",
            ISubBorrow => "sub",
            _ => "mul",
        };
        let low = self.binary(opcode, &left, &right);
        let high = match instruction.op {
            IAddCarry => self.compare("icmp ult", &low, &left),
            ISubBorrow => self.compare("icmp ult", &left, &right),
            op => self.builtin("mul_hi", if op == UMulExtended { "u" } else { "s" }, &low.ty, &[left, right]),
        };
        let high = self.resize(&high, low.ty.bits(), false);
        Ok(self.join(ty, &[low, high]))
    }

    fn integer_dot(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let op = instruction.op;
        let signs = [!matches!(op, UDot | UDotAccSat), matches!(op, SDot | SDotAccSat)];
        let [left, right] = self.operands(instruction)?;
        let [left, right] = [(left, signs[0]), (right, signs[1])].map(|(mut vector, signed)| {
            if vector.ty.lanes() == 1 {
                vector = self.cast("bitcast", &vector, &Type::Integer(8).times(4));
            }
            self.resize(&vector, ty.bits(), signed)
        });
        let products = self.binary("mul", &left, &right);
        let products = self.split(&products)?;
        let sum = self.fold_lanes("add", products);
        if matches!(op, SDot | UDot | SUDot) {
            return Ok(sum);
        }
        let accumulator = self.operand(instruction, 2)?;
        Ok(self.intrinsic(if signs[0] { "sadd.sat" } else { "uadd.sat" }, ty, &[&sum, &accumulator]))
    }
}
