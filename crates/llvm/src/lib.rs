//! Thin wrappers on statically linked LLVM, clang and lld.
//!
//! [`Value`], [`Type`] and [`Block`] are plain pointers, as in LLVM's C API. Their methods count on the handle still
//! being live: do not keep one past the erasure of what it names, or past its module.

pub mod attributes;
pub mod clang;
mod constant_image;
mod context;
mod details;
pub mod lld;
mod module;
mod opaque_types;
mod target;
mod text;
mod types;
mod value;

pub use constant_image::{ConstantImage, Relocation, constant_image};
pub use context::Context;
pub use details::{Details, float_bits};
pub use llvm_sys as sys;
pub use module::Module;
pub use opaque_types::opaque_types_to_pointers;
pub use target::{OptLevel, TargetMachine};
pub use types::{DataLayout, Type};
pub use value::{Block, Value};

/// LLVM's own words for what went wrong.
pub type Error = String;
