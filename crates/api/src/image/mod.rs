//! Images: their geometry and their queries.

pub mod create;
mod format;
pub mod sampler;
pub mod transfer;

use opencl_sys::*;
use weft_abi::image::ImageView;
use weft_abi::kernel::ImageKind;
use weft_entry::entry;
use weft_runtime::transfer::{Extent, Placement};

use crate::context::Context;
use crate::ffi::{Handle, Object, Query, Result, Sink, ensure, error};
use crate::memory::flags::Flags;
use crate::memory::{Memory, Shape};
use format::Format;

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::Image1d),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::Image1dArray),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::Image2d),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::Image2dArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::Image3d),
];

fn kind_of(object_type: cl_mem_object_type) -> Option<ImageKind> {
    KINDS.iter().find(|row| row.0 == object_type).map(|row| row.1)
}

#[derive(Clone, Copy)]
pub struct Image {
    pub kind: ImageKind,
    format: Format,
    /// In pixels, along the axes of an `origin`: an array's layers take the first axis that its kind leaves free.
    extent: Extent,
    pitches: Pitches,
}

#[derive(Clone, Copy)]
struct Pitches {
    row: usize,
    /// Zero for a kind without slices.
    slice: usize,
}

impl Image {
    pub fn object_type(&self) -> cl_mem_object_type {
        KINDS.iter().find(|row| row.1 == self.kind).map_or(0, |row| row.0)
    }

    fn has_slices(&self) -> bool {
        matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray | ImageKind::Image3d)
    }

    /// The height, depth and layers, each `None` where the kind has none.
    fn dimensions(&self) -> [Option<usize>; 3] {
        let [_, second, third] = self.extent.map(Some);
        match self.kind {
            ImageKind::Image1d | ImageKind::Image1dBuffer => [None; 3],
            ImageKind::Image1dArray => [None, None, second],
            ImageKind::Image2d => [second, None, None],
            ImageKind::Image2dArray => [second, None, third],
            ImageKind::Image3d => [second, third, None],
        }
    }

    fn in_bytes(&self, [width, second, third]: Extent) -> Extent {
        [width * self.format.pixel_bytes(), second, third]
    }

    /// Completes the pitches that the host gave for `region` pixels, where zero means no gaps.
    fn pitches_for(&self, region: Extent, row: usize, slice: usize, invalid: cl_int) -> Result<Pitches> {
        let least_row = self.in_bytes(region)[0];
        let row = if row == 0 { least_row } else { row };
        ensure!(row >= least_row, invalid, "the row pitch {row} is less than a row's {least_row} bytes");
        if !self.has_slices() {
            return Ok(Pitches { row, slice: 0 });
        }
        let least_slice = row.saturating_mul(if self.kind == ImageKind::Image1dArray { 1 } else { region[1] });
        let slice = if slice == 0 { least_slice } else { slice };
        ensure!(slice >= least_slice, invalid, "the slice pitch {slice} is less than a slice's {least_slice} bytes");
        Ok(Pitches { row, slice })
    }

    fn placement(&self, address: usize, Pitches { row, slice }: Pitches) -> Placement {
        let row_pitch = if self.kind == ImageKind::Image1dArray { slice } else { row };
        Placement { address, row_pitch, slice_pitch: slice }
    }

    /// What a kernel sees of the image at `address`.
    pub fn view(&self, address: usize) -> ImageView {
        let [height, depth, layers] = self.dimensions().map(|size| size.unwrap_or(1) as u32);
        ImageView {
            data: address as u64,
            row_pitch: self.pitches.row as u64,
            slice_pitch: self.pitches.slice as u64,
            width: self.extent[0] as u32,
            height,
            depth,
            layers,
            channel_order: self.format.order,
            channel_type: self.format.data_type,
        }
    }
}

impl Memory {
    pub fn image(&self, label: &str) -> Result<&Image> {
        match &self.shape {
            Shape::Image(image) => Ok(image),
            _ => Err(error!(CL_INVALID_MEM_OBJECT, "{label} is not an image")),
        }
    }
}

fn is_supported(format: Format, kind: ImageKind) -> bool {
    format.order != CL_DEPTH || matches!(kind, ImageKind::Image2d | ImageKind::Image2dArray)
}

#[entry]
fn clGetSupportedImageFormats(
    _context: &Object<Context>,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    formats: Sink<cl_image_format>,
) -> Result<()> {
    let access = Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let kind = kind_of(object_type).ok_or_else(|| error!(CL_INVALID_VALUE, "{object_type:#x} is not an image type"))?;
    formats.check_has_room_for(1)?;
    // Writing sRGB is an extension of its own.
    let offered = |format: &Format| is_supported(*format, kind) && !(format.is_srgb() && access.kernel_writes());
    formats.fill(Format::all().filter(offered).map(Format::to_c).collect::<Vec<_>>().into_iter());
    Ok(())
}

#[entry]
fn clGetImageInfo(memory: &Object<Memory>, name: cl_image_info, query: Query) -> Result<()> {
    let image = memory.image("image")?;
    let [height, depth, layers] = image.dimensions().map(|size| size.unwrap_or(0));
    match name {
        CL_IMAGE_FORMAT => query.put(image.format.to_c()),
        CL_IMAGE_ELEMENT_SIZE => query.put(image.format.pixel_bytes()),
        CL_IMAGE_ROW_PITCH => query.put(image.pitches.row),
        CL_IMAGE_SLICE_PITCH => query.put(image.pitches.slice),
        CL_IMAGE_WIDTH => query.put(image.extent[0]),
        CL_IMAGE_HEIGHT => query.put(height),
        CL_IMAGE_DEPTH => query.put(depth),
        CL_IMAGE_ARRAY_SIZE => query.put(layers),
        CL_IMAGE_BUFFER => {
            query.put(Handle::of(memory.parent().filter(|parent| matches!(parent.shape, Shape::Buffer))))
        }
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => query.put::<cl_uint>(0),
        _ => query.unknown(name),
    }
}
