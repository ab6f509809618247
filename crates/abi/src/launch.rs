//! The launch block, and the entry point of generated code that reads it.

use std::ffi::c_void;

/// The start of a launch block. Each argument follows at its [`crate::kernel::Argument::offset`].
///
/// The block is aligned to 8 bytes and never changes during a launch. Unused dimensions have size 1 and offset 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct LaunchHeader {
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    /// The enqueued local size. The last group of a non-uniform range is smaller.
    pub local_size: [u64; 3],
    pub group_count: [u64; 3],
    pub work_dim: u32,
    /// The bytes that all `local` pointer arguments take together.
    pub local_argument_bytes: u32,
    /// The address of the program-scope variables.
    pub globals: u64,
    /// The address of a [`HostCall`].
    pub host_call: u64,
    /// The first argument of `host_call`.
    pub host_context: u64,
}

/// How a work-item asks the runtime for a [`Service`]. `data` points to the service's own record.
pub type HostCall = unsafe extern "C" fn(context: *mut c_void, service: u32, data: *mut u8) -> i64;

/// The `service` of a [`HostCall`].
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Printf,
    Enqueue,
    DefaultQueue,
    KernelLimits,
    CreateEvent,
    RetainEvent,
    ReleaseEvent,
    CheckEvent,
    EndEvent,
    ProfileEvent,
    /// Takes a [`crate::check::Report`].
    Report,
}

impl Service {
    pub fn from_number(number: u32) -> Option<Self> {
        use Service::*;
        let on_events = [CreateEvent, RetainEvent, ReleaseEvent, CheckEvent, EndEvent, ProfileEvent];
        [Printf, Enqueue, DefaultQueue, KernelLimits, Report]
            .into_iter()
            .chain(on_events)
            .find(|&known| known as u32 == number)
    }
}

/// A non-empty box of [`crate::variant::Unit`]s, counted from zero whatever the global offset.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkBox {
    pub begin: [u64; 3],
    pub end: [u64; 3],
}

/// Runs one box of a launch to its end, x fastest.
///
/// `arena` belongs to the calling thread and is aligned to [`ARENA_ALIGNMENT`]. It holds the variant's
/// `scratch_bytes`, then the `local` arguments, then [`ARENA_SLACK`] bytes. The caller provides the default
/// floating-point mode and [`KERNEL_STACK_BYTES`] of stack.
pub type Entry = unsafe extern "C" fn(launch: *const u8, work: *const WorkBox, arena: *mut u8);

/// The symbol of the [`Entry`] in a variant's shared object.
pub const ENTRY_SYMBOL: &str = "weft_entry";

/// The alignment of the arena, and of each `local` argument in it.
pub const ARENA_ALIGNMENT: usize = 128;
/// Lets generated code touch whole vectors at the end of the arena.
pub const ARENA_SLACK: usize = 1024;
/// Room for the register spills of a huge kernel. Private arrays are in the arena.
pub const KERNEL_STACK_BYTES: usize = 16 << 20;
pub const MAX_WORK_GROUP_SIZE: u32 = 8192;
