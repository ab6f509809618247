//! Machine code generation.

use crate::text::{c_string, take_buffer, take_message};
use crate::{Error, Module};
use llvm_sys::{core::*, target::*, target_machine::*};
use std::{ffi::CStr, ptr, sync::Once};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptLevel {
    None,
    Less,
    Default,
}

/// Emits position-independent code.
pub struct TargetMachine(LLVMTargetMachineRef, &'static CStr);

impl TargetMachine {
    /// An x86-64 one. `features` is written as for `llc -mattr`.
    pub fn new(cpu: &str, features: &str, level: OptLevel) -> Result<Self, Error> {
        static REGISTER: Once = Once::new();
        // SAFETY: registration runs once.
        REGISTER.call_once(|| unsafe {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
            LLVMInitializeX86AsmParser();
        });
        Self::create(c"x86_64-unknown-linux-gnu", cpu, features, level)
    }

    /// One for any AArch64 CPU.
    pub fn aarch64(level: OptLevel) -> Result<Self, Error> {
        static REGISTER: Once = Once::new();
        // SAFETY: registration runs once.
        REGISTER.call_once(|| unsafe {
            LLVMInitializeAArch64TargetInfo();
            LLVMInitializeAArch64Target();
            LLVMInitializeAArch64TargetMC();
            LLVMInitializeAArch64AsmPrinter();
        });
        Self::create(c"aarch64-unknown-linux-gnu", "generic", "+neon", level)
    }

    fn create(triple: &'static CStr, cpu: &str, features: &str, level: OptLevel) -> Result<Self, Error> {
        let level = match level {
            OptLevel::None => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            OptLevel::Less => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            OptLevel::Default => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
        };
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: every string outlives its call.
        unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(take_message(message));
            }
            let raw = LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                c_string(cpu).as_ptr(),
                c_string(features).as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelDefault,
            );
            Ok(Self(raw, triple))
        }
    }

    /// LLVM's name for this machine's CPU.
    pub fn host_cpu() -> String {
        // SAFETY: the text is ours.
        unsafe { take_message(LLVMGetHostCPUName()) }
    }

    pub fn host_features() -> String {
        // SAFETY: the text is ours.
        unsafe { take_message(LLVMGetHostCPUFeatures()) }
    }

    pub fn as_raw(&self) -> LLVMTargetMachineRef {
        self.0
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        // SAFETY: the machine and the module are live, and the module copies the layout.
        unsafe {
            LLVMSetTarget(module.as_raw(), self.1.as_ptr());
            let layout = LLVMCreateTargetDataLayout(self.0);
            LLVMSetModuleDataLayout(module.as_raw(), layout);
            LLVMDisposeTargetData(layout);
        }
    }

    pub fn emit_object(&self, module: &Module) -> Result<Vec<u8>, Error> {
        self.emit(module, LLVMCodeGenFileType::LLVMObjectFile)
    }

    pub fn emit_assembly(&self, module: &Module) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.emit(module, LLVMCodeGenFileType::LLVMAssemblyFile)?).into_owned())
    }

    fn emit(&self, module: &Module, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, Error> {
        let (mut buffer, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the machine and the module are live; the buffer and the message are ours.
        let output = unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(self.0, module.as_raw(), kind, &mut message, &mut buffer) != 0 {
                return Err(take_message(message));
            }
            take_buffer(buffer)
        };
        module.context().check(false).map(|()| output)
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        // SAFETY: the machine is ours.
        unsafe { LLVMDisposeTargetMachine(self.0) }
    }
}
