//! Reading, writing and asking about images.

use super::Translated;
use crate::annotations::symbol;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::{INT, LONG, Type, list};
use crate::{Result, Translator};
use rspirv::spirv::Op;
use std::mem;

/// SPIR-V counts orders and data types from these.
const CLK_R: u32 = 0x10b0;
const CLK_SNORM_INT8: u32 = 0x10d0;
const CLK_UNSIGNED_INT8: u32 = 0x10da;

impl Translator<'_> {
    pub(super) fn image(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        Ok(Some(match instruction.op {
            Op::SampledImage => {
                let pair = self.operands::<2>(instruction)?;
                self.join(ty, &pair)
            }
            Op::Image => {
                let pair = self.operand(instruction, 0)?;
                self.extract(&pair, 0)?
            }
            Op::ImageSampleExplicitLod => {
                let [pair, place] = self.operands(instruction)?;
                let arguments = [self.extract(&pair, 0)?, self.extract(&pair, 1)?, place];
                self.read_image(ty, &arguments)?
            }
            Op::ImageRead | Op::ImageFetch => {
                let arguments = self.operands::<2>(instruction)?;
                self.read_image(ty, &arguments)?
            }
            Op::ImageWrite => match self.operands(instruction)? {
                [_, _, colour] if colour.ty.is_real() => {
                    self.with_operands::<3>("write_imagef", "s", instruction, ty)?
                }
                arguments => self.write_integers(&arguments),
            },
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let (name, first) = match instruction.op {
                    Op::ImageQueryFormat => ("get_image_channel_data_type", CLK_SNORM_INT8),
                    _ => ("get_image_channel_order", CLK_R),
                };
                let number = self.with_operands::<1>(name, "", instruction, &INT)?;
                self.binary("sub", &number, &Value::int(first))
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(instruction, ty)?,
            _ => return Ok(None),
        }))
    }

    /// An integer read is the same for either sign, because the image's format decides.
    fn read_image(&mut self, ty: &Type, arguments: &[Value]) -> Result<Value> {
        let name = match ty.scalar() {
            Type::Real(16) => "read_imageh",
            Type::Real(_) => "read_imagef",
            _ => "read_imagei",
        };
        let colour = self.builtin(name, "s", &ty.scalar().times(4), arguments);
        if ty.lanes() == 1 { self.extract(&colour, 0) } else { Ok(colour) }
    }

    /// The image's format says how to saturate. The branch is in a function of its own, so that no block is split.
    fn write_integers(&mut self, arguments: &[Value; 3]) -> Value {
        let parameters = [0, 1, 2].map(|index| Value::new(&arguments[index].ty, format_args!("%p{index}")));
        let caller = mem::take(&mut self.body);
        let format = self.builtin("get_image_channel_data_type", "", &INT, &parameters[..1]);
        let unsigned = self.compare("icmp uge", &format, &Value::int(CLK_UNSIGNED_INT8));
        self.effect(format_args!("br {unsigned}, label %write_imageui, label %write_imagei"));
        for (name, signs) in [("write_imageui", "ssu"), ("write_imagei", "s")] {
            self.effect(format_args!("{name}:"));
            self.builtin(name, signs, &Type::Void, &parameters);
            self.effect("ret void");
        }
        let code = mem::replace(&mut self.body, caller).code;
        let symbol = symbol(&format!("write_integers.{}", list(arguments.iter().map(|value| value.ty.c_name(true)))));
        let head = format!("define internal spir_func void {symbol}({}) convergent nounwind", list(&parameters));
        self.helpers.insert(symbol.clone(), format!("{head} {{\n{code}}}\n"));
        self.call(&symbol, &Type::Void, arguments)
    }

    fn image_size(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let is_array = matches!(self.operand(instruction, 0)?.ty, Type::Image { shape, .. } if shape.contains("array"));
        let mut queries = vec![("get_image_width", INT), ("get_image_height", INT), ("get_image_depth", INT)];
        queries.truncate(ty.lanes() as usize - usize::from(is_array));
        queries.extend(is_array.then_some(("get_image_array_size", LONG)));
        let ask = |(name, result)| {
            let size = self.with_operands::<1>(name, "", instruction, &result)?;
            Ok(self.resize(&size, ty.bits(), false))
        };
        let sizes = queries.into_iter().map(ask).collect::<Result<Vec<_>>>()?;
        Ok(self.join(ty, &sizes))
    }
}
