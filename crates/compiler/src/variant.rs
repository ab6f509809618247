//! Turns one kernel of a prepared program into loadable code.

use crate::shared_object;
use std::error::Error;
use weft_abi::kernel::KernelInfo;
use weft_abi::protocol::{Code, Generate};
use weft_backend::Options;
use weft_llvm::Module;

pub fn generate(program: &Module, kernel: &KernelInfo, job: &Generate) -> Result<Code, Box<dyn Error>> {
    let options = Options { isa: job.isa, width: job.width, emit: None };
    let generated = weft_backend::generate(program, kernel, &job.variant, &options)?;
    Ok(Code { shared_object: shared_object::link(&generated.object)?, info: generated.info })
}
