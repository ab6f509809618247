//! The storage of buffers, images, pipes and shared virtual memory.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::mapping::{HUGE_PAGE_BYTES, Mapping, PAGE_BYTES};
use crate::recycle;

/// The alignment of all storage: that of `long16`.
pub const ALIGNMENT: usize = 128;
/// Smaller storage comes from `malloc`, which recycles it without system calls.
const MAPPED_BYTES: usize = 1 << 20;
/// Odd in cache lines and in pages, so that equal offsets of successive buffers fall in different sets of every cache.
const STAGGER_BYTES: usize = 5 * PAGE_BYTES + 9 * ALIGNMENT;
const STAGGER_STEPS: usize = 8;

/// Something that a command keeps alive while it uses its memory.
pub trait Resource: Send + Sync {
    /// `None` for memory that the host owns.
    fn storage(&self) -> Option<&Storage>;
}

pub type Resources = smallvec::SmallVec<[Arc<dyn Resource>; 4]>;

pub struct Storage {
    address: usize,
    bytes: usize,
    source: Source,
    placed: AtomicBool,
}

enum Source {
    Heap(Layout),
    Mapped(Mapping),
    Released,
}

impl Storage {
    /// Uninitialised bytes, aligned to a power of two. `None` if the system has none to give.
    pub fn new(bytes: usize, alignment: usize) -> Option<Self> {
        Self::from_pages(bytes, alignment, recycle::take)
    }

    fn from_pages(bytes: usize, alignment: usize, pages: fn(usize) -> Option<Mapping>) -> Option<Self> {
        static MAPPED: AtomicUsize = AtomicUsize::new(0);
        let alignment = alignment.max(ALIGNMENT);
        let (address, source) = if bytes < MAPPED_BYTES || alignment > HUGE_PAGE_BYTES {
            // The padding keeps a kernel that overruns by one element away from the allocator's records.
            let layout = Layout::from_size_align(bytes.checked_add(ALIGNMENT)?, alignment).ok()?;
            // SAFETY: the layout is not empty.
            let address = unsafe { alloc::alloc(layout) } as usize;
            ((address != 0).then_some(address)?, Source::Heap(layout))
        } else {
            let stagger = (MAPPED.fetch_add(1, Relaxed) % STAGGER_STEPS * STAGGER_BYTES) & !(alignment - 1);
            let needed = bytes.checked_add(STAGGER_STEPS * STAGGER_BYTES)?;
            // A last huge page is worth having once it would be about half full.
            let rounded = needed.checked_add(HUGE_PAGE_BYTES / 2)? / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
            let mapping = pages(needed.max(rounded).checked_next_multiple_of(PAGE_BYTES)?)?;
            (mapping.address() + stagger, Source::Mapped(mapping))
        };
        Some(Self { address, bytes, source, placed: AtomicBool::new(false) })
    }

    pub(crate) fn zeroed(bytes: usize, alignment: usize) -> Option<Self> {
        let storage = Self::from_pages(bytes, alignment, Mapping::huge)?;
        if let Source::Heap(_) = storage.source {
            // SAFETY: the bytes are ours.
            unsafe { std::ptr::write_bytes(storage.address as *mut u8, 0, bytes) };
        }
        Some(storage)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn range(&self) -> Range<usize> {
        self.address..self.address + self.bytes
    }

    /// Moves the storage to the first NUMA node that uses it.
    pub(crate) fn place(&self, node: u32) {
        if !self.placed.load(Relaxed) {
            self.migrate(node);
        }
    }

    /// Best effort: small storage shares its pages and stays, and a sandbox may refuse.
    pub(crate) fn migrate(&self, node: u32) {
        const MOVE_PAGES: libc::c_uint = 1 << 1;
        self.placed.store(true, Relaxed);
        let Source::Mapped(mapping) = &self.source else { return };
        let mut nodes = vec![0u64; node as usize / 64 + 2];
        nodes[node as usize / 64] = 1 << (node % 64);
        let (address, bytes, bits) = (mapping.address(), mapping.bytes(), nodes.len() * 64);
        // SAFETY: the range is ours, the mask has `bits` bits, and moving pages keeps their contents.
        unsafe {
            libc::syscall(libc::SYS_mbind, address, bytes, libc::MPOL_PREFERRED, nodes.as_ptr(), bits, MOVE_PAGES)
        };
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        match std::mem::replace(&mut self.source, Source::Released) {
            // SAFETY: allocated with this layout.
            Source::Heap(layout) => unsafe { alloc::dealloc(self.address as *mut u8, layout) },
            // Pages that were placed would keep their node.
            Source::Mapped(mapping) if !self.placed.load(Relaxed) => recycle::give(mapping),
            Source::Mapped(_) | Source::Released => {}
        }
    }
}

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_buffers_are_staggered_and_aligned() {
        let buffers: Vec<_> = (0..4).map(|_| Storage::new(8 << 20, 1).unwrap()).collect();
        let offsets: std::collections::HashSet<_> =
            buffers.iter().map(|buffer| buffer.address() % PAGE_BYTES).collect();
        assert!(offsets.len() > 2 && offsets.iter().all(|offset| offset % ALIGNMENT == 0));
        assert_eq!(Storage::new(8 << 20, 1 << 16).unwrap().address() % (1 << 16), 0);
        assert!(Storage::new(usize::MAX - 5, 1).is_none());
    }

    #[test]
    fn placing_sets_the_preferred_node() {
        const POLICY_OF_ADDRESS: libc::c_ulong = 2;
        let storage = Storage::new(4 << 20, 1).unwrap();
        storage.place(0);
        let (mut policy, mut nodes) = (0, [0u64; 16]);
        // SAFETY: both outputs are writable, and the mask has 1024 bits.
        let status = unsafe {
            let (address, nodes) = (storage.address(), nodes.as_mut_ptr());
            libc::syscall(libc::SYS_get_mempolicy, &mut policy, nodes, 1024usize, address, POLICY_OF_ADDRESS)
        };
        // Containers and kernels without NUMA refuse both calls.
        assert!(status != 0 || (policy, nodes[0]) == (libc::MPOL_PREFERRED, 1));
    }
}
