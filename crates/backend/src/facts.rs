//! Reads a variant's facts by name.

use std::mem::offset_of;
use weft_abi::launch::LaunchHeader;
use weft_abi::variant::Variant;

/// A field of the launch header that has a number for each dimension.
#[derive(Clone, Copy)]
pub enum Extent {
    GlobalSize,
    GlobalOffset,
    LocalSize,
    GroupCount,
}

impl Extent {
    pub fn offset(self, dimension: usize) -> u32 {
        let field = match self {
            Self::GlobalSize => offset_of!(LaunchHeader, global_size),
            Self::GlobalOffset => offset_of!(LaunchHeader, global_offset),
            Self::LocalSize => offset_of!(LaunchHeader, local_size),
            Self::GroupCount => offset_of!(LaunchHeader, group_count),
        };
        (field + 8 * dimension) as u32
    }
}

pub trait Facts {
    fn word(&self, offset: u32) -> Option<u32>;

    fn double_word(&self, offset: u32) -> Option<u64> {
        Some(u64::from(self.word(offset)?) | u64::from(self.word(offset + 4)?) << 32)
    }

    fn extent(&self, extent: Extent, dimension: usize) -> Option<u64>;
}

impl Facts for Variant {
    fn word(&self, offset: u32) -> Option<u32> {
        let index = self.known_words.binary_search_by_key(&offset, |&(offset, _)| offset).ok()?;
        Some(self.known_words[index].1)
    }

    fn extent(&self, extent: Extent, dimension: usize) -> Option<u64> {
        let offset = extent.offset(dimension);
        match extent {
            Extent::GlobalSize | Extent::GroupCount if self.single[dimension] => Some(1),
            Extent::LocalSize => self.word(offset).map(u64::from),
            _ if self.narrow_ids => self.word(offset).map(u64::from),
            _ => self.double_word(offset),
        }
    }
}
