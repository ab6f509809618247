//! Where the rest of Weft is.
//!
//! Cargo installs only executables, so the command carries a copy of the library and places it when none is beside it.

use anyhow::{Context, Result};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, slice};

pub const LIBRARY: &str = "libweftcl.so";
pub const COMPILER: &str = "weftcl-compiler";

// `include_bytes!` would fail under `cargo check`, which builds no library.
std::arch::global_asm!(
    ".pushsection .rodata.carried_library, \"a\"",
    ".globl carried_library_start, carried_library_end",
    "carried_library_start:",
    concat!(".incbin \"", env!("WEFT_LIBRARY"), "\""),
    "carried_library_end:",
    ".popsection",
    options(raw)
);

pub fn carried_library() -> &'static [u8] {
    unsafe extern "C" {
        static carried_library_start: u8;
        static carried_library_end: u8;
    }
    let (start, end) = (&raw const carried_library_start, &raw const carried_library_end);
    // SAFETY: the two labels enclose the constant bytes above.
    unsafe { slice::from_raw_parts(start, end.addr() - start.addr()) }
}

pub fn library() -> Result<PathBuf> {
    let own = env::current_exe()?;
    if own.with_file_name(LIBRARY).is_file() {
        return Ok(own.with_file_name(LIBRARY));
    }
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let data = absolute("XDG_DATA_HOME").or_else(|| Some(absolute("HOME")?.join(".local/share")));
    // Each installation has one directory, so that an upgrade leaves nothing behind.
    let mut hasher = DefaultHasher::new();
    own.hash(&mut hasher);
    let directory = data.context("neither HOME nor XDG_DATA_HOME says where to put the library")?;
    let directory = directory.join(format!("weftcl/{:016x}", hasher.finish()));
    let library = directory.join(LIBRARY);
    if !fs::read(&library).is_ok_and(|placed| placed == carried_library()) {
        replace(&library, carried_library(), 0o644)?;
    }
    match symlink(own.with_file_name(COMPILER), directory.join(COMPILER)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error).context("cannot link to the compiler"),
        _ => Ok(library),
    }
}

/// Writes a file and its directories. A running program keeps the old file, and none sees half of the new one.
pub fn replace(path: &Path, mut contents: impl Read, mode: u32) -> Result<()> {
    let mut write = || -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let directory = path.parent().unwrap_or(&path);
        fs::create_dir_all(directory)?;
        let mut draft = tempfile::NamedTempFile::new_in(directory)?;
        io::copy(&mut contents, draft.as_file_mut())?;
        draft.as_file().set_permissions(fs::Permissions::from_mode(mode))?;
        Ok(draft.persist(&path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
