//! The calls that write LLVM IR. Every handle given to them is live and belongs to the program's context.

use std::ffi::{CString, c_char};
use weft_llvm::sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyFunction};
use weft_llvm::sys::{LLVMCallConv, LLVMIntPredicate, core::*, prelude::*};
use weft_llvm::{Block, Module, Type, Value};

pub use weft_llvm::sys::{LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMTypeKind as TypeKind};

const UNNAMED: *const c_char = c"".as_ptr();
const CONVENTION: u32 = LLVMCallConv::LLVMSPIRFUNCCallConv as u32;

/// Wraps the result of a call that creates a type or a value.
macro_rules! made {
    ($wrapper:ident, $call:expr) => {
        // SAFETY: the handles are live, and what LLVM makes lives as long as the module.
        unsafe { $wrapper::from_raw($call) }
    };
}

pub fn set_linkage(function: Value, linkage: Linkage) {
    // SAFETY: the function is live.
    unsafe { LLVMSetLinkage(function.as_raw(), linkage) }
}

/// The function of this name, added if need be. `None` if the name has another type.
pub fn declare(module: &Module, name: &str, ty: Type) -> Option<Value> {
    if let Some(existing) = module.function(name).or_else(|| module.global(name)) {
        return (existing.value_type() == Some(ty)).then_some(existing);
    }
    let name = CString::new(name).ok()?;
    let function = made!(Value, LLVMAddFunction(module.as_raw(), name.as_ptr(), ty.as_raw()));
    // SAFETY: the function was just made.
    unsafe { LLVMSetFunctionCallConv(function.as_raw(), CONVENTION) };
    Some(function)
}

/// Erases a function or an instruction that nothing uses. Its handle is then stale.
pub fn erase(value: Value) {
    assert!(value.users().next().is_none());
    let erase = if value.is(LLVMIsAFunction) { LLVMDeleteFunction } else { LLVMInstructionEraseFromParent };
    // SAFETY: the value is live and unused.
    unsafe { erase(value.as_raw()) }
}

pub fn is_valid(function: Value) -> bool {
    // SAFETY: the function is live.
    unsafe { LLVMVerifyFunction(function.as_raw(), LLVMVerifierFailureAction::LLVMReturnStatusAction) == 0 }
}

/// The element type and length of a vector; a scalar has one lane.
pub fn lanes_of(ty: Type) -> (Type, u32) {
    let elements = ty.elements().filter(|_| ty.kind() == TypeKind::LLVMVectorTypeKind);
    elements.map_or((ty, 1), |(element, lanes)| (element, lanes as u32))
}

pub fn vector_type(element: Type, lanes: u32) -> Type {
    if lanes == 1 { element } else { made!(Type, LLVMVectorType(element.as_raw(), lanes)) }
}

pub fn array_type(element: Type, length: u32) -> Type {
    made!(Type, LLVMArrayType2(element.as_raw(), length.into()))
}

pub fn function_type(result: Type, parameters: &[Type]) -> Type {
    let mut raw: Vec<_> = parameters.iter().map(|parameter| parameter.as_raw()).collect();
    made!(Type, LLVMFunctionType(result.as_raw(), raw.as_mut_ptr(), raw.len() as u32, 0))
}

pub fn constant(integer_type: Type, value: u64) -> Value {
    made!(Value, LLVMConstInt(integer_type.as_raw(), value, 0))
}

pub fn zero(ty: Type) -> Value {
    made!(Value, LLVMConstNull(ty.as_raw()))
}

pub struct Loop {
    before: Block,
    inside: Block,
    /// Counts trips from zero, in 32 bits.
    pub index: Value,
}

pub struct Builder {
    raw: LLVMBuilderRef,
    context: LLVMContextRef,
}

impl Builder {
    pub fn new(module: &Module) -> Self {
        let context = module.context().as_raw();
        // SAFETY: the context is live.
        Self { raw: unsafe { LLVMCreateBuilderInContext(context) }, context }
    }

    pub fn integer_type(&self, bits: u32) -> Type {
        made!(Type, LLVMIntTypeInContext(self.context, bits))
    }

    pub fn void_type(&self) -> Type {
        made!(Type, LLVMVoidTypeInContext(self.context))
    }

    pub fn real_type(&self, bits: u32) -> Type {
        let make = match bits {
            16 => LLVMHalfTypeInContext,
            32 => LLVMFloatTypeInContext,
            _ => LLVMDoubleTypeInContext,
        };
        made!(Type, make(self.context))
    }

    pub fn int(&self, value: u32) -> Value {
        constant(self.integer_type(32), value.into())
    }

    pub fn long(&self, value: u64) -> Value {
        constant(self.integer_type(64), value)
    }

    /// Continues in a new block at the end of `function`.
    pub fn begin_block(&self, function: Value) -> Block {
        let block = made!(Block, LLVMAppendBasicBlockInContext(self.context, function.as_raw(), UNNAMED));
        self.move_to_end(block);
        block
    }

    fn move_to_end(&self, block: Block) {
        // SAFETY: the block is live.
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.as_raw()) }
    }

    pub fn move_before(&self, instruction: Value) {
        // SAFETY: the instruction is live.
        unsafe { LLVMPositionBuilderBefore(self.raw, instruction.as_raw()) }
    }

    /// Starts a loop of one block.
    pub fn begin_loop(&self) -> Loop {
        let before = made!(Block, LLVMGetInsertBlock(self.raw));
        let inside = self.begin_block(before.function());
        Loop { before, inside, index: made!(Value, LLVMBuildPhi(self.raw, self.integer_type(32).as_raw(), UNNAMED)) }
    }

    pub fn end_loop(&self, Loop { before, inside, index }: Loop, trips: u32) {
        let next = self.binary(Opcode::LLVMAdd, index, self.int(1));
        let (less, end) = (LLVMIntPredicate::LLVMIntULT, self.int(trips));
        let again = made!(Value, LLVMBuildICmp(self.raw, less, next.as_raw(), end.as_raw(), UNNAMED));
        let after = self.begin_block(before.function());
        let (mut values, mut blocks) = ([self.int(0), next].map(Value::as_raw), [before, inside].map(Block::as_raw));
        // SAFETY: `index` is a phi, and both arrays have two items.
        unsafe {
            LLVMAddIncoming(index.as_raw(), values.as_mut_ptr(), blocks.as_mut_ptr(), 2);
            self.move_to_end(before);
            LLVMBuildBr(self.raw, inside.as_raw());
            self.move_to_end(inside);
            LLVMBuildCondBr(self.raw, again.as_raw(), inside.as_raw(), after.as_raw());
        }
        self.move_to_end(after);
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Option<Value> {
        let (ty, callee) = (function.value_type()?.as_raw(), function.as_raw());
        let mut raw: Vec<_> = arguments.iter().map(|argument| argument.as_raw()).collect();
        let call = made!(Value, LLVMBuildCall2(self.raw, ty, callee, raw.as_mut_ptr(), raw.len() as u32, UNNAMED));
        // SAFETY: the call was just made.
        unsafe { LLVMSetInstructionCallConv(call.as_raw(), CONVENTION) };
        Some(call)
    }

    pub fn ret(&self, value: Option<Value>) -> Value {
        made!(Value, LLVMBuildRet(self.raw, value.map_or(std::ptr::null_mut(), Value::as_raw)))
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        made!(Value, LLVMBuildBinOp(self.raw, opcode, left.as_raw(), right.as_raw(), UNNAMED))
    }

    /// Does nothing to a value that has the type already.
    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        made!(Value, LLVMBuildCast(self.raw, opcode, value.as_raw(), ty.as_raw(), UNNAMED))
    }

    /// Truncates or sign-extends.
    pub fn resize(&self, value: Value, ty: Type) -> Value {
        made!(Value, LLVMBuildIntCast2(self.raw, value.as_raw(), ty.as_raw(), 1, UNNAMED))
    }

    /// A scalar stands for a vector of equal lanes.
    pub fn extract(&self, vector: Value, lane: Value) -> Value {
        if lanes_of(vector.ty()).1 == 1 {
            return vector;
        }
        made!(Value, LLVMBuildExtractElement(self.raw, vector.as_raw(), lane.as_raw(), UNNAMED))
    }

    pub fn split(&self, vector: Value) -> Vec<Value> {
        (0..lanes_of(vector.ty()).1).map(|lane| self.extract(vector, self.int(lane))).collect()
    }

    /// The vector of `lanes`, or the only one.
    pub fn join(&self, lanes: &[Value]) -> Value {
        if let [scalar] = lanes {
            return *scalar;
        }
        (0..).zip(lanes).fold(zero(vector_type(lanes[0].ty(), lanes.len() as u32)), |vector, (index, lane)| {
            let index = self.int(index).as_raw();
            made!(Value, LLVMBuildInsertElement(self.raw, vector.as_raw(), lane.as_raw(), index, UNNAMED))
        })
    }

    pub fn allocate(&self, ty: Type) -> Value {
        made!(Value, LLVMBuildAlloca(self.raw, ty.as_raw(), UNNAMED))
    }

    /// `base + index`, counted in `element`s.
    pub fn offset(&self, element: Type, base: Value, index: Value) -> Value {
        made!(Value, LLVMBuildInBoundsGEP2(self.raw, element.as_raw(), base.as_raw(), &mut index.as_raw(), 1, UNNAMED))
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        made!(Value, LLVMBuildLoad2(self.raw, ty.as_raw(), address.as_raw(), UNNAMED))
    }

    pub fn store(&self, value: Value, address: Value) -> Value {
        made!(Value, LLVMBuildStore(self.raw, value.as_raw(), address.as_raw()))
    }

    /// Sets the alignment of a load or store.
    pub fn aligned(&self, access: Value, bytes: u32) -> Value {
        // SAFETY: the instruction is live.
        unsafe { LLVMSetAlignment(access.as_raw(), bytes) };
        access
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: the builder is ours.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
