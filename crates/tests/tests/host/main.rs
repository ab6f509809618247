//! The host API and the runtime. One test program, so that it links once.

mod events;
mod examples;
mod extensions;
mod footprint;
mod model;
mod partitions;
mod process;
mod profile;
mod queries;
mod refusals;
mod sharing;
mod support;
