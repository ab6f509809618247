//! Creating images: with storage of their own, over the host's memory, or over another memory object.

use std::sync::Arc;

use opencl_sys::*;
use weft_abi::kernel::ImageKind;
use weft_entry::entry;
use weft_runtime::transfer::Transfer;

use super::format::Format;
use super::{Image, Pitches, is_supported, kind_of};
use crate::context::Context;
use crate::ffi::{Handle, In, Object, Properties, Result, ensure, error};
use crate::limits::{self, IMAGE_2D_EXTENT, IMAGE_3D_EXTENT, IMAGE_BUFFER_PIXELS, IMAGE_LAYERS};
use crate::memory::flags::Flags;
use crate::memory::{Backing, Memory, Shape};

/// `cl_image_desc`, with a typed handle.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Description {
    object_type: cl_mem_object_type,
    /// Width, height and depth.
    size: [usize; 3],
    layers: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<Memory>,
}

impl Description {
    fn plain(object_type: cl_mem_object_type, size: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Self {
        Self { object_type, size, layers: 0, row_pitch, slice_pitch, mip_levels: 0, samples: 0, parent: Handle::NULL }
    }

    /// The image with the described pitches. `invalid` is the error for bad ones.
    fn image(&self, format: Format, has_memory: bool, invalid: cl_int) -> Result<Image> {
        let kind = kind_of(self.object_type).ok_or_else(|| error!(invalid, "image_type is not an image type"))?;
        ensure!(self.mip_levels == 0 && self.samples == 0, invalid, "mipmaps and multisampling are not supported");
        ensure!(is_supported(format, kind), CL_IMAGE_FORMAT_NOT_SUPPORTED, "{format:x?} is not supported for {kind:?}");
        let ([width, height, _], layers, side) = (self.size, self.layers, IMAGE_2D_EXTENT);
        let (extent, limit) = match kind {
            ImageKind::Image1d => ([width, 1, 1], [side, 1, 1]),
            ImageKind::Image1dBuffer => ([width, 1, 1], [IMAGE_BUFFER_PIXELS, 1, 1]),
            ImageKind::Image1dArray => ([width, layers, 1], [side, IMAGE_LAYERS, 1]),
            ImageKind::Image2d => ([width, height, 1], [side, side, 1]),
            ImageKind::Image2dArray => ([width, height, layers], [side, side, IMAGE_LAYERS]),
            ImageKind::Image3d => (self.size, [IMAGE_3D_EXTENT; 3]),
        };
        let fits = (0..3).all(|axis| (1..=limit[axis]).contains(&extent[axis]));
        ensure!(fits, CL_INVALID_IMAGE_SIZE, "the size {extent:?} is empty or above {limit:?}");
        let image = Image { kind, format, extent, pitches: Pitches { row: 0, slice: 0 } };
        let has_pitches = self.row_pitch != 0 || (image.has_slices() && self.slice_pitch != 0);
        ensure!(has_memory || !has_pitches, invalid, "pitches are given without memory that they describe");
        let pitches = image.pitches_for(extent, self.row_pitch, self.slice_pitch, invalid)?;
        let is_whole = (pitches.row | pitches.slice).is_multiple_of(format.pixel_bytes());
        ensure!(is_whole, invalid, "a pitch is not a whole number of pixels");
        Ok(Image { pitches, ..image })
    }
}

impl Image {
    fn bytes(&self) -> usize {
        let [height, depth, layers] = self.dimensions();
        match depth.or(layers) {
            Some(slices) => self.pitches.slice.saturating_mul(slices),
            None => self.pitches.row.saturating_mul(height.unwrap_or(1)),
        }
    }
}

struct Request<'a> {
    context: &'a Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    host: usize,
    /// The error for a bad description, which OpenCL 1.2 changed.
    invalid: cl_int,
}

impl Request<'_> {
    fn create(&self, description: Option<Description>, properties: Properties) -> Result<Arc<Object<Memory>>> {
        let properties = properties.read(&[], CL_INVALID_PROPERTY)?;
        let flags = Flags::new(self.flags)?;
        let format = Format::new(self.format.optional())?;
        let description = description.ok_or_else(|| error!(self.invalid, "image_desc is null"))?;
        let memory = if description.parent.is_null() {
            flags.check_host_pointer(self.host)?;
            self.stand_alone(description.image(format, self.host != 0, self.invalid)?, flags)?
        } else {
            self.view(description, format)?
        };
        Ok(Object::new(memory.with_properties(properties)))
    }

    fn stand_alone(&self, given: Image, flags: Flags) -> Result<Memory> {
        ensure!(given.kind != ImageKind::Image1dBuffer, self.invalid, "a buffer image needs a buffer");
        let in_place = flags.has(CL_MEM_USE_HOST_PTR);
        let pitches = if in_place { given.pitches } else { given.pitches_for(given.extent, 0, 0, self.invalid)? };
        let image = Image { pitches, ..given };
        let size = image.bytes();
        limits::check_allocation(size, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let backing = if in_place { Backing::Host(self.host) } else { Backing::allocate(size)? };
        let memory = Memory::new(self.context, Shape::Image(image), flags, size, backing);
        if flags.has(CL_MEM_COPY_HOST_PTR) {
            let (source, target) =
                (given.placement(self.host, given.pitches), image.placement(memory.address, pitches));
            // SAFETY: the host gave an image with these pitches, and ours was allocated for its own.
            memory.initialise(unsafe { Transfer::copy(source, target, image.in_bytes(image.extent)) });
        }
        Ok(memory)
    }

    fn view(&self, description: Description, format: Format) -> Result<Memory> {
        let parent = description.parent.get("mem_object").map_err(|error| error.with_code(self.invalid))?;
        self.context.check_same(&parent.context, "mem_object")?;
        let flags = parent.flags.derive(self.flags)?;
        let hides_it = flags.is_immutable() && self.flags & CL_MEM_IMMUTABLE_EXT == 0;
        ensure!(!hides_it, CL_INVALID_VALUE, "an image of an immutable object needs CL_MEM_IMMUTABLE_EXT");
        ensure!(self.host == 0, CL_INVALID_HOST_PTR, "host_ptr is given together with mem_object");
        let mut image = description.image(format, true, self.invalid)?;
        match (&parent.shape, image.kind) {
            (Shape::Buffer, ImageKind::Image1dBuffer | ImageKind::Image2d) => {
                let (needed, size) = (image.bytes(), parent.size);
                ensure!(needed <= size, CL_INVALID_IMAGE_SIZE, "the image needs {needed} bytes of a buffer of {size}");
            }
            (Shape::Image(other), ImageKind::Image2d) if other.kind == image.kind && other.extent == image.extent => {
                let is_compatible = format.is_compatible_with(other.format);
                ensure!(is_compatible, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{format:x?} cannot view mem_object");
                image.pitches = other.pitches;
            }
            _ => return Err(error!(self.invalid, "this image cannot be made from mem_object")),
        }
        Ok(Memory::new(self.context, Shape::Image(image), flags, image.bytes(), Backing::Parent(0, parent.share())))
    }
}

#[entry]
fn clCreateImageWithProperties(
    context: &Object<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<Description>,
    host: usize,
) -> Result<Arc<Object<Memory>>> {
    let request = Request { context, flags, format, host, invalid: CL_INVALID_IMAGE_DESCRIPTOR };
    request.create(description.optional(), properties)
}

#[entry]
fn clCreateImage(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<Description>,
    host: usize,
) -> Result<Arc<Object<Memory>>> {
    let request = Request { context, flags, format, host, invalid: CL_INVALID_IMAGE_DESCRIPTOR };
    request.create(description.optional(), Properties::NONE)
}

#[entry]
fn clCreateImage2D(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: usize,
) -> Result<Arc<Object<Memory>>> {
    let description = Description::plain(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], row_pitch, 0);
    Request { context, flags, format, host, invalid: CL_INVALID_IMAGE_SIZE }.create(Some(description), Properties::NONE)
}

#[entry]
fn clCreateImage3D(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: usize,
) -> Result<Arc<Object<Memory>>> {
    ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth must be at least 2");
    let description = Description::plain(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], row_pitch, slice_pitch);
    Request { context, flags, format, host, invalid: CL_INVALID_IMAGE_SIZE }.create(Some(description), Properties::NONE)
}
