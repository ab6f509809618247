//! The instructions that compute a value or have an effect, by family.

mod arithmetic;
mod atomic;
mod composite;
mod conversion;
mod enqueue;
mod extended;
mod group;
mod image;
mod memory;
mod pipe;

pub use enqueue::{LITERAL_HEADER_BYTES, block_kernel};

use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::Type;
use crate::{Result, Translator};
use rspirv::spirv::Op;

/// `None` for an instruction of another family.
type Translated = Result<Option<Value>>;

impl Translator<'_> {
    /// Appends the instruction's code to the current function.
    pub(crate) fn compute(&mut self, instruction: &Instruction) -> Result<Value> {
        self.check_length()?;
        let ty = if instruction.result_type == 0 { Type::Void } else { self.ty(instruction.result_type)? };
        let families: [fn(&mut Self, &Instruction, &Type) -> Translated; _] = [
            Self::general,
            Self::memory,
            Self::arithmetic,
            Self::conversion,
            Self::composite,
            Self::extended,
            Self::atomic,
            Self::group,
            Self::image,
            Self::pipe,
            Self::enqueue,
        ];
        for family in families {
            if let Some(value) = family(self, instruction, &ty)? {
                return Ok(value.with_type(&ty));
            }
        }
        Err("this instruction is not supported".to_owned())
    }

    fn general(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        use Op::*;
        Ok(Some(match instruction.op {
            Nop | Line | NoLine | SelectionMerge | LoopMerge | LifetimeStart | LifetimeStop | AssumeTrueKHR => {
                Value::void()
            }
            Undef => Value::new(ty, "undef"),
            CopyObject | ExpectKHR => self.operand(instruction, 0)?,
            FunctionCall => {
                let (callee, arguments) = (self.operand(instruction, 0)?, self.values_of(instruction.rest(1))?);
                self.call(&callee.text, ty, &arguments)
            }
            ReadClockKHR if ty.lanes() == 1 => self.builtin("clock_read_device", "", ty, &[]),
            ReadClockKHR => self.builtin("clock_read_hilo_device", "", ty, &[]),
            _ => return Ok(None),
        }))
    }
}
