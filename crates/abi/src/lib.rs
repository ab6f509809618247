//! What the runtime, the compiler and generated code agree on.
#![forbid(unsafe_code)]

pub mod check;
pub mod dependency;
pub mod enqueue;
pub mod extensions;
pub mod image;
pub mod kernel;
pub mod launch;
pub mod pipe;
pub mod protocol;
pub mod spirv;
pub mod variant;
