//! Variables, address arithmetic and accesses.

use super::*;
use std::mem::offset_of;
use weft_abi::launch::LaunchHeader;
use weft_llvm::sys::{LLVMAtomicOrdering::*, LLVMAtomicRMWBinOp::*};

/// The block of program-scope variables, as the front end names it.
const GLOBALS: &str = "__weft_globals";
const LOCAL_SPACE: u32 = 3;
/// A copy or fill of more pieces than this is a loop.
const UNROLLED_PIECES: i64 = 32;

fn ordering(instruction: llvm::Value) -> Option<Ordering> {
    Some(match instruction.ordering() {
        LLVMAtomicOrderingNotAtomic => return None,
        LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic => Ordering::Relaxed,
        LLVMAtomicOrderingAcquire => Ordering::Acquire,
        LLVMAtomicOrderingRelease => Ordering::Release,
        LLVMAtomicOrderingAcquireRelease => Ordering::AcquireRelease,
        LLVMAtomicOrderingSequentiallyConsistent => Ordering::Sequential,
    })
}

/// The access to one scalar of an instruction's value.
fn access(instruction: llvm::Value, field: Field) -> Access {
    let size = field.ty.bytes();
    let aligned = instruction.alignment() as i64 >= size && field.offset % size == 0;
    Access { aligned, volatile: instruction.is_volatile(), ordering: ordering(instruction), ..Access::default() }
}

/// What a copy or fill writes.
#[derive(Clone, Copy)]
pub enum Source {
    Memory(Value),
    Byte(Value),
}

impl Lifter {
    pub(super) fn global(&mut self, global: llvm::Value) -> Result<Value, Error> {
        let root = if global.name() == GLOBALS {
            Root::Global { launch_offset: offset_of!(LaunchHeader, globals) as u32, small: true, exclusive: false }
        } else if global.ty().address_space() == Some(LOCAL_SPACE) {
            Root::Local { bytes: self.layout.size(global.value_type().expect("a variable has a type")) }
        } else if global.initializer().is_some() {
            self.constants.push(global);
            Root::Constant { symbol: constant_symbol(self.constants.len() - 1) }
        } else {
            return Err(unsupported(format_args!("the undefined variable '{}'", global.name())));
        };
        Ok(self.bind_root(global, root))
    }

    fn moved(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return address;
        }
        let bytes = self.defs.constant(Type::I64, bytes);
        self.push(Op::Offset, Type::I64, &[address, bytes])
    }

    fn touch(&mut self, op: Op, ty: Type, address: Value, data: &[Value]) -> Value {
        let operands = [&[address, self.defs.constant(Type::I32, 0)], data].concat();
        self.push(op, ty, &operands)
    }

    pub(super) fn memory(&mut self, instruction: llvm::Value) -> Result<Scalars, Error> {
        let operand = |index| instruction.operand(index);
        Ok(match instruction.opcode().expect("an instruction") {
            LLVMAlloca => {
                let count = operand(0).as_integer().ok_or_else(|| unsupported("an array of variable length"))?;
                let bytes = self.layout.size(instruction.value_type().expect("an alloca has a type")) * count as u64;
                smallvec![self.bind_root(instruction, Root::Private { bytes, align: instruction.alignment() })]
            }
            LLVMGetElementPtr => self.element_wise(instruction, instruction.operand_count(), Self::element_address)?,
            LLVMLoad => {
                let (address, fields) = (self.scalar(operand(0))?, self.fields(instruction.ty())?);
                fields.into_iter().map(|field| self.load(address, field, access(instruction, field))).collect()
            }
            LLVMStore => {
                let (scalars, address) = (self.scalars(operand(0))?, self.scalar(operand(1))?);
                for (field, scalar) in self.fields(operand(0).ty())?.into_iter().zip(scalars) {
                    self.store(address, field, access(instruction, field), scalar);
                }
                Scalars::new()
            }
            LLVMAtomicRMW => smallvec![self.read_modify_write(instruction)?],
            LLVMAtomicCmpXchg => {
                let (address, expected, desired) =
                    (self.scalar(operand(0))?, self.scalar(operand(1))?, self.scalar(operand(2))?);
                let field = Field::scalar(operand(1).ty())?;
                let old = self.touch(
                    Op::CompareExchange(access(instruction, field)),
                    field.ty,
                    address,
                    &[expected, desired],
                );
                smallvec![old, self.compare(Predicate::Eq, old, expected)]
            }
            _ => {
                self.push(Op::Fence(ordering(instruction).expect("a fence has an ordering")), Type::Void, &[]);
                Scalars::new()
            }
        })
    }

    fn element_address(&mut self, instruction: llvm::Value, inputs: &[Value]) -> Result<Value, Error> {
        let (mut address, mut ty, mut constant) = (inputs[0], instruction.indexed_type(), 0i64);
        for (depth, &index) in inputs[1..].iter().enumerate() {
            let known = self.defs.as_constant(index);
            let step = if depth == 0 {
                (self.layout.size(ty) as i64).wrapping_mul(known.unwrap_or(1))
            } else {
                let (member, offset) = self.layout.member(ty, known.unwrap_or(1));
                ty = member;
                offset
            };
            if known.is_some() {
                constant = constant.wrapping_add(step);
            } else {
                let index = self.resized(index, Type::I64, Cast::SExt);
                let bytes = self.with_constant(IntOp::Mul, index, step);
                address = self.push(Op::Offset, Type::I64, &[address, bytes]);
            }
        }
        Ok(self.moved(address, constant))
    }

    /// A scalar that fills no integer type is moved byte by byte.
    fn load(&mut self, address: Value, field: Field, access: Access) -> Value {
        let address = self.moved(address, field.offset);
        if field.bits == field.ty.bits() && field.bits >= 8 {
            return self.touch(Op::Load(access), field.ty, address, &[]);
        }
        let zero = self.defs.constant(field.ty, 0);
        let whole = (0..i64::from(field.bits.div_ceil(8))).fold(zero, |whole, offset| {
            let byte = self.load(address, Field { ty: Type::I8, bits: 8, offset }, Access { aligned: true, ..access });
            let byte = self.resized(byte, field.ty, Cast::ZExt);
            let byte = self.with_constant(IntOp::Shl, byte, 8 * offset);
            self.int(IntOp::Or, whole, byte)
        });
        self.normalised(whole, field.bits)
    }

    fn store(&mut self, address: Value, field: Field, access: Access, value: Value) {
        let address = self.moved(address, field.offset);
        if field.bits == field.ty.bits() && field.bits >= 8 {
            self.touch(Op::Store(access), Type::Void, address, &[value]);
            return;
        }
        for offset in 0..i64::from(field.bits.div_ceil(8)) {
            let byte = self.with_constant(IntOp::LShr, value, 8 * offset);
            let byte = self.resized(byte, Type::I8, Cast::ZExt);
            self.store(address, Field { ty: Type::I8, bits: 8, offset }, Access { aligned: true, ..access }, byte);
        }
    }

    fn read_modify_write(&mut self, instruction: llvm::Value) -> Result<Value, Error> {
        let (address, mut value) = (self.scalar(instruction.operand(0))?, self.scalar(instruction.operand(1))?);
        let field = Field::scalar(instruction.ty())?;
        let op = match instruction.atomic_operation() {
            LLVMAtomicRMWBinOpXchg => None,
            LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpFAdd => Some(FoldOp::Add),
            LLVMAtomicRMWBinOpSub => {
                value = self.with_constant(IntOp::Mul, value, -1);
                Some(FoldOp::Add)
            }
            LLVMAtomicRMWBinOpFSub => {
                value = self.push(Op::Float(FloatOp::FNeg), field.ty, &[value]);
                Some(FoldOp::Add)
            }
            LLVMAtomicRMWBinOpAnd => Some(FoldOp::And),
            LLVMAtomicRMWBinOpOr => Some(FoldOp::Or),
            LLVMAtomicRMWBinOpXor => Some(FoldOp::Xor),
            LLVMAtomicRMWBinOpMax | LLVMAtomicRMWBinOpFMax => Some(FoldOp::Max),
            LLVMAtomicRMWBinOpMin | LLVMAtomicRMWBinOpFMin => Some(FoldOp::Min),
            LLVMAtomicRMWBinOpUMax => Some(FoldOp::UMax),
            LLVMAtomicRMWBinOpUMin => Some(FoldOp::UMin),
            _ => return Err(unsupported(instruction)),
        };
        let op = Op::Atomic(op.map_or(AtomicOp::Exchange, AtomicOp::Combine), access(instruction, field));
        Ok(self.touch(op, field.ty, address, &[value]))
    }

    /// `memcpy`, `memmove` or `memset`, in pieces of up to 4 bytes. `alignment` holds for both addresses.
    pub(super) fn fill(&mut self, target: Value, source: Source, length: Value, alignment: u64, may_overlap: bool) {
        let length = self.resized(length, Type::I64, Cast::ZExt);
        let known = self.defs.as_constant(length);
        let size = known.map_or(1, |length| 1 << length.trailing_zeros().min(2));
        let ty = container(8 * size as u32);
        let access = Access { aligned: alignment as i64 >= size, ..Access::default() };
        let read = |this: &mut Self, offset: Value| match source {
            Source::Memory(source) => {
                let address = this.push(Op::Offset, Type::I64, &[source, offset]);
                this.touch(Op::Load(access), ty, address, &[])
            }
            Source::Byte(byte) => {
                let byte = this.resized(byte, ty, Cast::ZExt);
                this.with_constant(IntOp::Mul, byte, 0x0101_0101)
            }
        };
        let write = |this: &mut Self, offset: Value, piece: Value| {
            let address = this.push(Op::Offset, Type::I64, &[target, offset]);
            this.touch(Op::Store(access), Type::Void, address, &[piece]);
        };
        if let Some(count) = known.map(|length| length / size).filter(|&count| count <= UNROLLED_PIECES) {
            let offsets: Vec<_> = (0..count).map(|piece| self.defs.constant(Type::I64, piece * size)).collect();
            let pieces: Vec<_> = offsets.iter().map(|&offset| read(self, offset)).collect();
            return offsets.into_iter().zip(pieces).for_each(|(offset, piece)| write(self, offset, piece));
        }

        let (done, again, counter) = (self.defs.label(), self.defs.label(), self.defs.param(Type::I64));
        let before = std::mem::take(&mut self.out);
        let more = self.compare(Predicate::Ult, counter, length);
        let test = std::mem::take(&mut self.out);
        let next = self.with_constant(IntOp::Add, counter, size);
        let offset = match source {
            Source::Memory(source) if may_overlap => {
                let (backwards, from_end) =
                    (self.compare(Predicate::Ugt, target, source), self.int(IntOp::Sub, length, next));
                self.push(Op::Select, Type::I64, &[backwards, from_end, counter])
            }
            _ => counter,
        };
        let piece = read(self, offset);
        write(self, offset, piece);
        let step = Region { statements: std::mem::replace(&mut self.out, before), exit: Exit::Jump(again, vec![next]) };
        let body = Region { statements: test, exit: Exit::choose(more, step, Region::jump(done)) };
        let looping = Box::new(Block { label: again, params: vec![counter], body });
        let body = Region { statements: Vec::new(), exit: Exit::Loop(looping, vec![self.defs.constant(Type::I64, 0)]) };
        self.out.push(Statement::Block(Block { label: done, params: Vec::new(), body }));
    }
}
