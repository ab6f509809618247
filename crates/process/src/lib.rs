//! How the library lives in another program's process without disturbing it.

mod affinity;
mod float_mode;
pub mod fork;
mod locks;
pub mod log;
pub mod thread;

pub use affinity::{CpuMask, current_cpu};
pub use float_mode::FloatMode;
pub use locks::{lock, sleep};
