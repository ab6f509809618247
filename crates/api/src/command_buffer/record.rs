//! Recording commands. Each is checked by the code that checks it when it is enqueued.

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::Action;

use super::dispatch::MutableCommand;
use super::{CommandBuffer, Step};
use crate::ffi::{Handle, In, List, Object, Out, Properties, Result, ensure};
use crate::image::transfer as images;
use crate::memory::transfer::{self as buffers, Rectangle, Triple};
use crate::memory::{Memory, svm};
use crate::queue::Queue;

/// The last four parameters of a recording: what the command follows, and where its names go.
#[derive(Clone, Copy)]
pub struct SyncPoints {
    waits: List<cl_sync_point_khr>,
    own: Out<cl_sync_point_khr>,
    pub(super) mutable: Out<Handle<MutableCommand>>,
}

impl SyncPoints {
    /// # Safety
    /// The arguments must be those of a recording.
    pub unsafe fn from_parts(
        count: u32,
        waits: *const u32,
        own: *mut u32,
        mutable: *mut Handle<MutableCommand>,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let (own, mutable) = (Out::from_pointer(own), Out::from_pointer(mutable));
            Self { waits: List::from_parts(count, waits), own, mutable }
        }
    }
}

impl CommandBuffer {
    /// `step` is given the command's index. Sync-points count the commands from 1.
    pub(super) fn record(
        &self,
        queue: Handle<Queue>,
        points: SyncPoints,
        step: impl FnOnce(usize) -> Result<Step>,
    ) -> Result<()> {
        ensure!(queue.is_null(), CL_INVALID_COMMAND_QUEUE, "command_queue must be null");
        let mut state = lock(&self.state);
        ensure!(!state.is_finalized, CL_INVALID_OPERATION, "the command-buffer has been finalized");
        let (index, invalid) = (state.steps.len(), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
        for &point in points.waits.optional("sync_point_wait_list", invalid)? {
            ensure!((1..=index).contains(&(point as usize)), invalid, "{point} is not a sync-point of this buffer");
        }
        state.steps.push(step(index)?);
        points.own.set(index as u32 + 1);
        Ok(())
    }
}

/// Defines the entry points of commands that cannot be changed once recorded.
macro_rules! fixed_commands {
    ($(fn $name:ident($context:pat $(, $parameter:ident: $kind:ty)*) $action:block)*) => {$(
        #[entry]
        fn $name(
            buffer: &Object<CommandBuffer>,
            queue: Handle<Queue>,
            properties: Properties,
            $($parameter: $kind,)*
            points: SyncPoints,
        ) -> Result<()> {
            buffer.record(queue, points, |_| {
                properties.read(&[], CL_INVALID_VALUE)?;
                ensure!(points.mutable.is_null(), CL_INVALID_VALUE, "only a kernel has a mutable handle");
                let $context = &*buffer.queue.context;
                Result::<Action>::map($action, Step::Fixed)
            })
        }
    )*};
}

type Mem = Handle<Memory>;

fixed_commands! {
    fn clCommandBarrierWithWaitListKHR(_) {
        Ok(Action::default())
    }

    fn clCommandCopyBufferKHR(context, source: Mem, target: Mem, from: usize, to: usize, size: usize) {
        buffers::copy(context, (source.get("src_buffer")?, from), (target.get("dst_buffer")?, to), size)
    }

    fn clCommandCopyBufferRectKHR(
        context, source: Mem, target: Mem, from: Triple, to: Triple, region: Triple,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize
    ) {
        let from = Rectangle { origin: from, row_pitch: from_row, slice_pitch: from_slice };
        let to = Rectangle { origin: to, row_pitch: to_row, slice_pitch: to_slice };
        buffers::copy_rectangle(context, (source.get("src_buffer")?, from), (target.get("dst_buffer")?, to), region)
    }

    fn clCommandCopyBufferToImageKHR(context, source: Mem, target: Mem, from: usize, to: Triple, region: Triple) {
        let (image, buffer) = ((target.get("dst_image")?, to), (source.get("src_buffer")?, from));
        images::image_and_buffer(context, image, region, buffer).and_then(|(pixels, bytes)| bytes.copy_to(&pixels))
    }

    fn clCommandCopyImageKHR(context, source: Mem, target: Mem, from: Triple, to: Triple, region: Triple) {
        images::copy(context, (source.get("src_image")?, from), (target.get("dst_image")?, to), region)
    }

    fn clCommandCopyImageToBufferKHR(context, source: Mem, target: Mem, from: Triple, region: Triple, to: usize) {
        let (image, buffer) = ((source.get("src_image")?, from), (target.get("dst_buffer")?, to));
        images::image_and_buffer(context, image, region, buffer).and_then(|(pixels, bytes)| pixels.copy_to(&bytes))
    }

    fn clCommandFillBufferKHR(context, target: Mem, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize) {
        // SAFETY: these are the host's pattern and its size.
        unsafe { buffers::fill(context, (target.get("buffer")?, offset), pattern, pattern_size, size) }
    }

    fn clCommandFillImageKHR(context, target: Mem, colour: In<u32>, origin: Triple, region: Triple) {
        images::fill(context, (target.get("image")?, origin), colour, region)
    }

    fn clCommandSVMMemcpyKHR(context, target: usize, source: usize, size: usize) {
        // SAFETY: these are the host's pointers and their size.
        unsafe { svm::copy(context, target, source, size) }
    }

    fn clCommandSVMMemFillKHR(context, target: usize, pattern: In<u8>, pattern_size: usize, size: usize) {
        // SAFETY: these are the host's pointers and their sizes.
        unsafe { svm::fill(context, target, pattern, pattern_size, size) }
    }
}
