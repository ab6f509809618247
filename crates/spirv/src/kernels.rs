//! A kernel for each entry point and each enqueued function, with the metadata that clang would give it.

use crate::annotations::symbol;
use crate::body::Value;
use crate::functions::Function;
use crate::instruction::{Instruction, quoted};
use crate::ops::{LITERAL_HEADER_BYTES, block_kernel};
use crate::types::{CONSTANT, GENERIC, Type, list};
use crate::{Result, Translator};
use rspirv::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute as Attribute};
use rustc_hash::FxHashMap;
use std::fmt::Write;

impl Translator<'_> {
    pub(crate) fn kernels(&mut self, functions: &FxHashMap<u32, Function>) -> Result<()> {
        let find = |id| functions.get(&id).ok_or_else(|| format!("the kernel %{id} is not a function"));
        let mut nodes = Vec::new();
        for (id, name) in self.annotations.entry_points.clone() {
            let function = find(id)?;
            // Producers list the kernel of a block as an entry point, although no host can pass it a generic pointer.
            if !matches!(function.parameters.first(), Some((_, Value { ty: Type::Pointer(GENERIC, _), .. }))) {
                let mut metadata = self.describe_arguments(function);
                for mode in self.annotations.modes.get(&id).into_iter().flatten() {
                    metadata.extend(self.describe_mode(mode).map_err(|reason| mode.blame(&reason))?);
                }
                let mut attachments = String::new();
                for (kind, node) in metadata {
                    _ = write!(attachments, " !{kind} !{}", nodes.len());
                    nodes.push(format!("!{} = !{{{node}}}\n", nodes.len()));
                }
                let arguments: Vec<_> = function.parameters.iter().map(|(_, value)| value.clone()).collect();
                self.define_kernel(&symbol(&name), function, &arguments, &attachments);
            }
        }
        for id in self.blocks.clone() {
            let function = find(id)?;
            let mut arguments: Vec<_> = function.parameters.iter().map(|(_, value)| value.clone()).collect();
            let literal = arguments.first_mut().ok_or("an enqueued function has no parameter")?;
            *literal = self.emit(&literal.ty, format_args!("getelementptr i8, {literal}, i64 {LITERAL_HEADER_BYTES}"));
            self.define_kernel(&block_kernel(id), function, &arguments, "");
        }
        self.text.extend(nodes);
        Ok(())
    }

    fn define_kernel(&mut self, symbol: &str, function: &Function, arguments: &[Value], attachments: &str) {
        self.call(&function.symbol, &Type::Void, arguments);
        let (parameters, code) = (self.parameter_list(function), self.end_body().code);
        let uniform = format!("\"uniform-work-group-size\"=\"{}\"", self.options.uniform_groups);
        let head = format!("define spir_kernel void {symbol}({parameters}) convergent nounwind {uniform}{attachments}");
        _ = writeln!(self.text, "{head} {{\n{code}ret void\n}}");
    }

    fn describe_arguments(&self, function: &Function) -> Vec<(&'static str, String)> {
        let describe = |&(id, Value { ref ty, .. }): &(u32, Value)| {
            let by_value = ty.target().ok().filter(|_| self.has_attribute(id, Attribute::ByVal));
            let type_name = by_value.as_ref().unwrap_or(ty).c_name(!self.has_attribute(id, Attribute::Zext));
            let qualifiers = [
                ("const", self.has_attribute(id, Attribute::NoWrite) || matches!(ty, Type::Pointer(CONSTANT, _))),
                ("restrict", self.has_attribute(id, Attribute::NoAlias)),
                ("volatile", self.annotations.has(id, Decoration::Volatile)),
                ("pipe", matches!(ty, Type::Pipe(_))),
            ];
            let qualifiers: Vec<_> = qualifiers.iter().filter(|(_, holds)| *holds).map(|(word, _)| *word).collect();
            let access = match ty {
                Type::Image { access, .. } | Type::Pipe(access) => {
                    ["read_only", "write_only", "read_write"][*access as usize]
                }
                _ => "none",
            };
            [self.annotations.name(id), &type_name, &type_name, &qualifiers.join(" "), access].map(quoted)
        };
        let rows: Vec<_> = function.parameters.iter().map(describe).collect();
        let kinds = [
            "kernel_arg_name",
            "kernel_arg_type",
            "kernel_arg_base_type",
            "kernel_arg_type_qual",
            "kernel_arg_access_qual",
        ];
        let column = |index: usize| list(rows.iter().map(|row| format!("!{}", row[index])));
        kinds.into_iter().enumerate().map(|(index, kind)| (kind, column(index))).collect()
    }

    fn describe_mode(&self, mode: &Instruction) -> Result<Option<(&'static str, String)>> {
        let literals = || list(mode.rest(2).iter().map(|&size| Value::int(size)));
        let constants = || -> Result<String> {
            let sizes = mode.rest(2).iter().map(|&id| Ok(Value::int(self.integer(id)? as u32)));
            Ok(list(sizes.collect::<Result<Vec<_>>>()?))
        };
        Ok(Some(match ExecutionMode::from_u32(mode.word(1)?) {
            Some(ExecutionMode::LocalSize) => ("reqd_work_group_size", literals()),
            Some(ExecutionMode::LocalSizeId) => ("reqd_work_group_size", constants()?),
            Some(ExecutionMode::LocalSizeHint) => ("work_group_size_hint", literals()),
            Some(ExecutionMode::LocalSizeHintId) => ("work_group_size_hint", constants()?),
            Some(ExecutionMode::SubgroupSize) => ("intel_reqd_sub_group_size", literals()),
            Some(ExecutionMode::VecTypeHint) => {
                let scalar = match mode.word(2)? & 0xffff {
                    kind @ ..4 => Type::Integer(8 << kind),
                    kind @ 4..7 => Type::Real(1 << kind),
                    _ => return Ok(None),
                };
                ("vec_type_hint", format!("{} undef, i32 1", scalar.times((mode.word(2)? >> 16).max(1))))
            }
            _ => return Ok(None),
        }))
    }
}
