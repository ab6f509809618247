//! Makes front-end IR ready for the back end, and finds every error that a build must report.

use crate::metadata::{self, GLOBAL_SPACE};
use crate::{blocks, check, globals, kernels};
use weft_abi::kernel::KernelInfo;
use weft_abi::protocol::Globals;
use weft_llvm::Module;
use weft_llvm::sys::LLVMLinkage;

pub struct Prepared {
    pub module: Module,
    pub kernels: Vec<KernelInfo>,
}

pub fn prepare(module: Module, checked: bool) -> Result<(Prepared, Globals), String> {
    blocks::number_kernels(&module);
    drop_unreachable(&module)?;
    run_constructors(&module)?;
    weft_builtins::link(&module).map_err(|error| error.to_string())?;
    let mut kernels = kernels::describe(&module)?;
    kernels.iter_mut().filter(|_| checked).for_each(check::describe);
    let globals = globals::extract(&module)?;
    Ok((Prepared { module, kernels }, globals))
}

/// What no kernel reaches may refer to anything. `global` variables stay, since the application can ask their size.
fn drop_unreachable(module: &Module) -> Result<(), String> {
    for name in ["llvm.used", "llvm.compiler.used", "llvm.global.annotations", "llvm.global_dtors"] {
        module.global(name).into_iter().for_each(metadata::erase_variable);
    }
    let functions = module.functions().filter(|&function| !metadata::is_kernel(function));
    let variables = module.globals().filter(|variable| variable.ty().address_space() != Some(GLOBAL_SPACE));
    for value in
        functions.chain(variables).filter(|value| !value.is_declaration() && !value.name().starts_with("llvm."))
    {
        metadata::set_linkage(value, LLVMLinkage::LLVMInternalLinkage);
    }
    module.run_passes("globaldce", None)
}

/// Evaluates the constructors of C++ objects at program scope.
fn run_constructors(module: &Module) -> Result<(), String> {
    let list = || module.global("llvm.global_ctors");
    if list().is_none() {
        return Ok(());
    }
    module.run_passes(
        "function(sroa),cgscc(inline),function(infer-address-spaces,instsimplify),globalopt,globaldce",
        None,
    )?;
    if list().and_then(|list| list.initializer()).is_some_and(|entries| entries.operand_count() > 0) {
        return Err("the constructor of an object at program scope cannot be evaluated at build time".to_owned());
    }
    list().into_iter().for_each(metadata::erase_variable);
    Ok(())
}
