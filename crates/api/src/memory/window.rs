//! Checked boxes of bytes in buffers and images, from which every transfer is made.

use opencl_sys::CL_MEM_COPY_OVERLAP;
use weft_runtime::Action;
use weft_runtime::transfer::{Extent, Placement, Transfer};

use super::Memory;
use super::flags::HostAccess;
use crate::context::Context;
use crate::ffi::{Object, Result, ensure};

/// A box of bytes that has been checked to lie in a memory object.
pub struct Window<'a> {
    memory: &'a Object<Memory>,
    placement: Placement,
    extent: Extent,
}

impl<'a> Window<'a> {
    /// `placement` is relative to the start of the object.
    pub fn new(memory: &'a Object<Memory>, placement: Placement, extent: Extent, label: &str) -> Result<Self> {
        let size = span_bytes(placement, extent).unwrap_or(usize::MAX);
        let address = memory.span(placement.address, size, label)?.start;
        Ok(Self { memory, placement: Placement { address, ..placement }, extent })
    }

    /// A box with no gaps, at `offset` in a buffer.
    pub fn packed(
        context: &Object<Context>,
        buffer: &'a Object<Memory>,
        offset: usize,
        extent: Extent,
        label: &str,
    ) -> Result<Self> {
        buffer.check_buffer(context, label)?;
        Self::new(buffer, Placement::packed(offset, extent), extent, label)
    }

    pub fn address(&self) -> usize {
        self.placement.address
    }

    /// Of rows and of slices.
    pub fn pitches(&self) -> [usize; 2] {
        [self.placement.row_pitch, self.placement.slice_pitch]
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Copies to a window of the same extent.
    pub fn copy_to(&self, target: &Window) -> Result<Action> {
        assert_eq!(self.extent, target.extent);
        target.memory.flags.check_mutable()?;
        let overlaps = self.placement.overlaps(&target.placement, self.extent);
        ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
        // SAFETY: both boxes lie in their objects, which the action keeps alive.
        let transfer = unsafe { Transfer::copy(self.placement, target.placement, self.extent) };
        Ok(Action::transfer(transfer, self.memory.and(target.memory)))
    }

    /// `pattern` is as for [`Transfer::fill`].
    pub fn fill(&self, pattern: &[u8]) -> Result<Action> {
        self.memory.flags.check_mutable()?;
        // SAFETY: the box lies in its object, which the action keeps alive.
        Ok(Action::transfer(unsafe { Transfer::fill(pattern, self.placement, self.extent) }, self.memory.alone()))
    }

    /// # Safety
    /// The host must have given a box of this extent at `host`, for the life of the command.
    pub unsafe fn exchange(&self, access: HostAccess, host: Placement) -> Result<Action> {
        self.memory.flags.check_host_access(access)?;
        let (source, target) = match access {
            HostAccess::Read => (self.placement, host),
            HostAccess::Write => (host, self.placement),
        };
        // SAFETY: the caller's promise; our own box lies in its object, which the action keeps alive.
        Ok(Action::transfer(unsafe { Transfer::copy(source, target, self.extent) }, self.memory.alone()))
    }
}

/// From the first byte of a box to its last. `None` on overflow.
fn span_bytes(placement: Placement, [width, height, depth]: Extent) -> Option<usize> {
    let rows = (height - 1).checked_mul(placement.row_pitch)?;
    (depth - 1).checked_mul(placement.slice_pitch)?.checked_add(rows)?.checked_add(width)
}
