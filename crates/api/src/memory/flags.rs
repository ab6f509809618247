//! The flags of a memory object.

use opencl_sys::*;

use crate::ffi::{Result, ensure};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
const WRITING: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY;

/// A valid combination.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

impl Flags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        let unknown = bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_IMMUTABLE_EXT);
        ensure!(unknown == 0, CL_INVALID_VALUE, "the memory flags {unknown:#x} are not supported");
        let conflicts = (bits & KERNEL_ACCESS).count_ones() > 1
            || (bits & HOST_ACCESS).count_ones() > 1
            || (bits & CL_MEM_IMMUTABLE_EXT != 0 && bits & WRITING != 0)
            || (bits & CL_MEM_USE_HOST_PTR != 0 && bits & HOST_POINTER != CL_MEM_USE_HOST_PTR);
        ensure!(!conflicts, CL_INVALID_VALUE, "the memory flags {bits:#x} exclude each other");
        Ok(Self(bits))
    }

    /// The flags of an object made from one that has `self`: no wider, and inherited where `bits` is silent.
    pub fn derive(self, bits: cl_mem_flags) -> Result<Self> {
        let asked = Self::new(bits)?;
        ensure!(!asked.has(HOST_POINTER), CL_INVALID_VALUE, "host pointer flags are inherited and cannot be given");
        let pick = |group| if asked.has(group) { bits & group } else { self.0 & group };
        let derived = Self(pick(KERNEL_ACCESS) | pick(HOST_ACCESS) | pick(HOST_POINTER) | pick(CL_MEM_IMMUTABLE_EXT));
        let writes = self.is_immutable() && asked.has(WRITING);
        ensure!(!writes, CL_INVALID_VALUE, "flags {bits:#x} allow writing to an immutable object");
        let widens = |allows: fn(Self) -> bool| allows(derived) && !allows(self);
        let accesses = [Self::kernel_reads, Self::kernel_writes, Self::host_reads, Self::host_writes];
        let parent = self.0;
        ensure!(!accesses.into_iter().any(widens), CL_INVALID_VALUE, "flags {bits:#x} allow more than {parent:#x}");
        Ok(derived)
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn has(self, any: cl_mem_flags) -> bool {
        self.0 & any != 0
    }

    pub fn is_immutable(self) -> bool {
        self.has(CL_MEM_IMMUTABLE_EXT)
    }

    pub fn check_mutable(self) -> Result<()> {
        ensure!(!self.is_immutable(), CL_INVALID_OPERATION, "the destination is immutable");
        Ok(())
    }

    pub fn kernel_reads(self) -> bool {
        !self.has(CL_MEM_WRITE_ONLY)
    }

    pub fn kernel_writes(self) -> bool {
        !self.has(CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT)
    }

    fn host_reads(self) -> bool {
        !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    fn host_writes(self) -> bool {
        !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_IMMUTABLE_EXT)
    }

    pub fn check_host_access(self, access: HostAccess) -> Result<()> {
        let (allowed, verb) = match access {
            HostAccess::Read => (self.host_reads(), "read"),
            HostAccess::Write => (self.host_writes(), "write"),
        };
        ensure!(allowed, CL_INVALID_OPERATION, "the memory object's flags do not let the host {verb} it");
        Ok(())
    }

    pub fn check_host_pointer(self, address: usize) -> Result<()> {
        let needed = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure!(needed || !self.is_immutable(), CL_INVALID_VALUE, "an immutable object needs contents from host_ptr");
        ensure!(!needed || address != 0, CL_INVALID_HOST_PTR, "host_ptr is null, but the flags use or copy it");
        ensure!(needed || address == 0, CL_INVALID_HOST_PTR, "host_ptr is given, but no flag uses or copies it");
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub enum HostAccess {
    Read,
    Write,
}
