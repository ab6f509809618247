//! Turns one kernel of a prepared program into loadable code.

use crate::shared_object;
use std::error::Error;
use weft_abi::kernel::KernelInfo;
use weft_abi::protocol::{Code, Generate};
use weft_llvm::Module;

pub fn generate(_program: &Module, _kernel: &KernelInfo, _job: &Generate) -> Result<Code, Box<dyn Error>> {
    let (object, info): (Vec<u8>, _) = Err("there is no back end yet")?;
    Ok(Code { shared_object: shared_object::link(&object)?, info })
}
