//! The compiled units of the library, and the copying of their functions into a program.

use crate::builder::{self, Linkage};
use std::collections::{BTreeMap, btree_map};
use weft_llvm::{Module, Value};

struct Unit {
    bitcode: &'static [u8],
    long_functions: bool,
}

pub struct Entry {
    key: &'static str,
    symbol: &'static str,
    unit: usize,
}

include!(concat!(env!("OUT_DIR"), "/index.rs"));

impl Entry {
    /// The function with this [`crate::signature::key`], or this name if it is not overloaded.
    pub fn find(key: &str) -> Option<&'static Self> {
        ENTRIES.binary_search_by_key(&key, |entry| entry.key).ok().map(|index| &ENTRIES[index])
    }

    pub fn any_overload(name: &str) -> Option<&'static Self> {
        let start = format!("{name}(");
        ENTRIES.get(ENTRIES.partition_point(|entry| *entry.key < *start)).filter(|entry| entry.key.starts_with(&start))
    }

    pub fn symbol(&self) -> &'static str {
        self.symbol
    }

    /// Whether a copy for each lane of a wide vector would slow compilation much.
    pub fn is_long(&self) -> bool {
        UNITS[self.unit].long_functions
    }
}

/// Library functions that a program has declared and that are yet to be linked.
pub struct Imports<'a> {
    program: &'a Module,
    units: BTreeMap<usize, Module>,
}

impl<'a> Imports<'a> {
    pub fn new(program: &'a Module) -> Self {
        Self { program, units: BTreeMap::new() }
    }

    /// `None` if the program uses the function's symbol for something else.
    pub fn declare(&mut self, entry: &Entry) -> Option<Value> {
        let unit = match self.units.entry(entry.unit) {
            btree_map::Entry::Occupied(open) => open.into_mut(),
            btree_map::Entry::Vacant(closed) => {
                let unit = Module::lazy_bitcode(self.program.context(), UNITS[entry.unit].bitcode).ok()?;
                for function in unit.functions().filter(|function| !function.is_declaration()) {
                    builder::set_linkage(function, Linkage::LLVMLinkOnceODRLinkage);
                }
                closed.insert(unit)
            }
        };
        builder::declare(self.program, entry.symbol, unit.function(entry.symbol)?.value_type()?)
    }

    /// Makes every function handle of the program stale.
    pub fn link(self) -> Result<(), weft_llvm::Error> {
        self.units.into_values().try_for_each(|unit| self.program.link(unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use weft_llvm::Context;

    const INTRINSICS: &str = "fabs copysign sqrt fma fmuladd minnum maxnum floor ceil trunc rint roundeven smin smax \
        umin umax abs ctpop ctlz cttz fshl fshr bswap bitreverse sadd uadd ssub usub memcpy memset lifetime is \
        experimental.noalias";

    #[test]
    fn units_hold_only_what_the_back_end_accepts() {
        let context = Context::new();
        for unit in UNITS {
            let module = Module::parse_bitcode(&context, unit.bitcode).unwrap();
            for function in module.functions() {
                let name = function.name();
                if let Some(intrinsic) = name.strip_prefix("llvm.") {
                    let known = INTRINSICS
                        .split_whitespace()
                        .any(|known| format!("{intrinsic}.").starts_with(&format!("{known}.")));
                    assert!(known && !name.contains("overflow"), "{name}");
                }
                for instruction in function.instructions() {
                    let bits = instruction.ty().integer_bits();
                    assert!(bits.is_none_or(|bits| [1, 8, 16, 32, 64].contains(&bits)), "{name}: {instruction}");
                }
            }
        }
    }
}
