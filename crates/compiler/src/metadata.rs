//! Safe access to what LLVM records about functions and variables.

use weft_llvm::sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMLinkage, core::*, prelude::*};
use weft_llvm::{Type, Value};

pub const GLOBAL_SPACE: u32 = 1;
pub const CONSTANT_SPACE: u32 = 2;
pub const LOCAL_SPACE: u32 = 3;
pub const GENERIC_SPACE: u32 = 4;

fn global(value: Value) -> LLVMValueRef {
    assert!(value.is(LLVMIsAGlobalObject));
    value.as_raw()
}

fn function(value: Value) -> LLVMValueRef {
    assert!(value.is(LLVMIsAFunction));
    value.as_raw()
}

pub fn linkage(value: Value) -> LLVMLinkage {
    // SAFETY: the value is a global.
    unsafe { LLVMGetLinkage(global(value)) }
}

pub fn set_linkage(value: Value, linkage: LLVMLinkage) {
    // SAFETY: the value is a global.
    unsafe { LLVMSetLinkage(global(value), linkage) }
}

pub fn alignment(value: Value) -> u64 {
    // SAFETY: the value is a global.
    unsafe { LLVMGetAlignment(global(value)) }.max(1).into()
}

pub fn is_constant(variable: Value) -> bool {
    // SAFETY: the kind is checked first.
    variable.is(LLVMIsAGlobalVariable) && unsafe { LLVMIsGlobalConstant(variable.as_raw()) } != 0
}

pub fn is_kernel(value: Value) -> bool {
    // SAFETY: the value is a function.
    let convention = unsafe { LLVMGetFunctionCallConv(function(value)) };
    convention == LLVMCallConv::LLVMSPIRKERNELCallConv as u32 && !value.is_declaration()
}

/// The operands of the node called `name` on a function. Empty if there is none.
pub fn attached(value: Value, name: &str) -> Vec<Value> {
    // SAFETY: the value is a function, and only the entries that LLVM counted are read.
    unsafe {
        let context = LLVMGetTypeContext(value.ty().as_raw());
        let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
        let mut count = 0;
        let entries = LLVMGlobalCopyAllMetadata(function(value), &mut count);
        let index = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
        let node = index.map(|index| LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, index)));
        LLVMDisposeValueMetadataEntries(entries);
        node.map(|node| Value::from_raw(node).operands().collect()).unwrap_or_default()
    }
}

/// Empty unless the operand is a string.
pub fn text(operand: Value) -> String {
    let mut length = 0;
    // SAFETY: LLVM answers null or `length` bytes, which are copied at once.
    unsafe { copy_text(LLVMGetMDString(operand.as_raw(), &mut length), &length) }
}

/// The value of a function's string attribute.
pub fn attribute(value: Value, name: &str) -> Option<String> {
    let mut length = 0;
    // SAFETY: the value is a function, and the attribute's text is copied at once.
    unsafe {
        let (key, key_length) = (name.as_ptr().cast(), name.len() as u32);
        let found = LLVMGetStringAttributeAtIndex(function(value), LLVMAttributeFunctionIndex, key, key_length);
        (!found.is_null()).then(|| copy_text(LLVMGetStringAttributeValue(found, &mut length), &length))
    }
}

/// What a parameter holds, if it is a pointer to a copy.
pub fn by_value_type(value: Value, parameter: usize) -> Option<Type> {
    // SAFETY: the value is a function, and `byval` is a type attribute.
    unsafe {
        let kind = LLVMGetEnumAttributeKindForName(c"byval".as_ptr(), 5);
        let found = LLVMGetEnumAttributeAtIndex(function(value), parameter as u32 + 1, kind);
        (!found.is_null()).then(|| Type::from_raw(LLVMGetTypeAttributeValue(found)))
    }
}

/// # Safety
/// `data` is null or points to `length` bytes.
unsafe fn copy_text(data: *const std::ffi::c_char, length: &u32) -> String {
    // SAFETY: the caller's promise.
    let bytes = if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), *length as usize) } };
    String::from_utf8_lossy(bytes).into_owned()
}

/// Does nothing to a variable that is in use.
pub fn erase_variable(variable: Value) {
    if variable.is(LLVMIsAGlobalVariable) && variable.users().next().is_none() {
        // SAFETY: it is an unused variable.
        unsafe { LLVMDeleteGlobal(variable.as_raw()) }
    }
}
