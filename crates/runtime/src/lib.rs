//! Weft's runtime: devices, memory, queues, events and the workers that run commands.
//!
//! It knows no C handle and validates nothing that the API layer can. `docs/runtime.md` describes the design.

mod action;
mod callbacks;
mod carve;
pub mod clock;
mod code;
mod device;
mod event;
mod family;
mod fault;
mod kernel;
mod launch;
pub mod machine;
mod mapping;
pub mod memory;
mod pace;
mod pool;
mod printf;
mod queue;
mod range;
mod recycle;
mod services;
mod strand;
mod sync;
mod topology;
pub mod trace;
pub mod transfer;
mod workspace;

pub use action::Action;
pub use code::KernelCode;
pub use device::Device;
pub use event::{Event, Profile, Status};
pub use family::MAX_DEVICE_EVENTS;
pub use kernel::{Binding, Kernel, LOCAL_MEMORY_BYTES, LaunchError, Reach};
pub use printf::PRINTF_BUFFER_BYTES;
pub use queue::{Fence, Queue, Submission};
pub use range::{NdRange, RangeError};
pub use strand::WaitList;
pub use topology::{Domain, Partition, PartitionError};
