//! A small, safe harness for tests that use Weft as any program does: through the system's ICD loader.
//!
//! The first use brings the workspace's library and compiler up to date, and points the loader at them.
//!
//! ```text
//! let mut values = vec![1, 2, 3];
//! run("kernel void k(global int *v, int n) { v[get_global_id(0)] *= n; }", "", 3, &mut [&mut values, &mut 2]);
//! ```
//!
//! Methods panic on an OpenCL error unless they are named `try_...`. [`cl!`] makes any call that they do not cover.

mod install;
mod kernel;
mod loader;
mod objects;

pub use bytemuck::Pod;
pub use install::{built, in_child, in_child_with, scratch_directory};
pub use kernel::{Arg, BuildFailure, Kernel, Local, Program, Range, run};
pub use loader::{check, entry_point, extension, info, info_list, info_text};
pub use objects::{Buffer, Context, Device, Event, Memory, Queue, platform};
pub use opencl_sys as sys;
