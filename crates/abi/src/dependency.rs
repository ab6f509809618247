//! What a build saw of the file system, so that a cached build can be checked against it.

use crate::protocol::{Digest, MAX_SOURCE_BYTES};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    /// Absolute, or relative to the application's working directory.
    pub path: OsString,
    pub found: Found,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Found {
    /// Or something unreadable, endless or too large.
    Nothing,
    Directory,
    File(Digest),
}

impl Dependency {
    pub fn still_holds(&self) -> bool {
        look_at(Path::new(&self.path)).0 == self.found
    }
}

/// What is at `path`, with its contents if it is a file.
pub fn look_at(path: &Path) -> (Found, Vec<u8>) {
    let mut contents = Vec::new();
    let mut read = || File::open(path)?.take(MAX_SOURCE_BYTES as u64).read_to_end(&mut contents);
    match fs::metadata(path) {
        Ok(entry) if entry.is_dir() => (Found::Directory, Vec::new()),
        Ok(entry) if entry.is_file() && entry.len() <= MAX_SOURCE_BYTES as u64 && read().is_ok() => {
            (Found::File(blake3::hash(&contents).into()), contents)
        }
        _ => (Found::Nothing, Vec::new()),
    }
}
