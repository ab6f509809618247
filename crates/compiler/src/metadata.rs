//! Safe access to what LLVM records about functions, variables and instructions.

use weft_llvm::sys::{
    LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMCallConv, LLVMLinkage, LLVMOpcode, core::*, prelude::*,
};
use weft_llvm::{Module, Type, Value};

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

/// Of a global, or of an instruction that accesses memory.
pub fn alignment(value: Value) -> u64 {
    use LLVMOpcode::*;
    let accesses = matches!(value.opcode(), Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg));
    // SAFETY: the value is one of those.
    unsafe { LLVMGetAlignment(if accesses { value.as_raw() } else { global(value) }) }.max(1).into()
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
        let found = LLVMGetEnumAttributeAtIndex(function(value), parameter as u32 + 1, attribute_kind("byval"));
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

/// Leaves only the function called `name`, and what it reaches.
pub fn isolate(module: &Module, name: &str) -> Result<(), String> {
    for value in module.functions().chain(module.globals()).filter(|value| !value.is_declaration()) {
        let is_kept = value.name() == name;
        set_linkage(value, if is_kept { LLVMLinkage::LLVMExternalLinkage } else { LLVMLinkage::LLVMInternalLinkage });
    }
    module.run_passes("globaldce", None)
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name has this length.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

pub fn force_inlining(value: Value) {
    // SAFETY: the value is a function, and its users are checked to be calls.
    unsafe {
        for kind in ["noinline", "optnone"].map(attribute_kind) {
            LLVMRemoveEnumAttributeAtIndex(function(value), LLVMAttributeFunctionIndex, kind);
            for call in value.users().filter(|user| user.callee() == Some(value)) {
                LLVMRemoveCallSiteEnumAttribute(call.as_raw(), LLVMAttributeFunctionIndex, kind);
            }
        }
        let always =
            LLVMCreateEnumAttribute(LLVMGetTypeContext(value.ty().as_raw()), attribute_kind("alwaysinline"), 0);
        LLVMAddAttributeAtIndex(function(value), LLVMAttributeFunctionIndex, always);
    }
}

/// Leaves it to the caller to copy structs. The function must have no caller yet.
pub fn pass_by_address(value: Value) {
    for (index, _) in (1..).zip(value.params()) {
        // SAFETY: the value is a function with this parameter.
        unsafe { LLVMRemoveEnumAttributeAtIndex(function(value), index, attribute_kind("byval")) }
    }
}

/// For a function and the calls in it. It also gets what a debugger needs to unwind through it.
pub fn use_c_convention(value: Value) {
    const ASYNCHRONOUS: u64 = 2;
    // SAFETY: the value is a function, and the instructions are checked to be calls.
    unsafe {
        LLVMSetFunctionCallConv(function(value), LLVMCallConv::LLVMCCallConv as u32);
        for call in value.instructions().filter(|instruction| instruction.is(LLVMIsACallInst)) {
            LLVMSetInstructionCallConv(call.as_raw(), LLVMCallConv::LLVMCCallConv as u32);
        }
        if !value.is_declaration() {
            let table = LLVMCreateEnumAttribute(
                LLVMGetTypeContext(value.ty().as_raw()),
                attribute_kind("uwtable"),
                ASYNCHRONOUS,
            );
            LLVMAddAttributeAtIndex(function(value), LLVMAttributeFunctionIndex, table);
        }
    }
}

pub fn make_thread_local(variable: Value) {
    assert!(variable.is(LLVMIsAGlobalVariable));
    // SAFETY: the value is a variable.
    unsafe { LLVMSetThreadLocal(variable.as_raw(), 1) }
}

pub fn is_atomic(instruction: Value) -> bool {
    let is_plain = |access: Value| {
        // SAFETY: it is a load or a store.
        unsafe { LLVMGetOrdering(access.as_raw()) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic }
    };
    !((instruction.is(LLVMIsALoadInst) || instruction.is(LLVMIsAStoreInst)) && is_plain(instruction))
}

/// The type that a `getelementptr` counts in.
pub fn indexed_type(address: Value) -> Type {
    assert_eq!(address.opcode(), Some(LLVMOpcode::LLVMGetElementPtr));
    // SAFETY: the opcode is checked first.
    unsafe { Type::from_raw(LLVMGetGEPSourceElementType(address.as_raw())) }
}

/// The file and line of an instruction.
pub fn place(instruction: Value) -> Option<String> {
    assert!(instruction.is(LLVMIsAInstruction));
    let mut length = 0;
    // SAFETY: the value is an instruction, and the name is copied at once.
    let (file, line) = unsafe {
        let file = copy_text(LLVMGetDebugLocFilename(instruction.as_raw(), &mut length), &length);
        (file, LLVMGetDebugLocLine(instruction.as_raw()))
    };
    (line > 0).then(|| format!("{file}:{line}"))
}

const DEBUGGER_MARK: &std::ffi::CStr = c"weft.debugger";

/// Records that the program was compiled with `-g`. Linking keeps the mark.
pub fn mark_for_debugger(module: &Module) {
    // SAFETY: the module is live, and the name has this length.
    unsafe { LLVMGetOrInsertNamedMetadata(module.as_raw(), DEBUGGER_MARK.as_ptr(), DEBUGGER_MARK.count_bytes()) };
}

pub fn wants_debugger(module: &Module) -> bool {
    // SAFETY: the module is live, and the name has this length.
    !unsafe { LLVMGetNamedMetadata(module.as_raw(), DEBUGGER_MARK.as_ptr(), DEBUGGER_MARK.count_bytes()) }.is_null()
}
