//! The LLVM passes that run before lifting and after widening.

use crate::{Error, rewrite};
use std::ffi::CStr;
use weft_llvm::sys::{LLVMOpcode, support::LLVMParseCommandLineOptions};
use weft_llvm::{Module, TargetMachine, Value};

/// The unrolling thresholds are for `O2` and `O3`, in instructions after unrolling. Scheduling a second time costs a
/// sixth of code generation and gains nothing on a core that reorders.
const LLVM_OPTIONS: [&CStr; 11] = [
    c"-disable-post-ra",
    // In a loop with branches, LLVM 22's vectoriser may take an address from a first lane that never computed it.
    c"-enable-if-conversion=false",
    // `indvars` is there to prove counters non-negative. Its other rewrites hide shapes.
    c"-disable-lftr",
    c"-replexitval=never",
    // These keep register allocation and scheduling near linear in a huge kernel.
    c"-huge-size-for-split=20",
    c"-grow-region-complexity-budget=2000",
    c"-dag-maps-huge-region=200",
    c"-unroll-threshold-default=900",
    c"-unroll-threshold-aggressive=6000",
    c"-unroll-max-iteration-count-to-analyze=0",
    c"-pragma-unroll-threshold=8000",
];

const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const FULL_UNROLL: &str = "no-partial;no-runtime;no-peeling;no-upperbound";

/// Sets LLVM's process-wide options. They last until clang or lld next runs.
pub fn set_options() {
    let arguments: Vec<_> = std::iter::once(c"weft").chain(LLVM_OPTIONS).map(CStr::as_ptr).collect();
    // SAFETY: the strings outlive the call.
    unsafe { LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr()) }
}

/// Inlines everything into `keep`.
pub fn inline(module: &Module, keep: &str) -> Result<(), Error> {
    rewrite::prepare_to_inline(module, keep);
    Ok(module.run_passes("globaldce,always-inline,globaldce", None)?)
}

/// Promotes variables, and drops the branches that known arguments decide.
pub fn tidy(module: &Module) -> Result<(), Error> {
    let passes = "lower-expect,lower-constant-intrinsics,sroa,infer-address-spaces,early-cse,simplifycfg";
    Ok(module.run_passes(&format!("function({passes}),globaldce"), None)?)
}

pub fn simplify(module: &Module) -> Result<(), Error> {
    let passes = format!("scalarizer<load-store>,early-cse,{COMBINE},simplifycfg,sroa,early-cse<memssa>");
    Ok(module.run_passes(&format!("function({passes})"), None)?)
}

/// Unrolls short loops, so that their strides and bounds become constants, and long ones if that puts a private
/// array into registers.
pub fn optimise(mut module: Module, name: &str) -> Result<Module, Error> {
    let clean = format!("sroa,{COMBINE},simplifycfg");
    let short = format!("loop-unroll<O2;{FULL_UNROLL};full-unroll-max=16>,{clean}");
    module.run_passes(&format!("function(loop-mssa(loop-rotate,licm),simplifycfg,{COMBINE},{short},{short})"), None)?;
    let arrays = |module: &Module| {
        let instructions = module.function(name).into_iter().flat_map(Value::instructions);
        instructions.filter(|instruction| instruction.opcode() == Some(LLVMOpcode::LLVMAlloca)).count()
    };
    if arrays(&module) > 0 {
        let unrolled = module.clone();
        // An index that arrives through a phi is constant only once the decided branches are gone.
        let long = format!("loop-unroll<O3;{FULL_UNROLL};full-unroll-max=128>,simplifycfg,{clean}");
        unrolled.run_passes(&format!("function({long})"), None)?;
        if arrays(&unrolled) < arrays(&module) {
            module = unrolled;
        }
    }
    let last = format!(
        "gvn<no-pre;no-load-pre>,loop(indvars),correlated-propagation,loop-mssa(licm),dse,adce,{COMBINE},simplifycfg"
    );
    module.run_passes(&format!("function({last})"), None)?;
    Ok(module)
}

/// Unrolls the loops that [`rewrite::request_unrolling`] marked.
pub fn unroll_marked(module: &Module) -> Result<(), Error> {
    let unroll = "loop-unroll<O1;no-partial;no-runtime;no-peeling;no-upperbound;full-unroll-max=32>";
    Ok(module.run_passes(
        &format!("function({unroll},{COMBINE},simplifycfg,{unroll},sroa,{COMBINE},simplifycfg,early-cse)"),
        None,
    )?)
}

/// Gives control flow the form that lifting requires.
pub fn canonicalise(module: &Module) -> Result<(), Error> {
    Ok(module.run_passes("function(lower-switch,unreachableblockelim,fix-irreducible,loop-simplify,lcssa)", None)?)
}

/// How much to do to widened code.
#[derive(Clone, Copy, PartialEq)]
pub enum Polish {
    Quick,
    Tuned,
    /// Work-items run singly, so LLVM may find vectors inside one.
    Scalar,
}

pub fn polish(module: &Module, machine: &TargetMachine, polish: Polish) -> Result<(), Error> {
    let basic = format!("sroa,lower-expect,early-cse<memssa>,simplifycfg,{COMBINE}");
    let tuned = format!("{basic},loop-mssa(licm,loop-deletion),early-cse<memssa>,dse,simplifycfg");
    let passes = match polish {
        Polish::Quick => format!("{basic},simplifycfg"),
        Polish::Tuned => tuned,
        // No `instcombine` at the end: LLVM 22's would move any new masked load past stores.
        Polish::Scalar => format!(
            "{tuned},loop(loop-rotate,indvars),{COMBINE},loop-vectorize,slp-vectorizer,vector-combine,instsimplify,simplifycfg"
        ),
    };
    module.run_passes(&format!("always-inline,function({passes})"), Some(machine))?;
    rewrite::store_single_lanes(module);
    Ok(())
}
