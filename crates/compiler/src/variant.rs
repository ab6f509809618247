//! Turns one kernel of a prepared program into loadable code, or into an account of that code.

use crate::{check, debug, metadata, shared_object};
use std::error::Error;
use weft_abi::kernel::KernelInfo;
use weft_abi::protocol::{Code, Explanation, Generate, Listing};
use weft_backend::{Emit, Options};
use weft_llvm::Module;

pub fn generate(program: &Module, kernel: &KernelInfo, job: &Generate) -> Result<Code, Box<dyn Error>> {
    let checked = job.check.then(|| check::instrument(program, kernel)).transpose()?;
    let for_debugger = checked.is_none() && metadata::wants_debugger(program);
    let (object, info) = match for_debugger.then(|| debug::generate(program, kernel, job)).transpose()?.flatten() {
        Some(debuggable) => debuggable,
        None => {
            let options = Options { isa: job.isa, width: job.width, emit: None };
            let generated =
                weft_backend::generate(checked.as_ref().unwrap_or(program), kernel, &job.variant, &options)?;
            (generated.object, generated.info)
        }
    };
    Ok(Code { shared_object: shared_object::link(&object, &kernel.name)?, info })
}

pub fn explain(
    program: &Module,
    kernel: &KernelInfo,
    job: &Generate,
    listing: Option<Listing>,
) -> Result<Explanation, Box<dyn Error>> {
    let emit = listing.map(|listing| match listing {
        Listing::Spmd => Emit::Spmd,
        Listing::Llvm => Emit::Llvm,
        Listing::Assembly => Emit::Assembly,
    });
    let generated =
        weft_backend::generate(program, kernel, &job.variant, &Options { isa: job.isa, width: job.width, emit })?;
    let remarks = generated.remarks.into_iter().map(|remark| (remark.line, remark.text)).collect();
    Ok(Explanation { remarks, listing: generated.listing })
}
