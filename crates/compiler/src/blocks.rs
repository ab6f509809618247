//! Removes the function pointers that blocks bring.
//!
//! clang calls a block directly, and wraps each one that is enqueued in a kernel.

use crate::metadata::{self, GENERIC_SPACE};
use weft_llvm::sys::{LLVMOpcode, core::*};
use weft_llvm::{Module, Value};

/// Such a kernel takes the address of a block's literal, then its `local` arguments.
pub fn is_block_kernel(function: Value) -> bool {
    let takes_literal = function.params().next().is_some_and(|first| first.ty().address_space() == Some(GENERIC_SPACE));
    metadata::is_kernel(function) && takes_literal && metadata::attached(function, "kernel_arg_type").is_empty()
}

/// Ensures: the address of a block's kernel is its index among those kernels, and literals hold no address.
pub fn number_kernels(module: &Module) {
    for (index, kernel) in (0..).zip(module.functions().filter(|&function| is_block_kernel(function))) {
        replace_address(kernel, index);
    }
    for body in module.functions().filter(|function| function.name().contains("_block_invoke")) {
        replace_address(body, 0);
    }
}

fn replace_address(function: Value, number: u64) {
    let is_address =
        |user: &Value| user.is(LLVMIsAConstantExpr) && user.opcode() == Some(LLVMOpcode::LLVMAddrSpaceCast);
    for address in function.users().filter(is_address).collect::<Vec<_>>() {
        let pointer = address.ty().as_raw();
        // SAFETY: the type is a live pointer type.
        address.replace_uses_with(unsafe {
            let integer = LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(pointer)), number, 0);
            Value::from_raw(LLVMConstIntToPtr(integer, pointer))
        });
    }
}
