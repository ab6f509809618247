//! Where the rest of Weft is.

use anyhow::{Context, Result};
use std::{env, path::PathBuf};

pub const LIBRARY: &str = "libweftcl.so";

pub fn library() -> Result<PathBuf> {
    let library = env::current_exe()?.with_file_name(LIBRARY);
    library.canonicalize().with_context(|| format!("cannot find {}", library.display()))
}
