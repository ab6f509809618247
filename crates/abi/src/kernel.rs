//! What the compiler reports about a program's kernels. None of it changes after the build.

use serde::{Deserialize, Serialize};

/// The sub-group size of a kernel that requires no other.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 16;
/// The sizes that `intel_reqd_sub_group_size` may ask for.
pub const SUB_GROUP_SIZES: [u32; 5] = [1, 4, 8, 16, 32];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// The size of the whole launch block, a multiple of 8.
    pub launch_bytes: u32,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    pub required_local_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// The local size must divide the global size.
    pub uniform_groups: bool,
    /// Without the `local` pointer arguments.
    pub local_bytes: u64,
    /// For one work-item.
    pub private_bytes: u64,
    /// The kernel can tell how its range is cut into groups. If not, one variant serves every local size.
    pub sees_groups: bool,
    /// The kernel calls the runtime: to print, to enqueue, or to report a fault.
    pub calls_host: bool,
    /// The kernel runs a block that other kernels enqueue, and is hidden from the host.
    pub is_block: bool,
    /// The offsets of the launch block's words that hold integers passed by value, ascending.
    pub integer_words: Vec<u32>,
    /// A checked kernel's launch block has two 64-bit words here for each argument: how far into its memory the
    /// argument points, and the bytes of that memory.
    pub extents_offset: Option<u32>,
}

impl KernelInfo {
    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size.unwrap_or(DEFAULT_SUB_GROUP_SIZE)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: ArgumentKind,
    /// Where the argument is in the launch block, a multiple of 8.
    pub offset: u32,
    pub name: String,
    pub type_name: String,
    pub access: Access,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

/// What an argument is, and so what the launch block holds for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// The bytes given to `clSetKernelArg`, padded with zeros.
    Value { size: u32 },
    /// An address.
    Global,
    /// An address.
    Constant,
    /// A 64-bit offset from the first `local` argument.
    Local,
    /// A [`crate::image::ImageView`].
    Image(ImageKind),
    /// The `CLK_*` bits of an OpenCL C sampler, in 64 bits. Inside a kernel a sampler is those bits as a pointer.
    Sampler,
    /// The address of the pipe's memory.
    Pipe,
    /// A value that the runtime chooses.
    Queue,
}

impl ArgumentKind {
    /// The bytes that the argument takes in the launch block.
    pub fn launch_bytes(self) -> u32 {
        match self {
            Self::Value { size } => size.next_multiple_of(8),
            Self::Image(_) => size_of::<crate::image::ImageView>() as u32,
            _ => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    None,
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
