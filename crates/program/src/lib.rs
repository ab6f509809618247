//! Builds programs and hands the runtime the right machine code for each launch.
//!
//! The compiler runs in child processes, so this crate holds no LLVM. Any function may be called from any thread, and
//! in a forked child.
//!
//! Lock order: a kernel's compile gate, its tuner, then any one lock of a `PerProcess`.

mod background;
mod binary;
pub mod cache;
pub mod check;
mod compile_gate;
mod compiler;
mod explain;
mod fork_gate;
mod generator;
mod il;
mod kernel;
mod loader;
pub mod options;
mod pool;
mod program;
mod recent;
mod settings;
mod tuning;

pub use binary::Binary;
pub use compiler::path as compiler_path;
pub use explain::Explainer;
pub use il::Il;
pub use kernel::{Kernel, Selection};
pub use pool::unload_compiler;
pub use program::{Input, Program, build, compile, link};
pub use settings::isa;
pub use weft_abi::protocol::{BinaryType, Globals, Header};

/// Each variant holds words for the build log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidOptions(String),
    InvalidBinary(String),
    Failed(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self::InvalidOptions(text) | Self::InvalidBinary(text) | Self::Failed(text)) = self;
        out.write_str(text)
    }
}

impl std::error::Error for Error {}

/// The text of `CL_DRIVER_VERSION`. It changes whenever generated code can.
pub fn driver_version() -> &'static str {
    const CHECKED: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("WEFT_COMPILER_HASH"), ".check");
    // A binary that a client has cached has no source lines for the checker to name.
    if settings::SETTINGS.check_file.is_some() { CHECKED } else { CHECKED.trim_end_matches(".check") }
}
