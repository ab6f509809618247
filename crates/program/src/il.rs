//! A SPIR-V module and the values chosen for its specialisation constants.

use crate::Error;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;
use weft_abi::protocol::{Input, MAX_SOURCE_BYTES};
use weft_abi::spirv::Framed;

const TYPE_BOOL: u32 = 20;
const TYPE_INT: u32 = 21;
const TYPE_FLOAT: u32 = 22;
const SPEC_CONSTANT_TRUE: u32 = 48;
const SPEC_CONSTANT: u32 = 50;
const DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

/// Only the framing is checked here. The build finds other faults.
#[derive(Clone, Debug)]
pub struct Il {
    bytes: Arc<[u8]>,
    sizes: FxHashMap<u32, usize>,
    values: BTreeMap<u32, u64>,
}

impl Il {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let invalid = |reason| Error::InvalidBinary(format!("error: {reason}\n"));
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(invalid(format!("the module is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20)));
        }
        let [mut spec_ids, mut type_bits] = [(); 2].map(|()| FxHashMap::default());
        let mut sizes = FxHashMap::default();
        for (_, opcode, operands) in Framed::parse(bytes).map_err(invalid)?.instructions() {
            match (opcode, operands) {
                (DECORATE, &[target, SPEC_ID, id]) => _ = spec_ids.insert(target, id),
                (TYPE_BOOL, &[ty]) => _ = type_bits.insert(ty, 8),
                (TYPE_INT | TYPE_FLOAT, &[ty, bits @ ..=64, ..]) => _ = type_bits.insert(ty, bits),
                (SPEC_CONSTANT_TRUE..=SPEC_CONSTANT, [ty, result, ..]) => {
                    let known = spec_ids.get(result).zip(type_bits.get(ty));
                    sizes.extend(known.map(|(&id, &bits)| (id, bits as usize / 8)));
                }
                _ => {}
            }
        }
        Ok(Self { bytes: bytes.into(), sizes, values: BTreeMap::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes that the specialisation constant takes, if the module has it.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.sizes.get(&id).copied()
    }

    /// `value` has the constant's size.
    pub fn specialise(&mut self, id: u32, value: &[u8]) {
        self.values.insert(id, value.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    }

    pub(crate) fn input(&self) -> Input {
        Input::Spirv { module: self.bytes.to_vec().into(), constants: self.values.clone() }
    }
}
