//! Reading, writing, copying and filling buffers.

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::Action;
use weft_runtime::transfer::{Extent, Placement, Transfer};

use super::Memory;
use super::flags::HostAccess;
use super::window::Window;
use crate::context::Context;
use crate::ffi::{In, Object, Result, ensure, error};
use crate::queue::{Order, Queue};

pub type Triple = In<[usize; 3]>;

/// # Safety
/// As for [`Transfer::copy`].
pub unsafe fn linear_copy(source: usize, target: usize, size: usize) -> Transfer {
    let extent = [size, 1, 1];
    // SAFETY: the caller's promise.
    unsafe { Transfer::copy(Placement::packed(source, extent), Placement::packed(target, extent), extent) }
}

pub fn check_pointer(address: usize, label: &str) -> Result<usize> {
    ensure!(address != 0, CL_INVALID_VALUE, "{label} is null");
    Ok(address)
}

/// One side of a rectangular transfer, as the host gives it.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub origin: Triple,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rectangle {
    /// Where `region` lies, from `base`.
    fn place(self, base: usize, region: Extent, label: &str) -> Result<Placement> {
        let [x, y, z] = self.origin.get("an origin")?;
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "region {region:?} is empty");
        let overflow = || error!(CL_INVALID_VALUE, "the rectangle in {label} does not fit in size_t");
        let row_pitch = if self.row_pitch == 0 { region[0] } else { self.row_pitch };
        ensure!(row_pitch >= region[0], CL_INVALID_VALUE, "the row pitch of {label} is less than region[0]");
        let rows = row_pitch.checked_mul(region[1]).ok_or_else(overflow)?;
        let slice_pitch = if self.slice_pitch == 0 { rows } else { self.slice_pitch };
        let holds_rows = slice_pitch >= rows && slice_pitch.is_multiple_of(row_pitch);
        ensure!(holds_rows, CL_INVALID_VALUE, "the slice pitch of {label} is not region[1] or more whole rows");
        let start = || z.checked_mul(slice_pitch)?.checked_add(y.checked_mul(row_pitch)?)?.checked_add(x);
        let address = start().and_then(|start| start.checked_add(base)).ok_or_else(overflow)?;
        Ok(Placement { address, row_pitch, slice_pitch })
    }

    fn window<'a>(
        self,
        context: &Object<Context>,
        buffer: &'a Object<Memory>,
        region: Triple,
        label: &str,
    ) -> Result<Window<'a>> {
        buffer.check_buffer(context, label)?;
        let region = region.get("region")?;
        Window::new(buffer, self.place(0, region, label)?, region, label)
    }
}

pub fn copy(
    context: &Object<Context>,
    (source, source_offset): (&Object<Memory>, usize),
    (target, target_offset): (&Object<Memory>, usize),
    size: usize,
) -> Result<Action> {
    let source = Window::packed(context, source, source_offset, [size, 1, 1], "src_buffer")?;
    source.copy_to(&Window::packed(context, target, target_offset, [size, 1, 1], "dst_buffer")?)
}

pub fn copy_rectangle(
    context: &Object<Context>,
    (source, from): (&Object<Memory>, Rectangle),
    (target, to): (&Object<Memory>, Rectangle),
    region: Triple,
) -> Result<Action> {
    let from = from.window(context, source, region, "src_buffer")?;
    let to = to.window(context, target, region, "dst_buffer")?;
    let agree = !source.is(target) || from.pitches() == to.pitches();
    ensure!(agree, CL_INVALID_VALUE, "a copy within one buffer needs equal pitches");
    from.copy_to(&to)
}

/// The pattern of a fill of `size` bytes at `start`.
///
/// # Safety
/// `pattern_size` must be the size that the host gave with `pattern`.
pub unsafe fn read_pattern<'a>(pattern: In<u8>, pattern_size: usize, start: usize, size: usize) -> Result<&'a [u8]> {
    let is_valid = pattern_size.is_power_of_two() && pattern_size <= 128;
    ensure!(is_valid, CL_INVALID_VALUE, "pattern_size {pattern_size} is not a power of two up to 128");
    let is_aligned = (start | size).is_multiple_of(pattern_size);
    ensure!(is_aligned, CL_INVALID_VALUE, "the start and size are not multiples of pattern_size {pattern_size}");
    // SAFETY: the caller's promise.
    unsafe { pattern.array(pattern_size) }.ok_or_else(|| error!(CL_INVALID_VALUE, "pattern is null"))
}

/// # Safety
/// As for [`read_pattern`].
pub unsafe fn fill(
    context: &Object<Context>,
    (buffer, offset): (&Object<Memory>, usize),
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Action> {
    let window = Window::packed(context, buffer, offset, [size, 1, 1], "buffer")?;
    // SAFETY: the caller's promise.
    window.fill(unsafe { read_pattern(pattern, pattern_size, offset, size) }?)
}

/// Defines an entry point that reads and its twin that writes.
macro_rules! host_transfers {
    ($linear:ident = $linear_command:ident, $rectangular:ident = $rectangular_command:ident, $access:expr) => {
        #[entry]
        fn $linear(
            queue: &Object<Queue>,
            buffer: &Object<Memory>,
            blocking: cl_bool,
            offset: usize,
            size: usize,
            host: usize,
            order: Order,
        ) -> Result<()> {
            let window = Window::packed(&queue.context, buffer, offset, [size, 1, 1], "buffer")?;
            let host = Placement::packed(check_pointer(host, "ptr")?, window.extent());
            // SAFETY: `ptr` has `size` bytes.
            queue.enqueue($linear_command, unsafe { window.exchange($access, host) }?, order.blocking(blocking))
        }

        #[entry]
        fn $rectangular(
            queue: &Object<Queue>,
            buffer: &Object<Memory>,
            blocking: cl_bool,
            origin: Triple,
            host_origin: Triple,
            region: Triple,
            row_pitch: usize,
            slice_pitch: usize,
            host_row_pitch: usize,
            host_slice_pitch: usize,
            host: usize,
            order: Order,
        ) -> Result<()> {
            let window =
                Rectangle { origin, row_pitch, slice_pitch }.window(&queue.context, buffer, region, "buffer")?;
            let rectangle = Rectangle { origin: host_origin, row_pitch: host_row_pitch, slice_pitch: host_slice_pitch };
            let host = rectangle.place(check_pointer(host, "ptr")?, window.extent(), "host memory")?;
            // SAFETY: the host's rectangle describes memory at `ptr`.
            queue.enqueue($rectangular_command, unsafe { window.exchange($access, host) }?, order.blocking(blocking))
        }
    };
}

host_transfers!(
    clEnqueueReadBuffer = CL_COMMAND_READ_BUFFER,
    clEnqueueReadBufferRect = CL_COMMAND_READ_BUFFER_RECT,
    HostAccess::Read
);
host_transfers!(
    clEnqueueWriteBuffer = CL_COMMAND_WRITE_BUFFER,
    clEnqueueWriteBufferRect = CL_COMMAND_WRITE_BUFFER_RECT,
    HostAccess::Write
);

#[entry]
fn clEnqueueCopyBuffer(
    queue: &Object<Queue>,
    src_buffer: &Object<Memory>,
    dst_buffer: &Object<Memory>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    let action = copy(&queue.context, (src_buffer, src_offset), (dst_buffer, dst_offset), size)?;
    queue.enqueue(CL_COMMAND_COPY_BUFFER, action, order)
}

#[entry]
fn clEnqueueCopyBufferRect(
    queue: &Object<Queue>,
    src_buffer: &Object<Memory>,
    dst_buffer: &Object<Memory>,
    src_origin: Triple,
    dst_origin: Triple,
    region: Triple,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
    order: Order,
) -> Result<()> {
    let from = Rectangle { origin: src_origin, row_pitch: src_row_pitch, slice_pitch: src_slice_pitch };
    let to = Rectangle { origin: dst_origin, row_pitch: dst_row_pitch, slice_pitch: dst_slice_pitch };
    let action = copy_rectangle(&queue.context, (src_buffer, from), (dst_buffer, to), region)?;
    queue.enqueue(CL_COMMAND_COPY_BUFFER_RECT, action, order)
}

#[entry]
fn clEnqueueFillBuffer(
    queue: &Object<Queue>,
    buffer: &Object<Memory>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    // SAFETY: these are the host's pattern and its size.
    let action = unsafe { fill(&queue.context, (buffer, offset), pattern, pattern_size, size) }?;
    queue.enqueue(CL_COMMAND_FILL_BUFFER, action, order)
}
