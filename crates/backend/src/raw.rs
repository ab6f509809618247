//! The parts of LLVM's C API that only the back end needs.

use std::ffi::CStr;

use weft_llvm::sys::{core::*, support::LLVMParseCommandLineOptions, *};
use weft_llvm::{Block, Module, Type, Value};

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

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name is read for its length only.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

/// Makes every definition private and sure to be inlined, whatever the source asked for.
///
/// `restrict` goes too if `drop_restrict`: LLVM would take it to mean that a barrier leaves the memory alone.
pub fn prepare_to_inline(module: &Module, keep: &str, drop_restrict: bool) {
    let [no_inline, no_optimise, always, no_alias] =
        ["noinline", "optnone", "alwaysinline", "noalias"].map(attribute_kind);
    for function in module.functions().filter(|function| !function.is_declaration() && function.name() != keep) {
        let raw = function.as_raw();
        // SAFETY: the function is live, and each index is its own or that of one of its parameters.
        unsafe {
            LLVMSetLinkage(raw, LLVMLinkage::LLVMInternalLinkage);
            LLVMRemoveEnumAttributeAtIndex(raw, LLVMAttributeFunctionIndex, no_inline);
            LLVMRemoveEnumAttributeAtIndex(raw, LLVMAttributeFunctionIndex, no_optimise);
            LLVMAddAttributeAtIndex(
                raw,
                LLVMAttributeFunctionIndex,
                LLVMCreateEnumAttribute(module.context().as_raw(), always, 0),
            );
            for parameter in (1..=LLVMCountParams(raw)).filter(|_| drop_restrict) {
                LLVMRemoveEnumAttributeAtIndex(raw, parameter, no_alias);
            }
            for call in function.users().filter(|user| user.callee() == Some(function)) {
                LLVMRemoveCallSiteEnumAttribute(call.as_raw(), LLVMAttributeFunctionIndex, no_inline);
                LLVMSetInstructionCallConv(call.as_raw(), LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
            }
            LLVMSetFunctionCallConv(raw, LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
        }
    }
    for global in module.globals().filter(|global| global.initializer().is_some()) {
        // SAFETY: the variable is live and defined.
        unsafe { LLVMSetLinkage(global.as_raw(), LLVMLinkage::LLVMInternalLinkage) }
    }
}

/// Rewrites each `llvm.fmuladd` as a product and a sum, before any of them can be folded as a fused one.
pub fn unfuse(module: &Module) {
    let contractions = module.functions().filter(|function| function.name().starts_with("llvm.fmuladd."));
    for call in contractions.flat_map(Value::users).collect::<Vec<_>>() {
        let [a, b, c] = [0, 1, 2].map(|operand| call.operand(operand).as_raw());
        // SAFETY: the call is live until it is erased, after its last use is gone.
        unsafe {
            let builder = LLVMCreateBuilderInContext(module.context().as_raw());
            LLVMPositionBuilderBefore(builder, call.as_raw());
            let product = LLVMBuildFMul(builder, a, b, c"".as_ptr());
            LLVMReplaceAllUsesWith(call.as_raw(), LLVMBuildFAdd(builder, product, c, c"".as_ptr()));
            LLVMInstructionEraseFromParent(call.as_raw());
            LLVMDisposeBuilder(builder);
        }
    }
}

/// Lets `volatile` integer variables live in registers. No one else can see them, and GPU code uses the word only to
/// steer register allocation. Floats keep it, since there it guards against reassociation.
pub fn calm_private_integers(function: Value) {
    for variable in function.instructions().filter(|instruction| instruction.opcode() == Some(LLVMOpcode::LLVMAlloca)) {
        for access in variable.users() {
            let moved = match access.opcode() {
                Some(LLVMOpcode::LLVMLoad) => access,
                Some(LLVMOpcode::LLVMStore) if access.operand(1) == variable => access.operand(0),
                _ => continue,
            };
            if moved.ty().integer_bits().is_some() {
                // SAFETY: the instruction is a live load or store.
                unsafe { LLVMSetVolatile(access.as_raw(), 0) }
            }
        }
    }
}

/// Rewrites each masked store of one known lane as a scalar store. LLVM 22 does so too, but if the value was truncated
/// it then stores all of the wider one.
pub fn store_single_lanes(module: &Module) {
    let stores = module.functions().filter(|function| function.name().starts_with("llvm.masked.store."));
    for call in stores.flat_map(Value::users).collect::<Vec<_>>() {
        let [vector, pointer, mask] = [0, 1, 2].map(|operand| call.operand(operand));
        let (Some((element, lanes)), true) = (vector.ty().elements(), mask.is(LLVMIsAConstant)) else { continue };
        let mut active =
            (0..lanes).filter(|&lane| mask.constant_element(lane as u32).as_integer().is_some_and(|bit| bit != 0));
        let (Some(lane), None) = (active.next(), active.next()) else { continue };
        // SAFETY: the call is live until it is erased, and has no result. The lane is within the vector.
        unsafe {
            let (context, name) = (module.context().as_raw(), c"".as_ptr());
            let (builder, mut index) =
                (LLVMCreateBuilderInContext(context), LLVMConstInt(LLVMInt32TypeInContext(context), lane, 0));
            LLVMPositionBuilderBefore(builder, call.as_raw());
            let scalar = LLVMBuildExtractElement(builder, vector.as_raw(), index, name);
            let address = LLVMBuildGEP2(builder, element.as_raw(), pointer.as_raw(), &mut index, 1, name);
            LLVMSetAlignment(LLVMBuildStore(builder, scalar, address), 1);
            LLVMInstructionEraseFromParent(call.as_raw());
            LLVMDisposeBuilder(builder);
        }
    }
}

/// Gives `module` the triple and data layout of `model`, so that the two link.
pub fn match_target(module: &Module, model: &Module) {
    // SAFETY: both modules are live, and LLVM copies the strings.
    unsafe {
        LLVMSetTarget(module.as_raw(), LLVMGetTarget(model.as_raw()));
        LLVMSetDataLayout(module.as_raw(), LLVMGetDataLayoutStr(model.as_raw()));
    }
}

/// Asks `loop-unroll` to unroll the loop with this latch `count` times, or else fully.
pub fn request_unrolling(module: &Module, latch: Block, count: Option<u32>) {
    let (context, branch) = (module.context().as_raw(), latch.terminator().expect("a latch branches"));
    let (key, kind) = (if count.is_some() { "llvm.loop.unroll.count" } else { "llvm.loop.unroll.full" }, "llvm.loop");
    // SAFETY: every node is made in the live module's context. The temporary is consumed by its replacement.
    unsafe {
        let mut hint = vec![LLVMMDStringInContext2(context, key.as_ptr().cast(), key.len())];
        hint.extend(
            count.map(|count| LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), count.into(), 0))),
        );
        let itself = debuginfo::LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
        let mut fields = [itself, LLVMMDNodeInContext2(context, hint.as_mut_ptr(), hint.len())];
        let node = LLVMMDNodeInContext2(context, fields.as_mut_ptr(), 2);
        debuginfo::LLVMMetadataReplaceAllUsesWith(itself, node);
        let kind = LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32);
        LLVMSetMetadata(branch.as_raw(), kind, LLVMMetadataAsValue(context, node));
    }
}

/// Sets LLVM's process-wide options. They last until clang or lld next runs.
pub fn set_options(options: &[&CStr]) {
    let arguments: Vec<_> = std::iter::once(c"weft").chain(options.iter().copied()).map(CStr::as_ptr).collect();
    // SAFETY: the strings outlive the call.
    unsafe { LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr()) }
}

/// The stated alignment of a call's pointer argument.
pub fn parameter_alignment(call: Value, index: u32) -> u64 {
    assert!(call.is(LLVMIsACallInst));
    // SAFETY: checked above; a missing attribute gives null.
    unsafe {
        let attribute = LLVMGetCallSiteEnumAttribute(call.as_raw(), index + 1, attribute_kind("align"));
        if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) }
    }
}
