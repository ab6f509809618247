//! How a kernel sees an image.

/// An image argument, held by value in the launch block. Inside a kernel an image is a pointer to one.
///
/// Unused extents are 1. The layers of an array are `slice_pitch` apart, in one dimension or two.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageView {
    pub data: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub layers: u32,
    /// A `cl_channel_order`.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
}
