//! Turns one kernel of a prepared program into loadable code, or into an account of that code.

use crate::{check, debug, metadata, shared_object};
use std::error::Error;
use weft_abi::kernel::KernelInfo;
use weft_abi::protocol::{Code, Explanation, Generate, Listing};
use weft_abi::variant::Variant;
use weft_backend::{Emit, Options};
use weft_llvm::{Module, Value};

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
    let dimensions = dimensions_asked_about(program);
    let single = [0, 1, 2].map(|dimension| job.variant.single[dimension] && dimension >= dimensions);
    let (variant, options) =
        (Variant { single, ..job.variant.clone() }, Options { isa: job.isa, width: job.width, emit });
    let generated = weft_backend::generate(program, kernel, &variant, &options)?;
    let remarks = generated.remarks.into_iter().map(|remark| (remark.line, remark.text)).collect();
    Ok(Explanation { remarks, listing: generated.listing, info: generated.info })
}

/// There is no launch to tell how many dimensions the range has, so the source must.
fn dimensions_asked_about(program: &Module) -> usize {
    let queries = ["_Z13get_global_idj", "_Z12get_local_idj", "_Z12get_group_idj"].map(|name| program.function(name));
    let calls = queries.into_iter().flatten().flat_map(Value::users);
    calls
        .map(|call| call.operand(0).as_integer().map_or(3, |dimension| dimension.clamp(0, 2) as usize + 1))
        .max()
        .unwrap_or(1)
}
