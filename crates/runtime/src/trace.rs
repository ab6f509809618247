//! The record that `weftcl run --profile` reads: one line in the file `WEFT_PROFILE` for each finished thing.
//!
//! The fields, between tabs, are the kind, process, track, start, end, bytes and name. Each line is one appending
//! write, so threads and processes can share the file and a crash loses nothing.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;

use weft_process::log;

use crate::clock;

#[derive(Clone, Copy)]
pub enum Track {
    Queue(u32),
    Worker(u32),
    CallingThread,
}

fn file() -> Option<&'static File> {
    static FILE: OnceLock<Option<File>> = OnceLock::new();
    let open = || {
        let path = std::env::var_os("WEFT_PROFILE").filter(|path| !path.is_empty())?;
        let explain = |error: &_| log::write(format_args!("WEFT_PROFILE cannot be written: {error}"));
        File::options().append(true).create(true).open(path).inspect_err(explain).ok()
    };
    FILE.get_or_init(open).as_ref()
}

pub(crate) fn is_on() -> bool {
    file().is_some()
}

/// Something under way while a profile is being taken.
#[derive(Clone, Copy)]
pub struct Span {
    file: &'static File,
    start: u64,
}

impl Span {
    /// `None` unless a profile is being taken.
    pub fn begin() -> Option<Self> {
        file().map(|file| Self { file, start: clock::now() })
    }

    pub(crate) fn elapsed_ns(&self) -> u64 {
        clock::now() - self.start
    }

    pub fn end(mut self, kind: &str, track: Track, bytes: usize, name: impl Display) {
        let (start, end, process) = (self.start, clock::now(), std::process::id());
        let track = match track {
            Track::Queue(number) => format!("queue {number}"),
            Track::Worker(unit) => format!("worker {unit}"),
            // SAFETY: no preconditions.
            Track::CallingThread => format!("thread {}", unsafe { libc::gettid() }),
        };
        let name = name.to_string().replace(char::is_control, " ");
        let line = format!("{kind}\t{process}\t{track}\t{start}\t{end}\t{bytes}\t{name}\n");
        // A full disk must not fail the host's command.
        let _ = self.file.write_all(line.as_bytes());
    }
}
