//! The host API and the runtime. One test program, so that it links once.

mod events;
mod examples;
mod partitions;
mod sharing;
mod support;
