//! Safe access to what LLVM records about functions and variables.

use weft_llvm::sys::{LLVMCallConv, LLVMLinkage, core::*, prelude::*};
use weft_llvm::{Module, Value, attributes};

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

pub fn variable_alignment(variable: Value) -> u64 {
    // SAFETY: the value is a global.
    unsafe { LLVMGetAlignment(global(variable)) }.max(1).into()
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

/// For a function and the calls in it. It also gets what a debugger needs to unwind through it.
pub fn use_c_convention(value: Value) {
    const ASYNCHRONOUS: u64 = 2;
    // SAFETY: the value is a function, and the instructions are checked to be calls.
    unsafe {
        LLVMSetFunctionCallConv(function(value), LLVMCallConv::LLVMCCallConv as u32);
        for call in value.instructions().filter(|instruction| instruction.is(LLVMIsACallInst)) {
            LLVMSetInstructionCallConv(call.as_raw(), LLVMCallConv::LLVMCCallConv as u32);
        }
    }
    if !value.is_declaration() {
        attributes::add(value, "uwtable", ASYNCHRONOUS);
    }
}

pub fn make_thread_local(variable: Value) {
    assert!(variable.is(LLVMIsAGlobalVariable));
    // SAFETY: the value is a variable.
    unsafe { LLVMSetThreadLocal(variable.as_raw(), 1) }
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
