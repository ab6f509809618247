//! The messages between the library and a compiler process. Each request gets one reply.

use crate::dependency::Dependency;
use crate::kernel::KernelInfo;
use crate::variant::{Isa, Variant, VariantInfo};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read, Write};

/// The limit on one source, header or SPIR-V module.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;
const MAX_MESSAGE_BYTES: u32 = 2 << 30;

/// A BLAKE3 hash.
pub type Digest = [u8; 32];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Relative paths start from `directory`.
    Build { build: Build, directory: Option<OsString> },
    /// `bitcode` may be left out at first, in the hope that the process still holds the program.
    Generate { job: Generate, bitcode: Option<ByteBuf> },
    /// Generates the code only to describe it.
    Explain { job: Generate, bitcode: ByteBuf, listing: Option<Listing> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Built(Built),
    Generated(Code),
    Explained(Explanation),
    NeedBitcode,
    /// The build log.
    Failed(String),
    /// Why the process is about to exit.
    Died(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub input: Input,
    pub options: Options,
    pub goal: BinaryType,
    /// The kernels are to check their accesses and barriers.
    pub check: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Source {
        text: ByteBuf,
        headers: Vec<Header>,
    },
    Spirv {
        module: ByteBuf,
        /// The bits of specialisation constants, by their ids.
        constants: BTreeMap<u32, u64>,
    },
    /// Front-end bitcode to link.
    Bitcode(Vec<ByteBuf>),
}

/// A header given to `clCompileProgram`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub name: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryType {
    Object,
    Library,
    Executable,
}

/// Build options that have been checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub standard: Standard,
    /// Arguments that are safe to hand to clang.
    pub clang: Vec<Vec<u8>>,
    pub create_library: bool,
    /// The file that messages and debuggers are to name.
    pub source_name: Option<Vec<u8>>,
    /// Keep source lines and the names of variables, without changing the code.
    pub lines: bool,
    /// Compile for a debugger.
    pub debug: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Standard {
    C10,
    C11,
    #[default]
    C12,
    C20,
    C30,
    C31,
    Cxx10,
    Cxx2021,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Built {
    /// As the front end left it, without built-ins.
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    pub log: String,
    /// Empty unless the goal was an executable.
    pub kernels: Vec<KernelInfo>,
    pub globals: Globals,
    /// `None` if the same request may give another result with no file changed.
    pub dependencies: Option<Vec<Dependency>>,
}

/// The initial state of the program-scope variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Globals {
    /// The bytes of the whole block. Zero if the program needs none.
    pub size: u64,
    pub alignment: u64,
    /// The start of the block. Zeros follow.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Pointers within the block, as (where the pointer is, where it points).
    pub pointers: Vec<(u64, i64)>,
}

impl Globals {
    /// Fills in `block`, which holds `size` zeros and will not move.
    pub fn initialise(&self, block: &mut [u8]) {
        block[..self.bytes.len()].copy_from_slice(&self.bytes);
        let base = block.as_ptr() as u64;
        for &(offset, target) in &self.pointers {
            block[offset as usize..][..8].copy_from_slice(&base.wrapping_add_signed(target).to_ne_bytes());
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Generate {
    /// The hash of the program's bitcode.
    pub program: Digest,
    /// An index into [`Built::kernels`].
    pub kernel: u32,
    pub variant: Variant,
    pub isa: Isa,
    pub width: Option<u32>,
    /// As in the program's [`Build`].
    pub check: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Listing {
    Spmd,
    Llvm,
    Assembly,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// Each with its source line, or 0.
    pub remarks: Vec<(u32, String)>,
    pub listing: Option<String>,
    pub info: VariantInfo,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    #[serde(with = "serde_bytes")]
    pub shared_object: Vec<u8>,
    pub info: VariantInfo,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("every message has a known length")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().and_then(|(message, rest)| rest.is_empty().then_some(message))
}

/// Writes the message's length, then the message.
pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).ok().filter(|&length| length <= MAX_MESSAGE_BYTES);
    frame[..4].copy_from_slice(&length.ok_or_else(too_long)?.to_le_bytes());
    stream.write_all(&frame)
}

pub fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    if length > MAX_MESSAGE_BYTES {
        return Err(too_long());
    }
    let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
    if stream.take(length.into()).read_to_end(&mut bytes)? < length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    decode(&bytes).ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "a malformed message"))
}

fn too_long() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a message over the limit of 2 GiB")
}
