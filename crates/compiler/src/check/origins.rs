//! Follows each pointer back to the memory that it came from.
//!
//! Offsets are summed from the indices and never taken from addresses, since private memory is interleaved by lane.

use crate::builder::Builder;
use crate::metadata::{CONSTANT_SPACE, LOCAL_SPACE};
use rustc_hash::FxHashMap;
use weft_abi::check::UNBOUNDED;
use weft_llvm::sys::LLVMOpcode::*;
use weft_llvm::sys::core::LLVMIsAInstruction;
use weft_llvm::{Details, Value};

/// The `start` of memory that is not local.
pub const NOT_LOCAL: u64 = 1 << 40;

/// 64-bit values that are available wherever the pointer is.
#[derive(Clone, Copy, PartialEq)]
pub struct Origin {
    /// The address of the memory's name.
    pub object: Value,
    pub offset: Value,
    pub size: Value,
    /// Where the memory begins among all local memory.
    pub start: Value,
}

impl Origin {
    fn parts(self) -> [Value; 4] {
        [self.object, self.offset, self.size, self.start]
    }

    fn from_parts([object, offset, size, start]: [Value; 4]) -> Self {
        Self { object, offset, size, start }
    }
}

pub struct Origins<'a> {
    builder: &'a Builder<'a>,
    known: FxHashMap<Value, Origin>,
    /// That of a pointer loaded from memory or made from a number.
    pub unknown: Origin,
}

impl<'a> Origins<'a> {
    pub fn new(builder: &'a Builder) -> Self {
        let unknown = Origin::from_parts([0, UNBOUNDED[0], UNBOUNDED[1], NOT_LOCAL].map(|part| builder.long(part)));
        let unknown = Origin { object: builder.text("memory of unknown origin", CONSTANT_SPACE), ..unknown };
        Self { builder, known: FxHashMap::default(), unknown }
    }

    /// `what` is such as "argument 'a'".
    pub fn add(&mut self, pointer: Value, what: &str, [offset, size, start]: [Value; 3]) -> Origin {
        let space = ["private", "global", "constant", "local"].get(pointer.ty().address_space().unwrap_or(0) as usize);
        let object = self.builder.text(&format!("{} {what}", space.unwrap_or(&"generic")), CONSTANT_SPACE);
        let origin = Origin { object, offset, size, start };
        self.known.insert(pointer, origin);
        origin
    }

    /// A variable, with where it begins if it is local.
    pub fn add_variable(&mut self, variable: Value, start: u64) -> Origin {
        // clang puts the kernel's name before that of a local variable, and inlining adds suffixes to a private one's.
        let name = variable.name();
        let mut words = name.split('.');
        let name = if variable.ty().address_space() == Some(LOCAL_SPACE) { words.nth(1) } else { words.next() };
        let size = variable.value_type().map_or(0, |ty| self.builder.module.data_layout().size(ty));
        let count = if variable.is(LLVMIsAInstruction) { variable.operand(0).as_integer().unwrap_or(1) } else { 1 };
        let parts = [0, size * count as u64, start].map(|part| self.builder.long(part));
        self.add(variable, &format!("variable '{}'", name.unwrap_or_default()), parts)
    }

    pub fn of(&mut self, pointer: Value) -> Origin {
        if let Some(&origin) = self.known.get(&pointer) {
            return origin;
        }
        let builder = self.builder;
        let origin = match pointer.opcode() {
            Some(LLVMAlloca) => self.add_variable(pointer, NOT_LOCAL),
            Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze) => self.of(pointer.operand(0)),
            Some(LLVMGetElementPtr) => self.of_element(pointer),
            Some(LLVMSelect) => {
                let [yes, no] = [1, 2].map(|index| self.of(pointer.operand(index)).parts());
                builder.move_before(pointer);
                Origin::from_parts(std::array::from_fn(|part| builder.select(pointer.operand(0), yes[part], no[part])))
            }
            Some(LLVMPHI) => {
                builder.move_before(pointer);
                let phis = self.unknown.parts().map(|part| builder.phi(part.ty()));
                self.known.insert(pointer, Origin::from_parts(phis));
                for (index, incoming) in (0..).zip(pointer.operands()) {
                    let parts = phis.into_iter().zip(self.of(incoming).parts());
                    parts.for_each(|(phi, part)| builder.add_incoming(phi, part, pointer, index));
                }
                Origin::from_parts(phis)
            }
            None if pointer.initializer().is_some() => self.add_variable(pointer, NOT_LOCAL),
            _ => self.unknown,
        };
        // A phi on the way may have led back here.
        *self.known.entry(pointer).or_insert(origin)
    }

    fn of_element(&mut self, pointer: Value) -> Origin {
        let (builder, base) = (self.builder, self.of(pointer.operand(0)));
        if base == self.unknown {
            return base;
        }
        if pointer.is(LLVMIsAInstruction) {
            builder.move_before(pointer);
        }
        let layout = builder.module.data_layout();
        let (mut ty, mut offset) = (pointer.indexed_type(), base.offset);
        for (position, index) in pointer.operands().skip(1).enumerate() {
            let bytes = if position == 0 || ty.elements().is_some() {
                ty = if position == 0 { ty } else { layout.member(ty, 0).0 };
                builder.binary(LLVMMul, builder.resize(index, offset.ty(), true), builder.long(layout.size(ty)))
            } else {
                let start;
                (ty, start) = layout.member(ty, index.as_integer().expect("a field's index is constant"));
                builder.long(start as u64)
            };
            offset = builder.binary(LLVMAdd, offset, bytes);
        }
        Origin { offset, ..base }
    }
}
