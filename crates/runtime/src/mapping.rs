//! Anonymous memory straight from the kernel.

use std::ptr;

pub const PAGE_BYTES: usize = 4096;
pub const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Zeroed pages, unmapped on drop.
pub struct Mapping {
    address: usize,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Option<Self> {
        let bytes = bytes.checked_next_multiple_of(PAGE_BYTES)?;
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the kernel chooses an unused address.
        let address = unsafe { libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0) };
        (address != libc::MAP_FAILED).then(|| Self { address: address as usize, bytes })
    }

    /// Starts at a huge-page boundary, and asks for huge pages wherever a whole one fits.
    pub fn huge(bytes: usize) -> Option<Self> {
        let bytes = bytes.checked_next_multiple_of(PAGE_BYTES)?;
        let padded = std::mem::ManuallyDrop::new(Self::new(bytes.checked_add(HUGE_PAGE_BYTES)?)?);
        let address = padded.address.next_multiple_of(HUGE_PAGE_BYTES);
        drop(Self { address: padded.address, bytes: address - padded.address });
        drop(Self { address: address + bytes, bytes: padded.end() - address - bytes });
        // SAFETY: the range is ours, and the advice does not change its contents.
        unsafe { libc::madvise(address as *mut _, bytes, libc::MADV_HUGEPAGE) };
        Some(Self { address, bytes })
    }

    /// A stack whose lowest page faults.
    pub fn stack(bytes: usize) -> Option<Self> {
        let stack = Self::new(bytes + PAGE_BYTES)?;
        // SAFETY: the range is ours and unused.
        unsafe {
            libc::madvise(stack.address as *mut _, stack.bytes, libc::MADV_NOHUGEPAGE);
            libc::mprotect(stack.address as *mut _, PAGE_BYTES, libc::PROT_NONE);
        }
        Some(stack)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn end(&self) -> usize {
        self.address + self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if self.bytes != 0 {
            // SAFETY: the range is ours, and its users hold `self`.
            unsafe { libc::munmap(self.address as *mut _, self.bytes) };
        }
    }
}
