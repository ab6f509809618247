//! The built-in functions of OpenCL C.
//!
//! `library/` defines each function once, for scalars and generic pointers. [`link`] gives every other overload a
//! small body that calls those definitions.

mod builder;
mod families;
mod lanes;
mod library;
mod overload;
mod printf;
mod signature;
mod vectors;

use builder::Linkage;
use std::collections::HashSet;
use std::fmt;
use weft_llvm::{Module, Value};

/// OpenCL C that declares the built-ins that clang does not know. It goes after `opencl-c-base.h`.
pub const DECLARATIONS: &str = include_str!("../library/declarations.h");

#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    /// The functions that the program calls and nothing defines.
    Undefined(Vec<String>),
    Llvm(weft_llvm::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Undefined(names) => write!(out, "undefined function: {}", names.join(", ")),
            Self::Llvm(message) => write!(out, "cannot link the built-in functions: {message}"),
        }
    }
}

impl std::error::Error for Error {}

/// Defines the built-ins that `program` uses, with internal linkage. Function handles taken earlier become stale.
///
/// Requires: opaque OpenCL types are `ptr addrspace(1)`.
/// Ensures: the only functions without a body are `__weft_*` primitives and `llvm.*` intrinsics.
pub fn link(program: &Module) -> Result<(), Error> {
    let definitions = || program.functions().filter(|function| !function.is_declaration());
    let own: HashSet<String> = definitions().map(Value::name).collect();
    printf::rewrite_calls(program);
    // Library functions call others, so each round may leave declarations for the next.
    while let missing @ [_, ..] = &missing_functions(program)[..] {
        let mut resolver = overload::Resolver::new(program);
        let undefined: Vec<_> = missing.iter().filter(|&&function| resolver.define(function).is_none()).collect();
        if !undefined.is_empty() {
            return Err(Error::Undefined(undefined.into_iter().map(|&function| readable_name(function)).collect()));
        }
        resolver.finish().map_err(Error::Llvm)?;
    }
    for function in definitions().filter(|function| !own.contains(&function.name())) {
        builder::set_linkage(function, Linkage::LLVMInternalLinkage);
    }
    Ok(())
}

/// The declarations that need a body. Unused ones are erased.
fn missing_functions(program: &Module) -> Vec<Value> {
    let declarations = program.functions().filter(|function| function.is_declaration());
    let (unused, mut used): (Vec<_>, Vec<_>) = declarations.partition(|function| function.users().next().is_none());
    unused.into_iter().for_each(builder::erase);
    used.retain(|function| !["__weft_", "llvm."].iter().any(|prefix| function.name().starts_with(prefix)));
    used
}

fn readable_name(function: Value) -> String {
    let symbol = function.name();
    signature::parse(&symbol).map_or(symbol.clone(), |(name, parameters)| signature::key(name, &parameters))
}
