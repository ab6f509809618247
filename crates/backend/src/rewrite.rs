//! The changes to an LLVM module that no pass of LLVM's makes.

use weft_llvm::sys::{core::*, *};
use weft_llvm::{Block, Details, Module, Value, attributes};

/// Makes every definition private and sure to be inlined, whatever the source asked for.
///
/// `restrict` goes too: LLVM would take it to mean that a barrier leaves the memory alone.
pub fn prepare_to_inline(module: &Module, keep: &str) {
    for function in module.functions().filter(|function| !function.is_declaration() && function.name() != keep) {
        attributes::force_inlining(function);
        attributes::remove_from_parameters(function, "noalias");
        // SAFETY: the function is live, and its users are checked to be calls.
        unsafe {
            LLVMSetLinkage(function.as_raw(), LLVMLinkage::LLVMInternalLinkage);
            for call in function.users().filter(|user| user.callee() == Some(function)) {
                LLVMSetInstructionCallConv(call.as_raw(), LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
            }
            LLVMSetFunctionCallConv(function.as_raw(), LLVMCallConv::LLVMSPIRFUNCCallConv as u32);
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
