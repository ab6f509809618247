//! The `OpenCL.std` instructions. Most are the built-in of the same name.

use super::Translated;
use super::conversion::rounding_suffix;
use crate::annotations::symbol;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::{CONSTANT, INT, Type, list};
use crate::{Result, Translator};
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;
use rspirv::spirv::Op;

/// The last is what Khronos's translator wrote before the others were specified.
const DEBUG_SETS: [&str; 3] = ["OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug"];

impl Translator<'_> {
    /// Whether an `OpExtInst` only describes the program.
    pub(crate) fn is_commentary(&self, instruction: &Instruction) -> bool {
        self.set_of(instruction).is_some_and(|set| set.starts_with("NonSemantic.") || DEBUG_SETS.contains(&set))
    }

    fn set_of(&self, instruction: &Instruction) -> Option<&str> {
        self.annotations.instruction_sets.get(instruction.operands.first()?).map(String::as_str)
    }

    pub(super) fn extended(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        match self.set_of(instruction) {
            _ if instruction.op != Op::ExtInst => Ok(None),
            _ if self.is_commentary(instruction) => Ok(Some(Value::void())),
            Some("OpenCL.std") => self.standard(instruction, ty).map(Some),
            set => Err(format!("the instruction set {:?} is not supported", set.unwrap_or_default())),
        }
    }

    fn standard(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let number = instruction.word(1)?;
        let entry = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number);
        let name = entry.ok_or_else(|| format!("OpenCL.std has no instruction {number}"))?.opname;
        if name.starts_with("vload") || name.starts_with("vstore") {
            return self.move_vector(name, instruction, ty);
        }
        let arguments = self.values_of(instruction.rest(2))?;
        let (name, signs) = match name {
            "printf" => return Ok(self.printf(&arguments)),
            "prefetch" => return Ok(Value::void()),
            "s_upsample" => ("upsample", "su"),
            "fclamp" => ("clamp", ""),
            "fmax_common" => ("max", ""),
            "fmin_common" => ("min", ""),
            "nan" | "shuffle" | "shuffle2" => (name, "u"),
            _ => match name.split_once('_') {
                Some((sign @ ("s" | "u"), name)) => (name, sign),
                _ => (name, "s"),
            },
        };
        Ok(self.builtin(name, signs, ty, &arguments))
    }

    /// `name` is such as `vloadn`, `vload_half` or `vstorea_halfn_r`.
    fn move_vector(&mut self, name: &str, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let count = if name.starts_with("vload") { 2 } else { 3 };
        let arguments = (2..2 + count).map(|index| self.operand(instruction, index)).collect::<Result<Vec<_>>>()?;
        let lanes = if count == 2 { ty.lanes() } else { arguments[0].ty.lanes() };
        let lanes = if lanes > 1 { lanes.to_string() } else { String::new() };
        let rounding = if name.ends_with("_r") { rounding_suffix(instruction.word(5)?)? } else { "" };
        let name = format!("{}{lanes}{rounding}", name.trim_end_matches("_r").trim_end_matches('n'));
        Ok(self.builtin(&name, "u", ty, &arguments))
    }

    fn printf(&mut self, arguments: &[Value]) -> Value {
        let (symbol, format) = (symbol("printf"), Type::Pointer(CONSTANT, None));
        self.helpers.insert(symbol.clone(), format!("declare spir_func i32 {symbol}({format}, ...)\n"));
        let mut arguments = arguments.to_vec();
        arguments.iter_mut().take(1).for_each(|text| *text = self.cast("addrspacecast", text, &format));
        self.emit(&INT, format_args!("call spir_func i32 ({format}, ...) {symbol}({})", list(arguments)))
    }
}
