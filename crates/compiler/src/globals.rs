//! Moves the program-scope variables into one block that the runtime owns, so that all variants share them.

use crate::call_graph::globals_in;
use crate::limits::GLOBAL_VARIABLE_BYTES;
use crate::metadata::{self, GLOBAL_SPACE, LOCAL_SPACE};
use rustc_hash::{FxHashMap, FxHashSet};
use weft_abi::protocol::Globals;
use weft_llvm::sys::core::*;
use weft_llvm::{Module, Value, constant_image};

/// Ensures: the only variables left are constants, `local` ones and the external `__weft_globals`.
pub fn extract(module: &Module) -> Result<Globals, String> {
    let variables: Vec<_> =
        module.globals().filter(|variable| variable.ty().address_space() != Some(LOCAL_SPACE)).collect();
    if let Some(variable) = variables.iter().find(|variable| variable.is_declaration()) {
        return Err(format!("undefined variable: {}", variable.name()));
    }
    let sizes = variables.iter().filter_map(|variable| variable.value_type()).map(|ty| module.data_layout().size(ty));
    if sizes.fold(0, u64::saturating_add) > GLOBAL_VARIABLE_BYTES {
        return Err(format!("the program's variables are over the limit of {} MiB", GLOBAL_VARIABLE_BYTES >> 20));
    }
    let members = members(&variables);
    if members.is_empty() {
        return Ok(Globals::default());
    }
    let mut image = constant_image(&members)?;
    let offsets: FxHashMap<_, _> = members.iter().copied().zip(image.offsets.iter().copied()).collect();
    let pointers = image.relocations.iter().map(|relocation| {
        let start =
            offsets.get(&relocation.target).ok_or("a program-scope variable holds the address of a function")?;
        Ok((relocation.offset, relocation.addend.wrapping_add_unsigned(*start)))
    });
    let pointers = pointers.collect::<Result<_, String>>()?;
    redirect(module, &members, &image.offsets, image.alignment);
    let size = image.bytes.len().max(1) as u64;
    image.bytes.truncate(image.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    Ok(Globals { size, alignment: image.alignment, bytes: image.bytes, pointers })
}

/// The writable variables, and the constants that are joined to them by pointers in either direction.
fn members(variables: &[Value]) -> Vec<Value> {
    let mut pending: Vec<_> = variables.iter().copied().filter(|&variable| !metadata::is_constant(variable)).collect();
    if pending.is_empty() {
        return pending;
    }
    let mut neighbours = FxHashMap::<Value, Vec<Value>>::default();
    for &variable in variables {
        let mut targets = Vec::new();
        variable.initializer().into_iter().for_each(|initializer| globals_in(initializer, &mut targets));
        targets.iter().for_each(|&target| neighbours.entry(target).or_default().push(variable));
        neighbours.entry(variable).or_default().extend(targets);
    }
    let mut joined = FxHashSet::default();
    while let Some(variable) = pending.pop() {
        joined.insert(variable);
        pending.extend(neighbours.remove(&variable).unwrap_or_default());
    }
    variables.iter().copied().filter(|variable| joined.contains(variable)).collect()
}

fn redirect(module: &Module, members: &[Value], offsets: &[u64], alignment: u64) {
    // SAFETY: all types and constants are of the module's context, and a variable is deleted once it has no uses.
    unsafe {
        let context = module.context().as_raw();
        let (byte, long) = (LLVMInt8TypeInContext(context), LLVMInt64TypeInContext(context));
        let block = LLVMAddGlobalInAddressSpace(
            module.as_raw(),
            LLVMArrayType2(byte, 0),
            c"__weft_globals".as_ptr(),
            GLOBAL_SPACE,
        );
        LLVMSetAlignment(block, alignment as u32);
        for (variable, &offset) in members.iter().zip(offsets) {
            let address = LLVMConstGEP2(byte, block, &mut LLVMConstInt(long, offset, 0), 1);
            variable.replace_uses_with(Value::from_raw(LLVMConstPointerCast(address, variable.ty().as_raw())));
            LLVMDeleteGlobal(variable.as_raw());
        }
    }
}
