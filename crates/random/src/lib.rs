//! Random race-free kernels, and their right results by an interpreter that shares nothing with the compiler.
//!
//! The generator aims at valid kernels without guaranteeing them. The interpreter finds races, divergent barriers and
//! other undefined behaviour, and the statement at fault is deleted. Arrays are sized afterwards, to fit exactly.
#![forbid(unsafe_code)]

mod arithmetic;
mod ast;
mod case;
mod generate;
mod interpret;
mod memory;
mod print;
mod shrink;

pub use case::{Argument, Case, Launch};
pub use shrink::shrink;
