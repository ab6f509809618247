//! Conversions of numbers and pointers.

use super::Translated;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::{ADDRESS, GLOBAL, INT, LOCAL, LONG, Type};
use crate::{Result, Translator};
use rspirv::spirv::{Decoration, Op::*};

/// The suffix of each `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| format!("unknown rounding mode {mode}"))
}

impl Translator<'_> {
    pub(super) fn conversion(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        let opcode = match instruction.op {
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert | SatConvertSToU
            | SatConvertUToS => return self.convert_number(instruction, ty).map(Some),
            Bitcast => return self.reinterpret(instruction, ty).map(Some),
            GenericCastToPtrExplicit => {
                let name = match ty {
                    Type::Pointer(GLOBAL, _) => "__to_global",
                    Type::Pointer(LOCAL, _) => "__to_local",
                    _ => "__to_private",
                };
                let pointer = self.operands::<1>(instruction)?;
                return Ok(Some(self.call_library(name, ty, &pointer)));
            }
            GenericPtrMemSemantics => {
                let pointer = self.operand(instruction, 0)?.with_type(&ADDRESS);
                let fence = self.builtin("get_fence", "", &INT, &[pointer]);
                return Ok(Some(self.binary("shl", &fence, &Value::int(8))));
            }
            ConvertPtrToU => "ptrtoint",
            ConvertUToPtr => "inttoptr",
            PtrCastToGeneric | GenericCastToPtr | PtrCastToCrossWorkgroupALTERA | CrossWorkgroupCastToPtrALTERA => {
                "addrspacecast"
            }
            _ => return Ok(None),
        };
        let value = self.operand(instruction, 0)?;
        Ok(Some(self.cast(opcode, &value, ty)))
    }

    fn convert_number(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let (op, value) = (instruction.op, self.operand(instruction, 0)?);
        let from_signed = matches!(op, ConvertSToF | SConvert | SatConvertSToU);
        let saturated = matches!(op, SatConvertSToU | SatConvertUToS)
            || self.annotations.has(instruction.result, Decoration::SaturatedConversion);
        let rounding = self.annotations.word(instruction.result, Decoration::FPRoundingMode);
        if saturated || rounding.is_some() {
            let to = ty.c_name(matches!(op, ConvertFToS | SConvert | SatConvertUToS));
            let rounding = rounding.map_or(Ok(""), rounding_suffix)?;
            let name = format!("convert_{to}{}{rounding}", if saturated { "_sat" } else { "" });
            return Ok(self.builtin(&name, if from_signed { "s" } else { "u" }, ty, &[value]));
        }
        let opcode = match op {
            ConvertFToU => "fptoui",
            ConvertFToS => "fptosi",
            ConvertSToF => "sitofp",
            ConvertUToF => "uitofp",
            FConvert if ty.bits() < value.ty.bits() => "fptrunc",
            FConvert => "fpext",
            _ => return Ok(self.resize(&value, ty.bits(), from_signed)),
        };
        Ok(self.cast(opcode, &value, ty))
    }

    fn reinterpret(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let value = self.operand(instruction, 0)?;
        Ok(match (value.ty.bits(), ty.bits()) {
            (0, 0) => self.cast("addrspacecast", &value, ty),
            (0, _) => {
                let bits = self.cast("ptrtoint", &value, &LONG);
                self.cast("bitcast", &bits, ty)
            }
            (_, 0) => {
                let bits = self.cast("bitcast", &value, &LONG);
                self.cast("inttoptr", &bits, ty)
            }
            _ => self.cast("bitcast", &value, ty),
        })
    }
}
