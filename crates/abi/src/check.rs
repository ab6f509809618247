//! What a checked kernel tells the library. `support.cl` in the compiler fills this in.

/// The record of [`crate::launch::Service::Report`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// One of the constants below.
    pub kind: u64,
    /// The address of a C string: where in the source, a tab, and what the work-item did.
    pub site: u64,
    /// The address of a C string that names the memory. Zero for a barrier.
    pub object: u64,
    /// In bytes from the start of the memory; or the work-items at the barrier.
    pub offset: i64,
    /// The bytes of the memory; or the work-items of the group.
    pub size: u64,
    pub global_id: [u64; 3],
}

pub const OUT_OF_BOUNDS: u64 = 0;
pub const RACE: u64 = 1;
pub const PARTIAL_BARRIER: u64 = 2;

/// The offset and size that stand for memory of unknown extent. Every access is within them.
pub const UNBOUNDED: [u64; 2] = [1 << 61, 1 << 62];
