//! Replaces the types that clang gives images, samplers, pipes and events, which no CPU back end accepts.

use crate::{Error, Module, Type};
use llvm_sys::LLVMTypeKind;
use std::collections::HashSet;

/// Turns every `target("spirv.*")` type into `ptr addrspace(1)`.
///
/// LLVM cannot change a type in place, so a module that has any is rewritten as text.
pub fn opaque_types_to_pointers(module: Module) -> Result<Module, Error> {
    if !has_opaque_types(&module) {
        return Ok(module);
    }
    // A quotation mark inside a name or a string is printed as an escape, so only types can match.
    let text = module.to_string();
    let mut pieces = text.split("target(\"spirv.");
    let mut rewritten = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (_, rest) = piece.split_once(')').ok_or("an unterminated target type")?;
        mend_cast(&mut rewritten, rest);
        rewritten.push_str("ptr addrspace(1)");
        rewritten.push_str(rest);
    }
    Module::parse_text(module.context(), &rewritten)
}

/// clang casts between integers and these types with `bitcast`, for the null event and the null reservation.
fn mend_cast(before: &mut String, after: &str) {
    let line_start = before.rfind('\n').unwrap_or_default();
    let Some(start) = before[line_start..].rfind("bitcast ").map(|at| line_start + at) else { return };
    let operand = before[start..].trim_start_matches("bitcast ").trim_start_matches('(');
    let opcode = if operand.starts_with("i64 ") && operand.ends_with(" to ") {
        "inttoptr"
    } else if operand.is_empty() && after.lines().next().is_some_and(|line| line.contains(" to i64")) {
        "ptrtoint"
    } else {
        return;
    };
    before.replace_range(start..start + "bitcast".len(), opcode);
}

fn has_opaque_types(module: &Module) -> bool {
    let instructions = module.functions().flat_map(|function| function.instructions());
    let mut seen = HashSet::new();
    module
        .functions()
        .chain(module.globals())
        .chain(instructions)
        .any(|value| holds_opaque_type(value.value_type().unwrap_or(value.ty()), &mut seen))
}

fn holds_opaque_type(ty: Type, seen: &mut HashSet<Type>) -> bool {
    match ty.kind() {
        LLVMTypeKind::LLVMTargetExtTypeKind => true,
        LLVMTypeKind::LLVMStructTypeKind | LLVMTypeKind::LLVMArrayTypeKind | LLVMTypeKind::LLVMFunctionTypeKind => {
            seen.insert(ty) && ty.subtypes().into_iter().any(|inner| holds_opaque_type(inner, seen))
        }
        _ => false,
    }
}
