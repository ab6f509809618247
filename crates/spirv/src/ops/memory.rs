//! Loads, stores and addresses.

use super::Translated;
use crate::body::{Value, aligned};
use crate::instruction::Instruction;
use crate::types::{CONSTANT, LONG, Type, list};
use crate::{Result, Translator};
use rspirv::spirv::{MemoryAccess, Op};
use std::fmt::Write;

#[derive(Clone, Copy, Default)]
pub struct Access {
    volatile: bool,
    alignment: Option<u32>,
}

impl Access {
    /// Reads the memory operands from `start` on.
    fn of(instruction: &Instruction, start: usize) -> Self {
        let flags = MemoryAccess::from_bits_retain(instruction.word(start).unwrap_or(0));
        let alignment = instruction.word(start + 1).ok().filter(|_| flags.contains(MemoryAccess::ALIGNED));
        Self { volatile: flags.contains(MemoryAccess::VOLATILE), alignment }
    }

    fn words(self) -> (&'static str, String) {
        (if self.volatile { "volatile" } else { "" }, aligned(self.alignment))
    }
}

impl Translator<'_> {
    pub(super) fn memory(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        Ok(Some(match instruction.op {
            Op::Variable => self.private_variable(instruction, ty)?,
            Op::Load => {
                let (address, (volatile, alignment)) =
                    (self.operand(instruction, 0)?, Access::of(instruction, 1).words());
                self.emit(ty, format_args!("load {volatile} {ty}, {address}{alignment}"))
            }
            Op::Store => {
                let [address, value] = self.operands(instruction)?;
                self.store(&address, &value, Access::of(instruction, 2))
            }
            Op::CopyMemory => {
                let [to, from] = self.operands(instruction)?;
                self.copy(&to, &from, &Value::size_of(&to.ty.target()?), Access::of(instruction, 2))
            }
            Op::CopyMemorySized => {
                let [to, from, size] = self.operands(instruction)?;
                let size = self.resize(&size, 64, false);
                self.copy(&to, &from, &size, Access::of(instruction, 3))
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(instruction, ty)?
            }
            Op::SizeOf => {
                let size = Value::size_of(&self.operand(instruction, 0)?.ty.target()?);
                self.resize(&size, ty.bits(), false)
            }
            Op::PtrDiff => {
                let [left, right] = self.operands(instruction)?;
                let size = Value::size_of(&left.ty.target()?);
                let [left, right] = [left, right].map(|address| self.cast("ptrtoint", &address, &LONG));
                let bytes = self.binary("sub", &left, &right);
                let elements = self.binary("sdiv exact", &bytes, &size);
                self.resize(&elements, ty.bits(), true)
            }
            _ => return Ok(None),
        }))
    }

    pub(crate) fn store(&mut self, address: &Value, value: &Value, access: Access) -> Value {
        if value.ty.is_aggregate() && value.is_constant() && &*value.text != "undef" {
            let copy = Value::new(&value.ty.pointer(CONSTANT), format_args!("@.constant.{}", self.text.len()));
            _ = writeln!(self.text, "{} = private addrspace({CONSTANT}) constant {value}", copy.text);
            return self.copy(address, &copy, &Value::size_of(&value.ty), access);
        }
        let (volatile, alignment) = access.words();
        self.effect(format_args!("store {volatile} {value}, {address}{alignment}"))
    }

    pub(super) fn copy(&mut self, to: &Value, from: &Value, size: &Value, access: Access) -> Value {
        self.intrinsic("memcpy", &Type::Void, &[to, from, size, &Value::new(&Type::BOOL, access.volatile)])
    }

    fn access_chain(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let base = self.operand(instruction, 0)?;
        let mut indices = self.values_of(instruction.rest(1))?;
        if matches!(instruction.op, Op::AccessChain | Op::InBoundsAccessChain) {
            indices.insert(0, Value::int(0));
        }
        let whole = base.ty.target()?;
        let mut part = whole.clone();
        for index in indices.iter_mut().skip(1) {
            let number = index.as_integer();
            if let Type::Struct { .. } = part {
                *index = Value::int(number.ok_or("an index into a struct is not constant")? as u32);
            }
            part = part.member(number.unwrap_or(0))?;
        }
        let bounds = matches!(instruction.op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        let bounds = if bounds { "inbounds" } else { "" };
        Ok(self.emit(ty, format_args!("getelementptr {bounds} {whole}, {base}, {}", list(&indices))))
    }
}
