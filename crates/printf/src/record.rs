//! What a kernel passes to the host for one call, as 64-bit words: the address of the format, the number of words
//! that follow, and for each argument a [`header`] and one word for each of its lanes.

use std::ffi::CStr;

/// What the lanes of an argument hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Sign-extended.
    Integer,
    /// The bits of a `double`.
    Real,
    Pointer,
    /// A value that no conversion prints, such as a structure. It has no lanes.
    Other,
}

pub fn header(kind: Kind, lanes: u32) -> u64 {
    (kind as u64) << 32 | u64::from(lanes)
}

#[derive(Clone, Copy)]
pub(crate) struct Argument<'a> {
    pub kind: Kind,
    pub lanes: &'a [u64],
}

/// The format, and the words of the arguments.
///
/// # Safety
///
/// `record` points to a whole, aligned record that outlives the result, as does its format.
pub(crate) unsafe fn read<'a>(record: *const u8) -> (&'a [u8], &'a [u64]) {
    let words = record.cast::<u64>();
    // SAFETY: the caller's contract.
    unsafe {
        let format = if *words == 0 { c"" } else { CStr::from_ptr(*words as *const _) };
        (format.to_bytes(), std::slice::from_raw_parts(words.add(2), *words.add(1) as usize))
    }
}

pub(crate) fn arguments(mut words: &[u64]) -> impl Iterator<Item = Argument<'_>> {
    std::iter::from_fn(move || {
        let header = *words.split_off_first()?;
        let kind = *[Kind::Integer, Kind::Real, Kind::Pointer, Kind::Other].get((header >> 32) as usize)?;
        Some(Argument { kind, lanes: words.split_off(..header as u32 as usize)? })
    })
}
