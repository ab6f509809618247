//! Program binaries, as `CL_PROGRAM_BINARIES` gives them. docs/binaries.md describes the format.

use crate::Error;
use std::sync::Arc;
use weft_abi::protocol::BinaryType;

const MAGIC: &[u8; 8] = b"WEFTCL\r\n";
const VERSION: u32 = 1;
const TYPES: [BinaryType; 3] = [BinaryType::Object, BinaryType::Library, BinaryType::Executable];
const BITCODE_SECTION: u32 = 1;

/// Front-end bitcode, which suits any CPU and any later release. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Binary {
    kind: BinaryType,
    bitcode: Arc<[u8]>,
}

impl Binary {
    pub(crate) fn new(kind: BinaryType, bitcode: &[u8]) -> Self {
        Self { kind, bitcode: bitcode.into() }
    }

    pub fn kind(&self) -> BinaryType {
        self.kind
    }

    pub(crate) fn bitcode(&self) -> &[u8] {
        &self.bitcode
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let kind = TYPES.iter().position(|&kind| kind == self.kind).unwrap_or_default() as u32;
        let words = [VERSION, kind, BITCODE_SECTION, self.bitcode.len() as u32].map(u32::to_le_bytes);
        let mut bytes = [MAGIC, words.as_flattened(), &self.bitcode].concat();
        bytes.extend(blake3::hash(&bytes).as_bytes());
        bytes
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let invalid = |reason: &str| Error::InvalidBinary(format!("error: the program binary {reason}\n"));
        let damaged = || invalid("is damaged or cut short");
        let mut rest = bytes.strip_prefix(MAGIC).ok_or_else(|| invalid("was not made by Weft"))?;
        if take_word(&mut rest).ok_or_else(damaged)? != VERSION {
            return Err(invalid("is in the format of a later release"));
        }
        let (mut rest, checksum) = rest.split_last_chunk::<32>().ok_or_else(damaged)?;
        if blake3::hash(&bytes[..bytes.len() - checksum.len()]) != *checksum {
            return Err(damaged());
        }
        let kind = take_word(&mut rest).and_then(|kind| TYPES.get(kind as usize)).ok_or_else(damaged)?;
        loop {
            let (tag, length) = take_word(&mut rest).zip(take_word(&mut rest)).ok_or_else(damaged)?;
            let section = rest.split_off(..length as usize).ok_or_else(damaged)?;
            if tag == BITCODE_SECTION {
                return Ok(Self::new(*kind, section));
            }
        }
    }
}

fn take_word(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_round_trips() {
        for kind in TYPES {
            let binary = Binary::new(kind, b"bitcode");
            assert_eq!(Binary::parse(&binary.to_bytes()), Ok(binary));
        }
    }

    #[test]
    fn any_flipped_bit_or_cut_is_noticed() {
        let bytes = Binary::new(BinaryType::Executable, b"bitcode").to_bytes();
        for bit in 0..8 * bytes.len() {
            let mut altered = bytes.clone();
            altered[bit / 8] ^= 1 << (bit % 8);
            assert!(Binary::parse(&altered).is_err() && Binary::parse(&bytes[..bit / 8]).is_err());
        }
    }

    #[test]
    fn unknown_sections_are_skipped() {
        let mut bytes = b"WEFTCL\r\n\x01\0\0\0\x01\0\0\0\x09\0\0\0\x02\0\0\0??\x01\0\0\0\x02\0\0\0BC".to_vec();
        bytes.extend(blake3::hash(&bytes).as_bytes());
        assert_eq!(Binary::parse(&bytes), Ok(Binary::new(BinaryType::Library, b"BC")));
    }
}
