//! What a kernel passes to the runtime for device-side enqueue. `enqueue.cl` in the built-in library fills these in.

/// The `kernel_index` of a marker.
pub const MARKER: u64 = u64::MAX;

/// The record of [`crate::launch::Service::Enqueue`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Command {
    /// Zero for no queue.
    pub queue: u64,
    /// Among the program's block kernels.
    pub kernel_index: u64,
    /// The address of the block's literal, which starts with its own size and alignment in 32 bits each.
    pub literal: u64,
    pub dimensions: u64,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    /// Zeros if the runtime is to choose.
    pub local_size: [u64; 3],
    /// The address of `wait_count` events.
    pub waits: u64,
    pub wait_count: u64,
    /// The address of the sizes of `local_count` local arguments.
    pub local_sizes: u64,
    pub local_count: u64,
    pub wants_event: u64,
    /// The runtime writes the new event here.
    pub event: u64,
}

/// The record of the other services that concern queues, events and block kernels.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// An event, or the index of a block kernel.
    pub subject: u64,
    /// A status, or the address for two times.
    pub detail: u64,
}
