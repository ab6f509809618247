//! Taking vectors, arrays and structs apart, and putting them together.

use super::Translated;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::Type;
use crate::{Result, Translator};
use rspirv::spirv::Op;

impl Translator<'_> {
    pub(super) fn composite(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        Ok(Some(match instruction.op {
            Op::CompositeConstruct => {
                let mut members = self.values_of(instruction.operands)?;
                if ty.lanes() > 1 {
                    members = members.iter().map(|member| self.split(member)).collect::<Result<Vec<_>>>()?.concat();
                }
                self.join(ty, &members)
            }
            Op::CompositeExtract => {
                let whole = self.operand(instruction, 0)?;
                instruction.rest(1).iter().try_fold(whole, |part, &index| self.extract(&part, index))?
            }
            Op::CompositeInsert => {
                let [member, whole] = self.operands(instruction)?;
                self.replace(&whole, instruction.rest(2), member)?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands(instruction)?;
                self.emit(ty, format_args!("extractelement {vector}, {index}"))
            }
            Op::VectorInsertDynamic => {
                let [vector, lane, index] = self.operands(instruction)?;
                self.emit(ty, format_args!("insertelement {vector}, {lane}, {index}"))
            }
            Op::VectorShuffle => {
                let [first, second] = self.operands(instruction)?;
                let pick = |&index: &u32| match index.checked_sub(first.ty.lanes()) {
                    None => self.extract(&first, index),
                    Some(index) if index < second.ty.lanes() => self.extract(&second, index),
                    Some(_) => Ok(Value::new(ty.scalar(), "undef")),
                };
                let lanes = instruction.rest(2).iter().map(pick).collect::<Result<Vec<_>>>()?;
                self.join(ty, &lanes)
            }
            Op::CopyLogical => {
                let value = self.operand(instruction, 0)?;
                self.copy_logically(&value, ty)?
            }
            _ => return Ok(None),
        }))
    }

    fn replace(&mut self, whole: &Value, path: &[u32], member: Value) -> Result<Value> {
        let [index, rest @ ..] = path else { return Ok(member) };
        let part = self.extract(whole, *index)?;
        let part = self.replace(&part, rest, member)?;
        Ok(self.insert(whole, &part, *index))
    }

    /// Member by member, because one type may be packed and the other not.
    fn copy_logically(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        let count = match ty {
            _ if value.ty.to_string() == ty.to_string() => return Ok(value.clone()),
            Type::Struct { fields, .. } => fields.len() as u64,
            Type::Array { length, .. } => *length,
            _ => return Err("the types do not match".to_owned()),
        };
        let copy = |index| {
            self.check_length()?;
            let member = self.extract(value, index as u32)?;
            self.copy_logically(&member, &ty.member(index)?)
        };
        let members = (0..count).map(copy).collect::<Result<Vec<_>>>()?;
        Ok(self.join(ty, &members))
    }
}
