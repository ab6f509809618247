//! Reading, writing, copying, filling and mapping images.

use std::ffi::c_void;

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::Action;
use weft_runtime::transfer::Placement;

use crate::context::Context;
use crate::ffi::{In, Object, Out, Result, ensure, error};
use crate::memory::flags::HostAccess;
use crate::memory::transfer::{Triple, check_pointer};
use crate::memory::window::Window;
use crate::memory::{Memory, mapping};
use crate::queue::{Order, Queue};

/// An image and an origin in it.
pub type Corner<'a> = (&'a Object<Memory>, Triple);

fn window<'a>(
    context: &Object<Context>,
    (memory, origin): Corner<'a>,
    region: Triple,
    label: &str,
) -> Result<Window<'a>> {
    let image = memory.image(label)?;
    context.check_same(&memory.context, label)?;
    let (origin, region, extent) = (origin.get("origin")?, region.get("region")?, image.extent);
    let fits = (0..3).all(|axis| region[axis] != 0 && origin[axis].saturating_add(region[axis]) <= extent[axis]);
    ensure!(fits, CL_INVALID_VALUE, "region {region:?} at {origin:?} is empty or outside the {extent:?} of {label}");
    let (whole, [x, y, z]) = (image.placement(0, image.pitches), image.in_bytes(origin));
    let placement = Placement { address: x + y * whole.row_pitch + z * whole.slice_pitch, ..whole };
    Window::new(memory, placement, image.in_bytes(region), label)
}

pub fn copy(context: &Object<Context>, source: Corner, target: Corner, region: Triple) -> Result<Action> {
    let formats = (source.0.image("src_image")?.format, target.0.image("dst_image")?.format);
    ensure!(formats.0 == formats.1, CL_IMAGE_FORMAT_MISMATCH, "the formats differ: {formats:x?}");
    window(context, source, region, "src_image")?.copy_to(&window(context, target, region, "dst_image")?)
}

/// The windows of a copy between an image and a buffer, in that order.
pub fn image_and_buffer<'a>(
    context: &Object<Context>,
    image: Corner<'a>,
    region: Triple,
    (buffer, offset): (&'a Object<Memory>, usize),
) -> Result<(Window<'a>, Window<'a>)> {
    let is_view = image.0.image("the image")?.kind == weft_abi::kernel::ImageKind::Image1dBuffer
        && image.0.parent().is_some_and(|parent| parent.is(buffer));
    ensure!(!is_view, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
    let pixels = window(context, image, region, "the image")?;
    let bytes = Window::packed(context, buffer, offset, pixels.extent(), "the buffer")?;
    Ok((pixels, bytes))
}

pub fn fill(context: &Object<Context>, image: Corner, colour: In<u32>, region: Triple) -> Result<Action> {
    let (pixels, format) = (window(context, image, region, "image")?, image.0.image("image")?.format);
    // SAFETY: the specification gives the colour this many components.
    let colour = unsafe { colour.array(format.colour_components()) };
    pixels.fill(&format.pack(colour.ok_or_else(|| error!(CL_INVALID_VALUE, "fill_color is null"))?))
}

/// Defines the entry point that reads, or its twin that writes.
macro_rules! host_transfer {
    ($name:ident = $command:ident, $access:expr) => {
        #[entry]
        fn $name(
            queue: &Object<Queue>,
            memory: &Object<Memory>,
            blocking: cl_bool,
            origin: Triple,
            region: Triple,
            row_pitch: usize,
            slice_pitch: usize,
            host: usize,
            order: Order,
        ) -> Result<()> {
            let (pixels, image) = (window(&queue.context, (memory, origin), region, "image")?, memory.image("image")?);
            ensure!(image.has_slices() || slice_pitch == 0, CL_INVALID_VALUE, "this image has no slice pitch");
            let pitches = image.pitches_for(region.get("region")?, row_pitch, slice_pitch, CL_INVALID_VALUE)?;
            let host = image.placement(check_pointer(host, "ptr")?, pitches);
            // SAFETY: `ptr` holds the region at these pitches.
            queue.enqueue($command, unsafe { pixels.exchange($access, host) }?, order.blocking(blocking))
        }
    };
}

host_transfer!(clEnqueueReadImage = CL_COMMAND_READ_IMAGE, HostAccess::Read);
host_transfer!(clEnqueueWriteImage = CL_COMMAND_WRITE_IMAGE, HostAccess::Write);

#[entry]
fn clEnqueueCopyImage(
    queue: &Object<Queue>,
    src_image: &Object<Memory>,
    dst_image: &Object<Memory>,
    src_origin: Triple,
    dst_origin: Triple,
    region: Triple,
    order: Order,
) -> Result<()> {
    let action = copy(&queue.context, (src_image, src_origin), (dst_image, dst_origin), region)?;
    queue.enqueue(CL_COMMAND_COPY_IMAGE, action, order)
}

#[entry]
fn clEnqueueCopyImageToBuffer(
    queue: &Object<Queue>,
    src_image: &Object<Memory>,
    dst_buffer: &Object<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
    order: Order,
) -> Result<()> {
    let (pixels, bytes) = image_and_buffer(&queue.context, (src_image, origin), region, (dst_buffer, offset))?;
    queue.enqueue(CL_COMMAND_COPY_IMAGE_TO_BUFFER, pixels.copy_to(&bytes)?, order)
}

#[entry]
fn clEnqueueCopyBufferToImage(
    queue: &Object<Queue>,
    src_buffer: &Object<Memory>,
    dst_image: &Object<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
    order: Order,
) -> Result<()> {
    let (pixels, bytes) = image_and_buffer(&queue.context, (dst_image, origin), region, (src_buffer, offset))?;
    queue.enqueue(CL_COMMAND_COPY_BUFFER_TO_IMAGE, bytes.copy_to(&pixels)?, order)
}

#[entry]
fn clEnqueueFillImage(
    queue: &Object<Queue>,
    image: &Object<Memory>,
    colour: In<u32>,
    origin: Triple,
    region: Triple,
    order: Order,
) -> Result<()> {
    queue.enqueue(CL_COMMAND_FILL_IMAGE, fill(&queue.context, (image, origin), colour, region)?, order)
}

#[entry]
fn clEnqueueMapImage(
    queue: &Object<Queue>,
    memory: &Object<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    order: Order,
) -> Result<*mut c_void> {
    let (pixels, image) = (window(&queue.context, (memory, origin), region, "image")?, memory.image("image")?);
    mapping::check_access(memory, flags)?;
    ensure!(!row_pitch.is_null(), CL_INVALID_VALUE, "image_row_pitch is null");
    ensure!(!image.has_slices() || !slice_pitch.is_null(), CL_INVALID_VALUE, "image_slice_pitch is null");
    row_pitch.set(image.pitches.row);
    slice_pitch.set(image.pitches.slice);
    mapping::map(queue, CL_COMMAND_MAP_IMAGE, memory, pixels.address(), order.blocking(blocking))
}
