//! Values and basic blocks. A method meant for one kind of value gives nothing for the others.

use crate::Type;
use crate::text::{bytes, take_message};
use llvm_sys::{LLVMOpcode, LLVMValueKind, core::*, prelude::*};
use std::{fmt, ptr};

/// Walks one of LLVM's linked lists, a step ahead so that the item just yielded may be erased.
///
/// # Safety
/// `first` is null or live, and `next` is the list's own step.
pub(crate) unsafe fn chain<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |raw: *mut T| (!raw.is_null()).then_some(raw);
    // SAFETY: the caller's promise.
    std::iter::successors(present(first), move |&raw| present(unsafe { next(raw) }))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(LLVMValueRef);

impl Value {
    /// # Safety
    /// `raw` is live for every use of the result.
    pub unsafe fn from_raw(raw: LLVMValueRef) -> Self {
        Self(raw)
    }

    /// # Safety
    /// `raw` is null, or live for every use of the result.
    pub unsafe fn from_nullable(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn as_raw(self) -> LLVMValueRef {
        self.0
    }

    /// Applies one of the `LLVMIsA*` tests.
    pub fn is(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        // SAFETY: these tests take any live value.
        !unsafe { test(self.0) }.is_null()
    }

    pub fn kind(self) -> LLVMValueKind {
        // SAFETY: the value is live.
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn ty(self) -> Type {
        // SAFETY: the value is live.
        unsafe { Type::from_raw(LLVMTypeOf(self.0)) }
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: the value is live, and the name is copied at once.
        unsafe {
            let data = LLVMGetValueName2(self.0, &mut length);
            String::from_utf8_lossy(bytes(data, length)).into_owned()
        }
    }

    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live, and LLVM copies the name.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// The opcode of an instruction or a constant expression.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        // SAFETY: the kind is checked first.
        unsafe {
            match self.kind() {
                LLVMValueKind::LLVMInstructionValueKind => Some(LLVMGetInstructionOpcode(self.0)),
                LLVMValueKind::LLVMConstantExprValueKind => Some(LLVMGetConstOpcode(self.0)),
                _ => None,
            }
        }
    }

    /// The operands of an instruction, a constant or a metadata node.
    pub fn operand_count(self) -> u32 {
        // SAFETY: the kind is checked first.
        if self.is(LLVMIsAUser) || self.is(LLVMIsAMDNode) { unsafe { LLVMGetNumOperands(self.0) as u32 } } else { 0 }
    }

    /// Panics if there is no such operand.
    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count());
        // SAFETY: the index is in range.
        unsafe { Self::from_nullable(LLVMGetOperand(self.0, index)) }.expect("the operand is set")
    }

    /// Without the operands that are not set.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        // SAFETY: each index is in range.
        (0..self.operand_count()).filter_map(move |index| unsafe { Self::from_nullable(LLVMGetOperand(self.0, index)) })
    }

    /// One item for each use. Collect them before changing any.
    pub fn users(self) -> impl Iterator<Item = Value> {
        // SAFETY: the value is live, and so are its uses.
        unsafe { chain(LLVMGetFirstUse(self.0), LLVMGetNextUse).map(|link| Self(LLVMGetUser(link))) }
    }

    pub fn replace_uses_with(self, replacement: Value) {
        assert!(self.ty() == replacement.ty(), "{self} cannot become {replacement}");
        // SAFETY: both values are live and of one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, replacement.0) }
    }

    /// The sign-extended value of a scalar integer constant of at most 64 bits.
    pub fn as_integer(self) -> Option<i64> {
        let fits = self.is(LLVMIsAConstantInt) && self.ty().integer_bits().is_some_and(|bits| bits <= 64);
        // SAFETY: the kind is checked first.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// The function that a direct call calls.
    pub fn callee(self) -> Option<Value> {
        // SAFETY: the kind is checked first.
        let called = self.is(LLVMIsACallInst).then(|| Self(unsafe { LLVMGetCalledValue(self.0) }))?;
        called.is(LLVMIsAFunction).then_some(called)
    }

    /// The signature that a call assumes.
    pub fn called_type(self) -> Option<Type> {
        // SAFETY: the kind is checked first.
        self.is(LLVMIsACallInst).then(|| unsafe { Type::from_raw(LLVMGetCalledFunctionType(self.0)) })
    }

    /// Whether this is a function or global variable with no definition.
    pub fn is_declaration(self) -> bool {
        // SAFETY: the kind is checked first.
        self.is(LLVMIsAGlobalValue) && unsafe { LLVMIsDeclaration(self.0) } != 0
    }

    /// What a global variable or `alloca` holds, or the signature of a function.
    pub fn value_type(self) -> Option<Type> {
        // SAFETY: the kind is checked first.
        unsafe {
            if self.is(LLVMIsAGlobalValue) {
                Some(Type::from_raw(LLVMGlobalGetValueType(self.0)))
            } else {
                self.is(LLVMIsAAllocaInst).then(|| Type::from_raw(LLVMGetAllocatedType(self.0)))
            }
        }
    }

    pub fn initializer(self) -> Option<Value> {
        // SAFETY: the kind is checked first.
        self.is(LLVMIsAGlobalVariable).then(|| unsafe { Self::from_nullable(LLVMGetInitializer(self.0)) })?
    }

    pub fn params(self) -> impl Iterator<Item = Value> {
        // SAFETY: the kind is checked first.
        unsafe {
            let first = if self.is(LLVMIsAFunction) { LLVMGetFirstParam(self.0) } else { ptr::null_mut() };
            chain(first, LLVMGetNextParam).map(Self)
        }
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        // SAFETY: the kind is checked first.
        unsafe {
            let first = if self.is(LLVMIsAFunction) { LLVMGetFirstBasicBlock(self.0) } else { ptr::null_mut() };
            chain(first, LLVMGetNextBasicBlock).map(Block)
        }
    }

    /// All instructions of a function.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The block that holds an instruction.
    pub fn block(self) -> Option<Block> {
        // SAFETY: the kind is checked first.
        let raw = self.is(LLVMIsAInstruction).then(|| unsafe { LLVMGetInstructionParent(self.0) })?;
        (!raw.is_null()).then_some(Block(raw))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the value is live, and the text is ours.
        out.write_str(&unsafe { take_message(LLVMPrintValueToString(self.0)) })
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(LLVMBasicBlockRef);

impl Block {
    /// # Safety
    /// `raw` is live for every use of the result.
    pub unsafe fn from_raw(raw: LLVMBasicBlockRef) -> Self {
        Self(raw)
    }

    pub fn as_raw(self) -> LLVMBasicBlockRef {
        self.0
    }

    pub fn function(self) -> Value {
        // SAFETY: the block is live.
        Value(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    /// The instruction just yielded may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        // SAFETY: the block is live.
        unsafe { chain(LLVMGetFirstInstruction(self.0), LLVMGetNextInstruction).map(Value) }
    }

    pub fn terminator(self) -> Option<Value> {
        // SAFETY: the block is live.
        unsafe { Value::from_nullable(LLVMGetBasicBlockTerminator(self.0)) }
    }

    pub fn successors(self) -> impl Iterator<Item = Block> {
        self.terminator().into_iter().flat_map(|end| {
            // SAFETY: `end` is a terminator, and each index is in range.
            unsafe { (0..LLVMGetNumSuccessors(end.0)).map(move |index| Self(LLVMGetSuccessor(end.0, index))) }
        })
    }
}
