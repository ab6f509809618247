//! One instruction, with its operands as plain words.
//!
//! rspirv gives the grammar. Its parser is not used, because that refuses an `OpSpecConstantOp` with several indices
//! and any decoration newer than itself.

use crate::Result;
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    position: usize,
    pub op: Op,
    /// Zero if there is none.
    pub result_type: u32,
    /// Zero if there is none.
    pub result: u32,
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn decode((position, opcode, mut operands): (usize, u32, &'a [u32])) -> Result<Self> {
        static GRAMMAR: LazyLock<FxHashMap<u32, &grammar::Instruction>> =
            LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode as u32, entry)).collect());
        let entry = GRAMMAR.get(&opcode).ok_or_else(|| format!("word {position}: unknown opcode {opcode}"))?;
        let mut take = |kind| match entry.operands.iter().any(|operand| operand.kind == kind) {
            true => operands.split_off_first().copied().ok_or_else(|| format!("word {position}: a result is missing")),
            false => Ok(0),
        };
        let (result_type, result) = (take(OperandKind::IdResultType)?, take(OperandKind::IdResult)?);
        Ok(Self { position, op: entry.opcode, result_type, result, operands })
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| "an operand is missing".to_owned())
    }

    /// The operands from `index` on.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// An operand that is a member of an enumeration.
    pub fn choice<T>(&self, index: usize, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        from_word(word).ok_or_else(|| format!("operand {index} has the unknown value {word}"))
    }

    pub fn blame(&self, reason: &str) -> String {
        format!("word {}: Op{:?}: {reason}", self.position, self.op)
    }
}

/// The literal string that `words` start with.
pub fn string(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A literal number of one or two words.
pub fn number(words: &[u32]) -> u64 {
    words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word))
}

/// A string as LLVM's text has it, so that no name can be taken for code.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
