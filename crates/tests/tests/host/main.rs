//! The host API and the runtime. One test program, so that it links once.

mod events;
