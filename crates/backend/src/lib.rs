//! Compiles one variant of a kernel: specialises it with LLVM, vectorises it with `weft_spmd`, and emits an object.

mod candidates;
mod constants;
mod driver;
mod facts;
mod geometry;
mod layout;
mod lift;
mod machine;
mod pipeline;
mod rewrite;
mod specialise;
#[cfg(test)]
mod tests;
mod vectorise;
mod wrapper;

pub use weft_spmd::Remark;

use pipeline::Polish;
use std::fmt;
use weft_abi::kernel::KernelInfo;
use weft_abi::variant::{Effort, Isa, Variant, VariantInfo};
use weft_llvm::{Module, OptLevel};

/// Optimising code generation would take minutes on more LLVM text than this, about 300,000 instructions.
const HUGE_TEXT_BYTES: usize = 20 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub isa: Isa,
    /// Forces the lanes of a vector, a power of two up to 32. Sub-groups keep their size.
    pub width: Option<u32>,
    pub emit: Option<Emit>,
}

/// A listing to make on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// The structured IR, cut at barriers.
    Spmd,
    /// The widened and optimised LLVM IR.
    Llvm,
    Assembly,
}

pub struct Generated {
    /// An ELF object that defines the entry point.
    pub object: Vec<u8>,
    pub info: VariantInfo,
    pub remarks: Vec<Remark>,
    pub listing: Option<String>,
}

#[derive(Debug)]
pub enum Error {
    /// The kernel holds something that has no meaning in OpenCL C.
    Unsupported(String),
    /// The private arrays of the work-items that must be live together take this many bytes.
    PrivateMemory(u64),
    Internal(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsupported(what) => write!(out, "cannot compile {what}"),
            Self::PrivateMemory(bytes) => {
                write!(
                    out,
                    "a work-group needs {bytes} bytes of private memory; the limit is {}",
                    weft_spmd::PRIVATE_BYTES_LIMIT
                )
            }
            Self::Internal(fault) => write!(out, "internal compiler error: {fault}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<weft_llvm::Error> for Error {
    fn from(fault: weft_llvm::Error) -> Self {
        Self::Internal(fault)
    }
}

/// `program` has its built-ins linked and no recursion. Deep control flow needs a deep stack.
pub fn generate(
    program: &Module,
    kernel: &KernelInfo,
    variant: &Variant,
    options: &Options,
) -> Result<Generated, Error> {
    pipeline::set_options();
    let vectorised = vectorise::vectorise(program, kernel, variant, options)?;
    let (polish, level) = match variant.effort {
        _ if vectorised.llvm.len() > HUGE_TEXT_BYTES => (Polish::Quick, OptLevel::None),
        // Each of a few work-items may run for long, and no sample of such a launch tells that in time.
        Effort::Quick if variant.few_items && vectorised.width == 1 => (Polish::Scalar, OptLevel::Less),
        Effort::Quick => (Polish::Quick, OptLevel::Less),
        Effort::Tuned { .. } if vectorised.width == 1 => (Polish::Scalar, OptLevel::Default),
        Effort::Tuned { .. } => (Polish::Tuned, OptLevel::Default),
    };
    let machine = machine::machine(options.isa, level)?;
    let module = Module::parse_text(program.context(), &vectorised.llvm)?;
    machine.adopt(&module);
    module.verify()?;
    pipeline::polish(&module, &machine, polish)?;
    let listing = match options.emit {
        Some(Emit::Llvm) => Some(module.to_string()),
        Some(Emit::Assembly) => Some(machine.emit_assembly(&module.clone())?),
        _ => vectorised.listing,
    };
    Ok(Generated { object: machine.emit_object(&module)?, info: vectorised.info, remarks: vectorised.remarks, listing })
}
