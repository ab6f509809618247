//! Constants, with the values chosen for the specialisation constants.

use crate::body::Value;
use crate::instruction::{Instruction, number};
use crate::types::{Type, list};
use crate::{PREAMBLE, Result, Translator};
use rspirv::spirv::{Decoration, Op};

const FILTER_NEAREST: u32 = 0x10;

impl<'a> Translator<'a> {
    pub(crate) fn declare_constant(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let ty = self.ty(instruction.result_type)?;
        let chosen = self.annotations.word(instruction.result, Decoration::SpecId);
        let chosen = chosen.and_then(|id| self.options.constants.get(&id).copied());
        let value = match (instruction.op, instruction.operands) {
            (Op::Undef, _) => Some(Value::new(&ty, "undef")),
            (Op::ConstantNull, _) => Some(Value::zero(&ty)),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(Value::new(&ty, u8::from(chosen != Some(0)))),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => Some(Value::new(&ty, u8::from(chosen > Some(0)))),
            (Op::Constant | Op::SpecConstant, words) => Some(Value::from_bits(&ty, chosen.unwrap_or(number(words)))),
            (Op::ConstantSampler, &[addressing @ ..5, normalised @ ..2, filter @ ..2]) => {
                let bits = FILTER_NEAREST << filter | addressing << 1 | normalised;
                Some(Value::new(&ty, format_args!("inttoptr (i64 {bits} to {ty})")))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, members) => {
                Some(self.composite_constant(&ty, members)?)
            }
            (Op::SpecConstantOp, _) => self.fold(instruction)?,
            _ => return Err("this instruction is not supported outside a function".to_owned()),
        };
        self.values.extend(value.map(|value| (instruction.result, value)));
        Ok(())
    }

    fn composite_constant(&mut self, ty: &Type, members: &[u32]) -> Result<Value> {
        let members = self.values_of(members)?;
        self.constant_bytes += members.iter().map(|member| member.text.len()).sum::<usize>();
        self.check_length()?;
        let (open, close) = match *ty {
            Type::Struct { id, .. } => self.struct_brackets(id),
            Type::Vector(..) => ("<", ">"),
            _ => ("[", "]"),
        };
        Ok(Value::new(ty, format_args!("{open}{}{close}", list(&members))))
    }

    /// Has LLVM evaluate the operation as it would be translated in a function. If it cannot, functions compute it.
    fn fold(&mut self, instruction: &Instruction<'a>) -> Result<Option<Value>> {
        let mut operation = *instruction;
        (operation.op, operation.operands) = (instruction.choice(0, Op::from_u32)?, instruction.rest(1));
        let value = self.compute(&operation)?;
        let body = self.end_body();
        if value.is_constant() {
            return Ok(Some(value));
        }
        let code = format!("define {} @fold() {{\n{}{}ret {value}\n}}\n", value.ty, body.entry, body.code);
        let mut module = [PREAMBLE, &self.type_text].concat();
        for (symbol, space) in self.symbols.iter().filter(|(symbol, _)| code.contains(*symbol)) {
            module += &format!("{symbol} = external addrspace({space}) global i8\n");
        }
        let folded = (self.options.fold)(&(module + &code));
        if folded.is_none() {
            self.deferred.insert(instruction.result, operation);
        }
        Ok(folded.map(|text| Value::new(&value.ty, text)))
    }
}
