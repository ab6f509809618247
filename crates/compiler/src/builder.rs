//! Adds instructions to existing functions.

use weft_llvm::sys::{LLVMIntPredicate, LLVMLinkage, LLVMOpcode, LLVMTypeKind, core::*, prelude::*};
use weft_llvm::{Block, Module, Type, Value};

/// Every value and type given to it must be a live one of its module, of the kind that the instruction needs.
pub struct Builder<'a> {
    raw: LLVMBuilderRef,
    pub module: &'a Module,
}

/// Makes a call of LLVM that gives a value.
macro_rules! value {
    ($call:expr) => {
        // SAFETY: the builder's contract.
        unsafe { Value::from_raw($call) }
    };
}

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

impl<'a> Builder<'a> {
    pub fn new(module: &'a Module) -> Self {
        // SAFETY: the context is live.
        Self { raw: unsafe { LLVMCreateBuilderInContext(module.context().as_raw()) }, module }
    }

    pub fn move_before(&self, instruction: Value) {
        // SAFETY: the builder's contract.
        unsafe { LLVMPositionBuilderBefore(self.raw, instruction.as_raw()) }
    }

    pub fn integer(&self, bits: u32, number: u64) -> Value {
        let number = number & u64::MAX >> (64 - bits);
        value!(LLVMConstInt(LLVMIntTypeInContext(self.module.context().as_raw(), bits), number, 0))
    }

    pub fn long(&self, number: u64) -> Value {
        self.integer(64, number)
    }

    /// The address of a C string, as a number.
    pub fn text(&self, text: &str, space: u32) -> Value {
        let string =
            value!(LLVMConstStringInContext2(self.module.context().as_raw(), text.as_ptr().cast(), text.len(), 0));
        let variable = self.variable(string, space);
        value!({
            LLVMSetGlobalConstant(variable.as_raw(), 1);
            LLVMConstPtrToInt(variable.as_raw(), self.long(0).ty().as_raw())
        })
    }

    /// A variable of `count` undefined 64-bit words.
    pub fn words(&self, count: u64, space: u32) -> Value {
        self.variable(value!(LLVMGetUndef(LLVMArrayType2(self.long(0).ty().as_raw(), count))), space)
    }

    fn variable(&self, contents: Value, space: u32) -> Value {
        value!({
            let variable =
                LLVMAddGlobalInAddressSpace(self.module.as_raw(), contents.ty().as_raw(), c".added".as_ptr(), space);
            LLVMSetInitializer(variable, contents.as_raw());
            LLVMSetLinkage(variable, LLVMLinkage::LLVMInternalLinkage);
            LLVMSetAlignment(variable, 8);
            variable
        })
    }

    /// Private memory for `count` 64-bit words.
    pub fn allocate(&self, count: u64) -> Value {
        value!(LLVMBuildAlloca(self.raw, LLVMArrayType2(self.long(0).ty().as_raw(), count), UNNAMED))
    }

    pub fn binary(&self, opcode: LLVMOpcode, left: Value, right: Value) -> Value {
        value!(LLVMBuildBinOp(self.raw, opcode, left.as_raw(), right.as_raw(), UNNAMED))
    }

    pub fn equal(&self, left: Value, right: Value) -> Value {
        value!(LLVMBuildICmp(self.raw, LLVMIntPredicate::LLVMIntEQ, left.as_raw(), right.as_raw(), UNNAMED))
    }

    pub fn zero(&self, ty: Type) -> Value {
        value!(LLVMConstNull(ty.as_raw()))
    }

    pub fn ones(&self, ty: Type) -> Value {
        value!(LLVMConstAllOnes(ty.as_raw()))
    }

    pub fn resize(&self, number: Value, ty: Type, signed: bool) -> Value {
        value!(LLVMBuildIntCast2(self.raw, number.as_raw(), ty.as_raw(), signed.into(), UNNAMED))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        value!(LLVMBuildSelect(self.raw, condition.as_raw(), yes.as_raw(), no.as_raw(), UNNAMED))
    }

    pub fn phi(&self, ty: Type) -> Value {
        value!(LLVMBuildPhi(self.raw, ty.as_raw(), UNNAMED))
    }

    /// Has `phi` take `value` on the edge on which `model` takes its operand `index`.
    pub fn add_incoming(&self, phi: Value, value: Value, model: Value, index: u32) {
        // SAFETY: the builder's contract.
        unsafe {
            LLVMAddIncoming(phi.as_raw(), &mut value.as_raw(), &mut LLVMGetIncomingBlock(model.as_raw(), index), 1)
        }
    }

    pub fn set_operand(&self, instruction: Value, index: u32, value: Value) {
        // SAFETY: the builder's contract.
        unsafe { LLVMSetOperand(instruction.as_raw(), index, value.as_raw()) }
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.as_raw()).collect();
        let (callee, count) = (function.as_raw(), arguments.len() as u32);
        value!({
            let call = LLVMBuildCall2(
                self.raw,
                LLVMGlobalGetValueType(callee),
                callee,
                arguments.as_mut_ptr(),
                count,
                UNNAMED,
            );
            LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
            call
        })
    }

    /// Replaces `instruction` with a call that performs it if `condition` holds, and otherwise gives zero.
    pub fn make_conditional(&self, instruction: Value, condition: Value) {
        let variable = |&index: &u32| !instruction.operand(index).is(LLVMIsAConstant);
        let indices: Vec<_> = (0..instruction.operand_count()).filter(variable).collect();
        let arguments: Vec<_> = indices.iter().map(|&index| instruction.operand(index)).chain([condition]).collect();
        let mut types: Vec<_> = arguments.iter().map(|argument| argument.ty().as_raw()).collect();
        let ty = instruction.ty();
        let function = value!({
            let signature = LLVMFunctionType(ty.as_raw(), types.as_mut_ptr(), types.len() as u32, 0);
            LLVMAddFunction(self.module.as_raw(), c".conditional".as_ptr(), signature)
        });
        self.move_before(instruction);
        let call = self.call(function, &arguments);
        instruction.replace_uses_with(call);
        let parameters: Vec<_> = function.params().collect();
        indices.iter().zip(&parameters).for_each(|(&index, &value)| self.set_operand(instruction, index, value));
        // SAFETY: the builder's contract, and the instruction now refers only to the new function's parameters.
        unsafe {
            let context = self.module.context().as_raw();
            let [entry, yes, no] = [(); 3].map(|()| LLVMAppendBasicBlockInContext(context, function.as_raw(), UNNAMED));
            LLVMSetCurrentDebugLocation2(self.raw, std::ptr::null_mut());
            LLVMPositionBuilderAtEnd(self.raw, entry);
            LLVMBuildCondBr(self.raw, parameters[indices.len()].as_raw(), yes, no);
            LLVMInstructionRemoveFromParent(instruction.as_raw());
            weft_llvm::sys::debuginfo::LLVMInstructionSetDebugLoc(instruction.as_raw(), std::ptr::null_mut());
            LLVMPositionBuilderAtEnd(self.raw, yes);
            LLVMInsertIntoBuilder(self.raw, instruction.as_raw());
            let has_result = ty.kind() != LLVMTypeKind::LLVMVoidTypeKind;
            self.end(Block::from_raw(yes), has_result.then_some(instruction));
            self.end(Block::from_raw(no), has_result.then(|| self.zero(ty)));
        }
    }

    fn end(&self, block: Block, result: Option<Value>) {
        // SAFETY: the builder's contract.
        unsafe {
            LLVMPositionBuilderAtEnd(self.raw, block.as_raw());
            LLVMBuildRet(self.raw, result.map_or(std::ptr::null_mut(), Value::as_raw));
        }
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is ours.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
