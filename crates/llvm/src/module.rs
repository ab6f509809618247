//! An owned LLVM module.

use crate::text::{c_string, take_buffer, take_message};
use crate::value::chain;
use crate::{Context, DataLayout, Error, TargetMachine, Value};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{bit_reader::*, bit_writer::*, core::*, error::*, ir_reader::*, linker::*, prelude::*};
use std::{ffi::CStr, fmt, ptr};

unsafe extern "C" {
    fn weft_clone_part(module: LLVMModuleRef, definitions: *const LLVMValueRef, count: usize) -> LLVMModuleRef;
}

pub struct Module {
    raw: LLVMModuleRef,
    context: Context,
}

impl Module {
    /// # Safety
    /// The caller owns `raw`, a module of `context`.
    pub unsafe fn from_raw(context: &Context, raw: LLVMModuleRef) -> Self {
        Self { raw, context: context.clone() }
    }

    pub fn parse_text(context: &Context, text: &str) -> Result<Self, Error> {
        let (mut raw, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the buffer is a NUL-terminated copy that outlives the parse.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"".as_ptr());
            let failed = LLVMParseIRInContext2(context.as_raw(), buffer, &mut raw, &mut message) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if failed { Err(take_message(message)) } else { Ok(Self::from_raw(context, raw)) }
        }
    }

    pub fn parse_bitcode(context: &Context, bitcode: &[u8]) -> Result<Self, Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: the buffer borrows `bitcode` only for the parse.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr(), 0);
            let failed = LLVMParseBitcodeInContext2(context.as_raw(), buffer, &mut raw) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            context.check(failed).map(|()| Self::from_raw(context, raw))
        }
    }

    /// Reads declarations only. [`Module::link`] reads the bodies that it needs.
    pub fn lazy_bitcode(context: &Context, bitcode: &'static [u8]) -> Result<Self, Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: the module takes the buffer, whose bytes are static.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr(), 0);
            let failed = LLVMGetBitcodeModuleInContext2(context.as_raw(), buffer, &mut raw) != 0;
            context.check(failed).map(|()| Self::from_raw(context, raw))
        }
    }

    pub fn as_raw(&self) -> LLVMModuleRef {
        self.raw
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn data_layout(&self) -> DataLayout {
        // SAFETY: the module is live.
        unsafe { DataLayout::of_module(self.raw) }
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the buffer is ours.
        unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }

    /// Moves `other` in. Its `linkonce` and internal definitions come only if they are used.
    pub fn link(&self, mut other: Module) -> Result<(), Error> {
        assert_eq!(self.context.as_raw(), other.context.as_raw(), "modules of different contexts");
        let source = std::mem::replace(&mut other.raw, ptr::null_mut());
        // SAFETY: both modules are live, and LLVM destroys the source.
        self.context.check(unsafe { LLVMLinkModules2(self.raw, source) } != 0)
    }

    /// A copy in which the other functions and variables are only declared.
    pub fn clone_part(&self, definitions: impl IntoIterator<Item = Value>) -> Self {
        let definitions: Vec<_> = definitions.into_iter().map(Value::as_raw).collect();
        // SAFETY: the module is live, the pointers are only compared, and the copy is ours.
        unsafe { Self::from_raw(&self.context, weft_clone_part(self.raw, definitions.as_ptr(), definitions.len())) }
    }

    pub fn verify(&self) -> Result<(), Error> {
        let mut message = ptr::null_mut();
        // SAFETY: the module is live, and the message is ours.
        unsafe {
            let failed = LLVMVerifyModule(self.raw, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message);
            let message = take_message(message);
            if failed != 0 { Err(message) } else { Ok(()) }
        }
    }

    /// Runs a pipeline written as for `opt -passes`.
    pub fn run_passes(&self, pipeline: &str, machine: Option<&TargetMachine>) -> Result<(), Error> {
        let machine = machine.map_or(ptr::null_mut(), TargetMachine::as_raw);
        // SAFETY: the module and machine are live; the options and the message are ours.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw, c_string(pipeline).as_ptr(), machine, options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return self.context.check(false);
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            Err(text)
        }
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        // SAFETY: the module is live.
        unsafe { Value::from_nullable(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())) }
    }

    pub fn global(&self, name: &str) -> Option<Value> {
        // SAFETY: the module is live.
        unsafe { Value::from_nullable(LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len())) }
    }

    /// The function just yielded may be erased.
    pub fn functions(&self) -> impl Iterator<Item = Value> + use<> {
        // SAFETY: the module is live.
        unsafe { chain(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction).map(|raw| Value::from_raw(raw)) }
    }

    /// The variable just yielded may be erased.
    pub fn globals(&self) -> impl Iterator<Item = Value> + use<> {
        // SAFETY: the module is live.
        unsafe { chain(LLVMGetFirstGlobal(self.raw), LLVMGetNextGlobal).map(|raw| Value::from_raw(raw)) }
    }
}

impl Clone for Module {
    fn clone(&self) -> Self {
        // SAFETY: the module is live, and the copy is ours.
        unsafe { Self::from_raw(&self.context, LLVMCloneModule(self.raw)) }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the module is live, and the text is ours.
        out.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.raw)) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is ours, or null after `link`, which LLVM ignores.
        unsafe { LLVMDisposeModule(self.raw) }
    }
}
