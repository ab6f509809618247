//! Functions and their control flow. Each SPIR-V block becomes one LLVM block.

use crate::annotations::symbol;
use crate::body::Value;
use crate::instruction::{Instruction, number};
use crate::types::{Type, list};
use crate::{Result, Translator};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op};
use rustc_hash::FxHashMap;
use std::fmt::Write;

pub struct Function<'f, 'a> {
    pub id: u32,
    pub symbol: String,
    linkage: &'static str,
    result: Type,
    /// With their ids.
    pub parameters: Vec<(u32, Value)>,
    code: &'f [Instruction<'a>],
}

/// How many times each block's terminator names each target.
type Edges = FxHashMap<(u32, u32), usize>;

impl<'a> Translator<'a> {
    pub(crate) fn functions(&mut self, code: &[Instruction<'a>]) -> Result<()> {
        let mut functions = FxHashMap::default();
        let mut order = Vec::new();
        for piece in code.split_inclusive(|instruction| instruction.op == Op::FunctionEnd) {
            let Some(start) = piece.iter().position(|instruction| instruction.op == Op::Function) else { continue };
            let function = self.header(&piece[start..]).map_err(|reason| piece[start].blame(&reason))?;
            order.push(function.id);
            functions.insert(function.id, function);
        }
        // A module may import a name that it also defines, or import it twice.
        order.sort_by_key(|id| functions[id].code.is_empty());
        let kernels = self.annotations.entry_points.iter().map(|(_, name)| (symbol(name), 0));
        self.symbols.extend(kernels);
        for function in order.iter().map(|id| &functions[id]) {
            if self.symbols.insert(function.symbol.clone(), 0).is_none() || !function.code.is_empty() {
                self.define_function(function)?;
            }
        }
        self.kernels(&functions)
    }

    fn header<'f>(&mut self, code: &'f [Instruction<'a>]) -> Result<Function<'f, 'a>> {
        let end = code.iter().position(|instruction| instruction.op == Op::FunctionEnd).ok_or("it has no end")?;
        let first_block = code.iter().position(|instruction| instruction.op == Op::Label).unwrap_or(end);
        let parameters = code[..first_block].iter().filter(|instruction| instruction.op == Op::FunctionParameter);
        let parameters = parameters.map(|one| Ok((one.result, named(&self.ty(one.result_type)?, one.result))));
        let parameters = parameters.collect::<Result<_>>()?;
        let id = code[0].result;
        let (symbol, linkage) = self.annotations.linkage(id, first_block < end);
        self.values.insert(id, Value::new(&Type::Function.pointer(0), &symbol));
        let result = self.ty(code[0].result_type)?;
        Ok(Function { id, symbol, linkage, result, parameters, code: &code[first_block..end] })
    }

    pub(crate) fn has_attribute(&self, parameter: u32, attribute: FunctionParameterAttribute) -> bool {
        self.annotations.all(parameter, Decoration::FuncParamAttr).any(|operands| operands == [attribute as u32])
    }

    pub(crate) fn parameter_list(&self, function: &Function) -> String {
        list(function.parameters.iter().map(|(id, Value { ty, text })| match ty.target() {
            Ok(copied) if self.has_attribute(*id, FunctionParameterAttribute::ByVal) => {
                format!("{ty} byval({copied}) {text}")
            }
            _ => format!("{ty} {text}"),
        }))
    }

    fn define_function(&mut self, function: &Function<'_, 'a>) -> Result<()> {
        let Function { symbol, linkage, result, .. } = function;
        let head = format!("spir_func {result} {symbol}({}) convergent nounwind", self.parameter_list(function));
        let Some(first) = function.code.first() else {
            _ = writeln!(self.text, "declare {head}");
            return Ok(());
        };
        function.parameters.iter().for_each(|(id, value)| self.define_local(*id, value.clone()));
        let (mut block, mut edges) = (0, Edges::default());
        for instruction in function.code {
            self.statement(instruction, &mut block, &mut edges).map_err(|reason| instruction.blame(&reason))?;
        }
        let mut phis = Vec::new();
        for (place, block, phi) in std::mem::take(&mut self.body.phis) {
            phis.push((place, self.phi(&phi, block, &edges).map_err(|reason| phi.blame(&reason))?));
        }
        let body = self.end_body();
        _ = writeln!(self.text, "define {linkage} {head} {{\n{}br label %b{}", body.entry, first.result);
        let mut done = 0;
        for (place, phi) in phis {
            self.text.extend([&body.code[done..place], &phi]);
            done = place;
        }
        self.text.extend([&body.code[done..], "}\n"]);
        Ok(())
    }

    fn statement(&mut self, instruction: &Instruction<'a>, block: &mut u32, edges: &mut Edges) -> Result<()> {
        let from = *block;
        let mut target = |to: u32| {
            *edges.entry((from, to)).or_default() += 1;
            format!("label %b{to}")
        };
        let line = match instruction.op {
            Op::Label => {
                *block = instruction.result;
                format!("b{block}:")
            }
            Op::Branch => format!("br {}", target(instruction.word(0)?)),
            Op::BranchConditional => {
                let [yes, no] = [instruction.word(1)?, instruction.word(2)?].map(target);
                format!("br {}, {yes}, {no}", self.operand(instruction, 0)?)
            }
            Op::Switch => {
                let selector = self.operand(instruction, 0)?;
                let words = if selector.ty.bits() > 32 { 2 } else { 1 };
                let case = |case: &[u32]| {
                    format!("{}, {}\n", Value::from_bits(&selector.ty, number(&case[..words])), target(case[words]))
                };
                let cases: String = instruction.rest(2).chunks_exact(words + 1).map(case).collect();
                format!("switch {selector}, {} [\n{cases}]", target(instruction.word(1)?))
            }
            Op::Return => "ret void".to_owned(),
            Op::ReturnValue => format!("ret {}", self.operand(instruction, 0)?),
            Op::Unreachable => "unreachable".to_owned(),
            Op::Phi => {
                self.body.phis.push((self.body.code.len(), from, *instruction));
                self.define_local(instruction.result, named(&self.ty(instruction.result_type)?, instruction.result));
                return Ok(());
            }
            _ => {
                let value = self.compute(instruction)?;
                self.define_local(instruction.result, value);
                return Ok(());
            }
        };
        self.effect(line);
        Ok(())
    }

    /// LLVM wants an operand for each edge, and SPIR-V has one for each block.
    fn phi(&mut self, phi: &Instruction, block: u32, edges: &Edges) -> Result<String> {
        let mut incoming = Vec::new();
        for &[value, from] in phi.operands.as_chunks().0 {
            let operand = format!("[{}, %b{from}]", self.value(value)?.text);
            incoming.extend(std::iter::repeat_n(operand, edges.get(&(from, block)).copied().unwrap_or(0)));
        }
        Ok(format!("%v{} = phi {} {}\n", phi.result, self.ty(phi.result_type)?, list(incoming)))
    }
}

fn named(ty: &Type, id: u32) -> Value {
    Value::new(ty, format_args!("%v{id}"))
}
