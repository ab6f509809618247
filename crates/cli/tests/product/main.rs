//! The command, the compiler behind it and the packages. One test program, so that it links once.

mod binaries;
mod builds;
mod cache;
mod check;
mod debugging;
mod installs;
mod spirv;
mod support;
mod tools;
