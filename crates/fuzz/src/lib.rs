//! Each of Weft's parsers, as a function of arbitrary bytes that panics if something is wrong.
//!
//! Checksums and headers are supplied, so that the bytes reach what lies behind them.

use std::collections::BTreeMap;
use std::ffi::CString;
use weft_abi::protocol::{self, Built, Code, Digest, Reply, Request};
use weft_printf::record::{Kind, header};
use weft_program::cache::Key;
use weft_program::options::{self, Step};
use weft_program::{Binary, Il};

pub struct Parser {
    pub name: &'static str,
    pub accepts: fn(&[u8]) -> bool,
    /// An input that it accepts.
    pub example: &'static [u8],
}

pub const PARSERS: [Parser; 6] = [
    Parser { name: "binary", accepts: binary, example: b"\x02\0\0\0\x01\0\0\0\x02\0\0\0BC" },
    Parser { name: "cache", accepts: cache_entry, example: b"\x02so\x01\x10\x01\x01\x00\x00\x01" },
    Parser { name: "options", accepts: build_options, example: b"-I \"a b\" -DX='c' -cl-std=CL3.0 -Wall -s a\\ b" },
    Parser { name: "printf", accepts: printf, example: b"%-8.3d %v2hlf %s %%\0\x00\x07\x05\x09\x02\x00" },
    Parser { name: "protocol", accepts: message, example: b"\x00\x00\x01a\x00\x02\x00\x00\x00\x00\x00\x02\x00\x00" },
    // A memory model, `int`, 7, and 7 + 7.
    Parser {
        name: "spirv",
        accepts: spirv,
        example: b"\x0e\0\x03\0\x02\0\0\0\x02\0\0\0\x15\0\x04\0\x01\0\0\0\x20\0\0\0\0\0\0\0\
            \x32\0\x04\0\x01\0\0\0\x02\0\0\0\x07\0\0\0\x34\0\x06\0\x01\0\0\0\x03\0\0\0\x80\0\0\0\x02\0\0\0\x02\0\0\0",
    },
];

fn binary(bytes: &[u8]) -> bool {
    _ = Binary::parse(bytes);
    let mut sealed = [b"WEFTCL\r\n\x01\0\0\0", bytes].concat();
    sealed.extend(blake3::hash(&sealed).as_bytes());
    Binary::parse(&sealed).inspect(|binary| assert_eq!(Binary::parse(&binary.to_bytes()).as_ref(), Ok(binary))).is_ok()
}

fn cache_entry(bytes: &[u8]) -> bool {
    let key = Key::new("fuzz", &());
    assert!(key.unseal::<Code>(bytes).is_none());
    let (code, build) = (protocol::decode::<Code>(bytes), protocol::decode::<(Built, Digest)>(bytes));
    assert_eq!(key.unseal(&key.seal(&(&code, &build))), Some((code.clone(), build.clone())));
    code.is_some() || build.is_some()
}

fn build_options(bytes: &[u8]) -> bool {
    _ = options::parse(bytes, Step::Link);
    let Ok(options) = options::parse(bytes, Step::Compile) else { return false };
    assert!(options.source_name.is_none_or(|name| !name.starts_with(b"-")));
    let mut words = options.clang.iter();
    while let Some(word) = words.next() {
        match &word[..] {
            b"-D" | b"-U" | b"-I" => assert!(words.next().is_some_and(|value| !value.is_empty())),
            _ => assert!(
                (word.starts_with(b"-cl-") || word.starts_with(b"-W") || word == b"-w") && !word.contains(&b',')
            ),
        }
    }
    true
}

/// A format, a NUL, then two bytes for each argument: its kind and lanes, and a byte to repeat.
fn printf(bytes: &[u8]) -> bool {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let format = CString::new(parts.next().unwrap_or_default()).expect("it ends before the NUL");
    let mut record = vec![format.as_ptr() as u64, 0];
    for &[shape, byte] in parts.next().unwrap_or_default().as_chunks().0 {
        let (kind, word) = match shape & 3 {
            0 => (Kind::Integer, u64::from_ne_bytes([byte; 8])),
            1 => (Kind::Real, u64::from_ne_bytes([byte; 8])),
            _ => (Kind::Pointer, if byte < 128 { c"text".as_ptr() as u64 } else { 0 }),
        };
        let lanes = [1, 2, 3, 4, 8, 16][usize::from(shape >> 2) % 6];
        record.push(header(kind, lanes));
        record.extend((0..lanes).map(|_| word));
    }
    record[1] = record.len() as u64 - 2;
    // SAFETY: the record has the length that it states, and every pointer is null or a string.
    unsafe { weft_printf::format(record.as_ptr().cast()) }.is_ok()
}

fn message(bytes: &[u8]) -> bool {
    _ = protocol::receive::<Reply>(bytes);
    let frame = [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let (request, reply) = (protocol::receive::<Request>(&frame[..]).ok(), protocol::receive::<Reply>(&frame[..]).ok());
    assert_eq!(protocol::decode(&protocol::encode(&(&request, &reply))), Some((request.clone(), reply.clone())));
    request.is_some() || reply.is_some()
}

/// The instructions of a module, without its header.
fn spirv(bytes: &[u8]) -> bool {
    _ = Il::parse(bytes);
    let module = [[0x0723_0203, 0x0001_0400, 0, 1000, 0].map(u32::to_le_bytes).as_flattened(), bytes].concat();
    let constants = &BTreeMap::from([(1, 5)]);
    let fold = &|text: &str| text.len().is_multiple_of(2).then(|| "3".to_owned());
    let translated = weft_spirv::translate(&module, &weft_spirv::Options { constants, uniform_groups: false, fold });
    Il::parse(&module).is_ok() && translated.is_ok()
}
