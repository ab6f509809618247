//! The attributes of functions, parameters and calls.

use crate::text::bytes;
use crate::{Type, Value};
use llvm_sys::{LLVMAttributeFunctionIndex, core::*, prelude::LLVMValueRef};

fn kind(name: &str) -> u32 {
    // SAFETY: the name has this length.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

fn checked(function: Value) -> LLVMValueRef {
    assert!(function.is(LLVMIsAFunction));
    function.as_raw()
}

/// The value of a function's string attribute.
pub fn text(function: Value, name: &str) -> Option<String> {
    let mut length = 0;
    // SAFETY: the value is a function, and the attribute's text is copied at once.
    unsafe {
        let (key, key_length) = (name.as_ptr().cast(), name.len() as u32);
        let found = LLVMGetStringAttributeAtIndex(checked(function), LLVMAttributeFunctionIndex, key, key_length);
        let start = (!found.is_null()).then(|| LLVMGetStringAttributeValue(found, &mut length))?;
        Some(String::from_utf8_lossy(bytes(start, length as usize)).into_owned())
    }
}

/// What a parameter holds, if it is a pointer to a copy.
pub fn by_value_type(function: Value, parameter: usize) -> Option<Type> {
    // SAFETY: the value is a function, and `byval` is a type attribute.
    unsafe {
        let found = LLVMGetEnumAttributeAtIndex(checked(function), parameter as u32 + 1, kind("byval"));
        (!found.is_null()).then(|| Type::from_raw(LLVMGetTypeAttributeValue(found)))
    }
}

/// The stated alignment of a call's pointer argument.
pub fn argument_alignment(call: Value, index: u32) -> u64 {
    assert!(call.is(LLVMIsACallInst));
    // SAFETY: checked above; a missing attribute gives null.
    unsafe {
        let attribute = LLVMGetCallSiteEnumAttribute(call.as_raw(), index + 1, kind("align"));
        if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) }
    }
}

pub fn add(function: Value, name: &str, value: u64) {
    // SAFETY: the value is a function, and the attribute is made in its context.
    unsafe {
        let attribute = LLVMCreateEnumAttribute(LLVMGetTypeContext(function.ty().as_raw()), kind(name), value);
        LLVMAddAttributeAtIndex(checked(function), LLVMAttributeFunctionIndex, attribute);
    }
}

pub fn remove_from_parameters(function: Value, name: &str) {
    for (index, _) in (1..).zip(function.params()) {
        // SAFETY: the value is a function with this parameter.
        unsafe { LLVMRemoveEnumAttributeAtIndex(checked(function), index, kind(name)) }
    }
}

/// Whatever the source asked for.
pub fn force_inlining(function: Value) {
    for kind in ["noinline", "optnone"].map(kind) {
        // SAFETY: the value is a function, and its users are checked to be calls.
        unsafe {
            LLVMRemoveEnumAttributeAtIndex(checked(function), LLVMAttributeFunctionIndex, kind);
            for call in function.users().filter(|user| user.callee() == Some(function)) {
                LLVMRemoveCallSiteEnumAttribute(call.as_raw(), LLVMAttributeFunctionIndex, kind);
            }
        }
    }
    add(function, "alwaysinline", 0);
}
