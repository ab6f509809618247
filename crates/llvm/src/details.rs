//! Reads what LLVM instructions hold beside their operands.

use crate::{Block, Type, Value};
use llvm_sys::{core::*, *};

/// `__builtin_expect` gives odds of 2000 to 1, which passes may dilute.
const RARE_ODDS: u64 = 200;

/// What an instruction holds beside its operands. Each method panics on the wrong kind of instruction.
pub trait Details: Copy {
    fn integer_predicate(self) -> LLVMIntPredicate;
    fn float_predicate(self) -> LLVMRealPredicate;
    fn alignment(self) -> u64;
    fn is_volatile(self) -> bool;
    fn ordering(self) -> LLVMAtomicOrdering;
    fn atomic_operation(self) -> LLVMAtomicRMWBinOp;
    fn is_disjoint(self) -> bool;
    fn indexed_type(self) -> Type;
    fn indices(self) -> Vec<u32>;
    /// Negative for an undefined lane.
    fn shuffle_mask(self) -> Vec<i32>;
    fn incoming_from(self, block: Block) -> Value;
    fn constant_element(self, index: u32) -> Value;
    fn line(self) -> u32;
    /// The block that a branch is marked as almost never going to.
    fn rare_successor(self) -> Option<Block>;
}

/// Calls `$function` on a value that one of the `$opcode`s made.
macro_rules! checked {
    ($value:ident, $($opcode:ident)|+, $function:expr) => {{
        assert!(matches!($value.opcode(), Some($(LLVMOpcode::$opcode)|+)));
        // SAFETY: the value is live, and of the kind that the function expects.
        unsafe { $function($value.as_raw()) }
    }};
}

impl Details for Value {
    fn integer_predicate(self) -> LLVMIntPredicate {
        checked!(self, LLVMICmp, LLVMGetICmpPredicate)
    }

    fn float_predicate(self) -> LLVMRealPredicate {
        checked!(self, LLVMFCmp, LLVMGetFCmpPredicate)
    }

    fn alignment(self) -> u64 {
        checked!(self, LLVMLoad | LLVMStore | LLVMAlloca | LLVMAtomicRMW | LLVMAtomicCmpXchg, LLVMGetAlignment).into()
    }

    fn is_volatile(self) -> bool {
        checked!(self, LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg, LLVMGetVolatile) != 0
    }

    fn ordering(self) -> LLVMAtomicOrdering {
        if self.opcode() == Some(LLVMOpcode::LLVMAtomicCmpXchg) {
            return checked!(self, LLVMAtomicCmpXchg, LLVMGetCmpXchgSuccessOrdering);
        }
        checked!(self, LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMFence, LLVMGetOrdering)
    }

    fn atomic_operation(self) -> LLVMAtomicRMWBinOp {
        checked!(self, LLVMAtomicRMW, LLVMGetAtomicRMWBinOp)
    }

    fn is_disjoint(self) -> bool {
        checked!(self, LLVMOr, LLVMGetIsDisjoint) != 0
    }

    fn indexed_type(self) -> Type {
        checked!(self, LLVMGetElementPtr, |raw| Type::from_raw(LLVMGetGEPSourceElementType(raw)))
    }

    fn indices(self) -> Vec<u32> {
        checked!(self, LLVMExtractValue | LLVMInsertValue, |raw| {
            std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize).to_vec()
        })
    }

    fn shuffle_mask(self) -> Vec<i32> {
        checked!(self, LLVMShuffleVector, |raw| (0..LLVMGetNumMaskElements(raw))
            .map(|lane| LLVMGetMaskValue(raw, lane))
            .collect())
    }

    fn incoming_from(self, block: Block) -> Value {
        let index = checked!(self, LLVMPHI, |raw| {
            (0..LLVMCountIncoming(raw)).find(|&index| LLVMGetIncomingBlock(raw, index) == block.as_raw())
        });
        self.operand(index.expect("a phi has a value for each predecessor"))
    }

    fn constant_element(self, index: u32) -> Value {
        assert!(self.is(LLVMIsAConstant));
        // SAFETY: checked above; an index out of range gives null.
        unsafe { Value::from_nullable(LLVMGetAggregateElement(self.as_raw(), index)) }
            .expect("the constant has elements")
    }

    fn rare_successor(self) -> Option<Block> {
        let weights = checked!(self, LLVMBr, |raw| {
            let context = LLVMGetTypeContext(LLVMTypeOf(raw));
            let node = LLVMGetMetadata(raw, LLVMGetMDKindIDInContext(context, c"prof".as_ptr(), 4));
            let mut fields =
                vec![std::ptr::null_mut(); if node.is_null() { 0 } else { LLVMGetMDNodeNumOperands(node) as usize }];
            if !fields.is_empty() {
                LLVMGetMDNodeOperands(node, fields.as_mut_ptr());
            }
            fields.into_iter().filter_map(|field| Value::from_nullable(field)?.as_integer()).collect::<Vec<_>>()
        });
        let [first, second] = *weights else { return None };
        let [first, second] = [first, second].map(|weight| u64::from(weight as u32));
        let index = [first * RARE_ODDS < second, second * RARE_ODDS < first].iter().position(|&is_rare| is_rare)?;
        // SAFETY: a branch with two weights has two successors.
        Some(unsafe { Block::from_raw(LLVMGetSuccessor(self.as_raw(), index as u32)) })
    }

    fn line(self) -> u32 {
        // SAFETY: the function accepts any instruction.
        if self.is(LLVMIsAInstruction) { unsafe { LLVMGetDebugLocLine(self.as_raw()) } } else { 0 }
    }
}

/// The exact bits of a float constant, signalling NaNs included.
pub fn float_bits(constant: Value, bits: u32) -> i64 {
    assert!(constant.is(LLVMIsAConstantFP));
    // SAFETY: a float constant casts to an integer of its width.
    let cast = unsafe {
        let integer = LLVMIntTypeInContext(LLVMGetTypeContext(constant.ty().as_raw()), bits);
        Value::from_raw(LLVMConstBitCast(constant.as_raw(), integer))
    };
    cast.as_integer().expect("the cast folds")
}
