//! Weft's OpenCL entry points. Each validates its arguments, then makes one call into the runtime.

mod command_buffer;
mod context;
mod device;
mod dispatch;
mod event;
mod ffi;
mod image;
mod kernel;
mod limits;
mod memory;
mod platform;
mod program;
mod queue;
mod semaphore;
mod unsupported;
