//! The allocations of a context that kernels reach by address.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use weft_process::lock;
use weft_runtime::memory::{Resource, Resources, Storage};
use weft_runtime::{Binding, Reach};

use crate::context::Context;
use crate::device::Device;
use crate::ffi::{Object, Result, ensure, error};
use crate::limits;

pub struct Allocation {
    storage: Storage,
    pub origin: Origin,
}

/// The call that made an allocation.
pub enum Origin {
    Svm,
    Unified {
        kind: cl_unified_shared_memory_type_intel,
        device: Option<Arc<Object<Device>>>,
        flags: u64,
    },
    /// A buffer whose address the host may ask for.
    Buffer,
}

/// An allocation that is freed together with the buffer that holds this.
pub struct Lease {
    pub allocation: Arc<Allocation>,
    context: Arc<Object<Context>>,
}

impl Lease {
    pub fn new(context: &Object<Context>, size: usize) -> Result<Self> {
        let allocation = context.allocations.allocate(size, 0, Origin::Buffer);
        let allocation = allocation.map_err(|error| error.with_code(CL_MEM_OBJECT_ALLOCATION_FAILURE))?;
        Ok(Self { allocation, context: context.share() })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.context.allocations.by_address).remove(&self.allocation.range().start);
    }
}

impl Resource for Allocation {
    fn storage(&self) -> Option<&Storage> {
        Some(&self.storage)
    }
}

impl Allocation {
    pub fn range(&self) -> Range<usize> {
        self.storage.range()
    }

    pub fn contains(&self, address: usize, size: usize) -> bool {
        let range = self.storage.range();
        range.contains(&address) && size <= range.end - address
    }
}

/// Whatever the host has not freed goes with the context.
#[derive(Default)]
pub struct Allocations {
    by_address: Mutex<BTreeMap<usize, Arc<Allocation>>>,
    /// Some kernel may reach any allocation without naming it.
    has_indirect_access: AtomicBool,
}

impl Allocations {
    pub fn allocate(&self, size: usize, alignment: cl_uint, origin: Origin) -> Result<Arc<Allocation>> {
        limits::check_allocation(size, CL_INVALID_BUFFER_SIZE)?;
        ensure!(alignment.count_ones() <= 1, CL_INVALID_VALUE, "alignment {alignment} is not a power of two");
        let storage = Storage::new(size, alignment as usize);
        let storage = storage.ok_or_else(|| error!(CL_OUT_OF_RESOURCES, "the system has no {size} bytes to give"))?;
        let allocation = Arc::new(Allocation { storage, origin });
        lock(&self.by_address).insert(allocation.range().start, allocation.clone());
        Ok(allocation)
    }

    pub fn allow_indirect_access(&self) {
        self.has_indirect_access.store(true, Relaxed);
    }

    /// Whether a command that has not ended could use the allocation that starts at `address`.
    pub fn may_be_in_use(&self, address: usize) -> bool {
        let is_used = |allocation| Arc::strong_count(allocation) > 1 || self.has_indirect_access.load(Relaxed);
        lock(&self.by_address).get(&address).is_some_and(is_used)
    }

    /// The memory goes once the commands that were given it have ended.
    pub fn free(&self, address: usize) -> Result<()> {
        let freed = lock(&self.by_address).remove(&address);
        ensure!(freed.is_some() || address == 0, CL_INVALID_VALUE, "{address:#x} is not an allocation of this context");
        Ok(())
    }

    pub fn containing(&self, address: usize) -> Option<Arc<Allocation>> {
        let allocations = lock(&self.by_address);
        let (_, allocation) = allocations.range(..=address).next_back()?;
        allocation.contains(address, 0).then(|| allocation.clone())
    }

    /// What a command on `size` bytes at `address` must keep alive. Any address outside an allocation is the host's.
    pub fn resources(&self, address: usize, size: usize, label: &str) -> Result<Resources> {
        ensure!(address != 0, CL_INVALID_VALUE, "{label} is null");
        let allocation = self.containing(address);
        let fits = allocation.as_ref().is_none_or(|allocation| allocation.contains(address, size));
        let fits = fits && address.checked_add(size).is_some();
        ensure!(fits, CL_INVALID_VALUE, "{size} bytes at {label} run past the end of their allocation");
        Ok(allocation.into_iter().map(|allocation| allocation as Arc<dyn Resource>).collect())
    }

    /// How a kernel argument that points to `address` is bound.
    pub fn binding(&self, address: usize) -> Option<Binding> {
        (address != 0).then(|| match self.containing(address) {
            Some(allocation) => {
                let owner = Arc::downgrade(&allocation);
                Binding { bytes: allocation.storage.range(), reach: Reach::Anyone, owner: Some(owner) }
            }
            None => Binding::SYSTEM,
        })
    }
}
