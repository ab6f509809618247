//! The SPIR-V that Weft reads, and the framing of a module, which both the library and the compiler need.

use std::ffi::CStr;

pub const VERSIONS: &[(u32, u32)] = &[(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];
pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std"];

pub const EXTENSIONS: &[&CStr] = &[
    c"SPV_EXT_shader_atomic_float_add",
    c"SPV_EXT_shader_atomic_float_min_max",
    c"SPV_INTEL_subgroups",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_shader_clock",
    c"SPV_KHR_subgroup_rotate",
];

pub const CAPABILITIES: &[u32] = &[
    4,    // Addresses
    5,    // Linkage
    6,    // Kernel
    7,    // Vector16
    8,    // Float16Buffer
    9,    // Float16
    10,   // Float64
    11,   // Int64
    12,   // Int64Atomics
    13,   // ImageBasic
    14,   // ImageReadWrite
    17,   // Pipes
    18,   // Groups
    19,   // DeviceEnqueue
    20,   // LiteralSampler
    22,   // Int16
    38,   // GenericPointer
    39,   // Int8
    43,   // Sampled1D
    44,   // Image1D
    46,   // SampledBuffer
    47,   // ImageBuffer
    58,   // SubgroupDispatch
    61,   // GroupNonUniform
    62,   // GroupNonUniformVote
    63,   // GroupNonUniformArithmetic
    64,   // GroupNonUniformBallot
    65,   // GroupNonUniformShuffle
    66,   // GroupNonUniformShuffleRelative
    67,   // GroupNonUniformClustered
    71,   // UniformDecoration
    5055, // ShaderClockKHR
    5568, // SubgroupShuffleINTEL
    5569, // SubgroupBufferBlockIOINTEL
    5570, // SubgroupImageBlockIOINTEL
    5612, // AtomicFloat32MinMaxEXT
    5613, // AtomicFloat64MinMaxEXT
    5629, // ExpectAssumeKHR
    6017, // DotProductInput4x8Bit
    6018, // DotProductInput4x8BitPacked
    6019, // DotProduct
    6025, // BitInstructions
    6026, // GroupNonUniformRotateKHR
    6033, // AtomicFloat32AddEXT
    6034, // AtomicFloat64AddEXT
];

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

/// A module whose header is right and whose instructions end where it does.
pub struct Framed(Vec<u32>);

impl Framed {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (words, rest) = bytes.as_chunks();
        let mut words: Vec<_> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        if words.first() == Some(&MAGIC.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let [MAGIC, version, ..] = words[..] else { return Err("the module is not SPIR-V".to_owned()) };
        let (major, minor) = (version >> 16, version >> 8 & 0xff);
        if !VERSIONS.contains(&(major, minor)) {
            return Err(format!("SPIR-V {major}.{minor} is not supported"));
        }
        let module = Self(words);
        let end = module.instructions().last().map_or(0, |(at, _, operands)| at + 1 + operands.len());
        if end != module.0.len() || !rest.is_empty() {
            return Err(format!("the SPIR-V module is damaged or cut short at word {end}"));
        }
        Ok(module)
    }

    /// The position, opcode and other words of each.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, u32, &[u32])> {
        let read = |at: usize| {
            let first = self.0.get(at)?;
            Some((at, first & 0xffff, self.0.get(at + 1..at + (first >> 16) as usize)?))
        };
        std::iter::successors(read(HEADER_WORDS), move |(at, _, operands)| read(at + 1 + operands.len()))
    }
}
