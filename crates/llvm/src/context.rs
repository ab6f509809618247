//! The owner of types and constants.

use crate::{Error, text::take_message};
use llvm_sys::{LLVMDiagnosticSeverity, core::*, prelude::*};
use std::{cell::RefCell, ffi::c_void, rc::Rc};

/// A shared handle. Each module keeps its context alive.
#[derive(Clone)]
pub struct Context(Rc<Owner>);

struct Owner {
    raw: LLVMContextRef,
    errors: RefCell<Vec<String>>,
}

impl Context {
    pub fn new() -> Self {
        // SAFETY: the handler's argument is the owner, which disposes of the context before it goes.
        unsafe {
            let owner = Rc::new(Owner { raw: LLVMContextCreate(), errors: RefCell::default() });
            LLVMContextSetDiagnosticHandler(owner.raw, Some(record), Rc::as_ptr(&owner).cast_mut().cast());
            Self(owner)
        }
    }

    pub fn as_raw(&self) -> LLVMContextRef {
        self.0.raw
    }

    /// Fails with the errors that LLVM has reported since the last call, if there are any or `failed` is set.
    pub fn check(&self, failed: bool) -> Result<(), Error> {
        let errors = self.0.errors.take();
        if failed || !errors.is_empty() { Err(errors.join("\n")) } else { Ok(()) }
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: no module or handle is left.
        unsafe { LLVMContextDispose(self.raw) }
    }
}

/// LLVM's default handler prints, and exits on an error.
extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, owner: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic and the pointer given in `Context::new`.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            (*owner.cast::<Owner>()).errors.borrow_mut().push(take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}
