//! The table of image formats, and the packing of a fill colour.

use opencl_sys::*;
use weft_process::FloatMode;

use crate::ffi::{Result, ensure, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
}

const PLAIN_TYPES: &[cl_channel_type] = &[
    CL_UNORM_INT8,
    CL_UNORM_INT16,
    CL_SNORM_INT8,
    CL_SNORM_INT16,
    CL_HALF_FLOAT,
    CL_FLOAT,
    CL_SIGNED_INT8,
    CL_SIGNED_INT16,
    CL_SIGNED_INT32,
    CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16,
    CL_UNSIGNED_INT32,
];
const REAL_TYPES: &[cl_channel_type] = PLAIN_TYPES.split_at(6).0;
const BYTE_TYPES: &[cl_channel_type] = &[CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8];
const PACKED_TYPES: &[cl_channel_type] = &[CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010];

/// Each supported order: which component of a colour each of its channels holds, and its data types.
const ORDERS: &[(cl_channel_order, &[usize], &[cl_channel_type])] = &[
    (CL_R, &[0], PLAIN_TYPES),
    (CL_A, &[3], PLAIN_TYPES),
    (CL_RG, &[0, 1], PLAIN_TYPES),
    (CL_RGBA, &[0, 1, 2, 3], PLAIN_TYPES),
    (CL_BGRA, &[2, 1, 0, 3], BYTE_TYPES),
    (CL_ARGB, &[3, 0, 1, 2], BYTE_TYPES),
    (CL_INTENSITY, &[0], REAL_TYPES),
    (CL_LUMINANCE, &[0], REAL_TYPES),
    (CL_DEPTH, &[0], &[CL_UNORM_INT16, CL_FLOAT]),
    (CL_sRGBA, &[0, 1, 2, 3], &[CL_UNORM_INT8]),
    (CL_sBGRA, &[2, 1, 0, 3], &[CL_UNORM_INT8]),
];

impl Format {
    /// A format that is supported for at least one kind of image.
    pub fn new(format: Option<cl_image_format>) -> Result<Self> {
        let format = format.ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null"))?;
        let format = Self { order: format.image_channel_order, data_type: format.image_channel_data_type };
        ensure!(format.is_valid(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{format:x?} is not a valid format");
        ensure!(Self::all().any(|ours| ours == format), CL_IMAGE_FORMAT_NOT_SUPPORTED, "{format:x?} is not supported");
        Ok(format)
    }

    #[allow(non_upper_case_globals)]
    fn is_valid(self) -> bool {
        let types = match self.order {
            CL_RGBA if self.data_type == CL_UNORM_INT_101010_2 => return true,
            CL_R | CL_A | CL_RG | CL_RA | CL_RGBA | CL_Rx | CL_RGx => PLAIN_TYPES,
            CL_BGRA | CL_ARGB | CL_ABGR => BYTE_TYPES,
            CL_INTENSITY | CL_LUMINANCE => REAL_TYPES,
            CL_RGB | CL_RGBx => PACKED_TYPES,
            CL_DEPTH => &[CL_UNORM_INT16, CL_FLOAT],
            CL_sRGB | CL_sRGBx | CL_sRGBA | CL_sBGRA => &[CL_UNORM_INT8],
            _ => &[],
        };
        types.contains(&self.data_type)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.iter().flat_map(|&(order, _, types)| types.iter().map(move |&data_type| Self { order, data_type }))
    }

    pub fn is_srgb(self) -> bool {
        self.order == CL_sRGBA || self.order == CL_sBGRA
    }

    /// Whether an image of one format may be viewed in the other.
    pub fn is_compatible_with(self, other: Self) -> bool {
        let twins = [(CL_sRGBA, CL_RGBA), (CL_sBGRA, CL_BGRA), (CL_DEPTH, CL_R)];
        let plain = |format: Self| twins.iter().find(|twin| twin.0 == format.order).map_or(format.order, |twin| twin.1);
        self.data_type == other.data_type && plain(self) == plain(other)
    }

    pub fn to_c(self) -> cl_image_format {
        cl_image_format { image_channel_order: self.order, image_channel_data_type: self.data_type }
    }

    fn components(self) -> &'static [usize] {
        ORDERS.iter().find(|row| row.0 == self.order).map_or(&[], |row| row.1)
    }

    fn channel_bytes(self) -> usize {
        match self.data_type {
            CL_UNORM_INT8 | CL_SNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
            CL_FLOAT | CL_SIGNED_INT32 | CL_UNSIGNED_INT32 => 4,
            _ => 2,
        }
    }

    pub fn pixel_bytes(self) -> usize {
        self.components().len() * self.channel_bytes()
    }

    /// How many 32-bit components a fill colour has.
    pub fn colour_components(self) -> usize {
        if self.order == CL_DEPTH { 1 } else { 4 }
    }

    /// The pixel for a colour of floats or integers, converted as `write_image` does.
    pub fn pack(self, colour: &[u32]) -> Vec<u8> {
        let _mode = FloatMode::standard();
        let channel = |&component: &usize| {
            // Keeps the arithmetic from moving ahead of the change of mode.
            let bits = std::hint::black_box(colour[component]);
            let value = std::hint::black_box(self.convert(bits, self.is_srgb() && component != 3));
            value.to_le_bytes().into_iter().take(self.channel_bytes())
        };
        self.components().iter().flat_map(channel).collect()
    }

    fn convert(self, bits: u32, gamma: bool) -> i64 {
        let real = f32::from_bits(bits);
        let unsigned_max = (1i64 << (8 * self.channel_bytes())) - 1;
        let signed_max = unsigned_max / 2;
        // The casts saturate, and turn NaN into zero.
        let scaled = |value: f32, max: i64| (value * max as f32).round_ties_even() as i64;
        match self.data_type {
            CL_UNORM_INT8 if gamma => scaled(linear_to_srgb(real), unsigned_max).clamp(0, unsigned_max),
            CL_UNORM_INT8 | CL_UNORM_INT16 => scaled(real, unsigned_max).clamp(0, unsigned_max),
            CL_SNORM_INT8 | CL_SNORM_INT16 => scaled(real, signed_max).clamp(-signed_max - 1, signed_max),
            CL_SIGNED_INT8 | CL_SIGNED_INT16 => i64::from(bits as i32).clamp(-signed_max - 1, signed_max),
            CL_HALF_FLOAT => half::f16::from_f32(real).to_bits().into(),
            _ => i64::from(bits).min(unsigned_max),
        }
    }
}

fn linear_to_srgb(value: f32) -> f32 {
    if value < 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}
