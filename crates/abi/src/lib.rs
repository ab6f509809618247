//! What the runtime, the compiler and generated code agree on.
#![forbid(unsafe_code)]

pub mod extensions;
pub mod image;
pub mod kernel;
pub mod launch;
pub mod pipe;
pub mod variant;
