//! Turns SPIR-V into front-end IR.

use std::collections::BTreeMap;
use weft_abi::protocol::Options;
use weft_llvm::sys::core::LLVMIsAConstant;
use weft_llvm::{Context, Module};

pub fn compile(
    context: &Context,
    module: &[u8],
    constants: &BTreeMap<u32, u64>,
    options: &Options,
) -> Result<Module, String> {
    let uniform_groups = options.clang.iter().any(|argument| argument == b"-cl-uniform-work-group-size");
    let text = weft_spirv::translate(module, &weft_spirv::Options { constants, uniform_groups, fold: &fold });
    let module = text.and_then(|text| Module::parse_text(context, &text));
    module.and_then(|module| module.verify().map(|()| module)).map_err(|reason| format!("invalid SPIR-V: {reason}"))
}

fn fold(text: &str) -> Option<String> {
    // In a context of its own, named types keep their names.
    let module = Module::parse_text(&Context::new(), text).ok()?;
    module.run_passes("function(instsimplify)", None).ok()?;
    let result =
        module.functions().find(|function| !function.is_declaration())?.instructions().last()?.operands().next()?;
    let constant = result.is(LLVMIsAConstant).then(|| result.to_string())?;
    // Printing a variable gives its definition.
    match constant.split_once(" = ").filter(|_| constant.starts_with('@')) {
        Some((symbol, _)) => Some(symbol.to_owned()),
        None => Some(constant.strip_prefix(&result.ty().to_string())?.trim().to_owned()),
    }
}
