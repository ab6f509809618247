//! The property lists that objects are created with.

use std::ptr;

use opencl_sys::cl_int;

use super::{Result, ensure};

/// A list of 64-bit properties that ends with a zero name.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Properties(*const u64);

impl Properties {
    pub const NONE: Self = Self(ptr::null());

    /// Copies the list, terminator included; null gives no words. `list_end` says which names are followed by a list
    /// rather than by one value, and recognises the word that ends it.
    pub fn read_nested(self, list_end: impl Fn(u64) -> Option<fn(u64) -> bool>) -> Vec<u64> {
        self.read_up_to(usize::MAX, list_end)
    }

    /// As [`Properties::read_nested`], but reads nothing after the first property and its values.
    pub fn read_first(self, list_end: impl Fn(u64) -> Option<fn(u64) -> bool>) -> Vec<u64> {
        self.read_up_to(1, list_end)
    }

    fn read_up_to(self, count: usize, list_end: impl Fn(u64) -> Option<fn(u64) -> bool>) -> Vec<u64> {
        let mut words = Vec::new();
        if self.0.is_null() {
            return words;
        }
        let mut next = || {
            // SAFETY: the type's promise; we stop at the terminator.
            let word = unsafe { self.0.add(words.len()).read_unaligned() };
            words.push(word);
            word
        };
        for _ in 0..count {
            let name @ 1.. = next() else { break };
            let is_last = list_end(name).unwrap_or(|_| true);
            while !is_last(next()) {}
        }
        words
    }

    /// Copies a list of names and values. An unknown or repeated name gives the error `invalid`.
    pub fn read(self, known: &[u64], invalid: cl_int) -> Result<Vec<u64>> {
        let words = self.read_nested(|_| None);
        for (index, (name, _)) in pairs(&words).enumerate() {
            ensure!(known.contains(&name), invalid, "property {name:#x} is not supported");
            let is_new = pairs(&words).take(index).all(|(earlier, _)| earlier != name);
            ensure!(is_new, invalid, "property {name:#x} is given twice");
        }
        Ok(words)
    }
}

/// The names and values of a list from [`Properties::read`].
pub fn pairs(words: &[u64]) -> impl Iterator<Item = (u64, u64)> {
    words.chunks_exact(2).map(|pair| (pair[0], pair[1]))
}

/// The value of `name` in a list from [`Properties::read`].
pub fn property(words: &[u64], name: impl Into<u64>) -> Option<u64> {
    let name = name.into();
    pairs(words).find(|pair| pair.0 == name).map(|pair| pair.1)
}
