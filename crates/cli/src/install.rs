//! `weftcl install` and `weftcl uninstall`.

use crate::files::{self, COMPILER, LIBRARY};
use anyhow::{Context, Result, bail};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const SYSTEM_PREFIX: &str = "/usr/local";

#[derive(clap::Args)]
pub struct Arguments {
    /// Use DIRECTORY/lib/weftcl and DIRECTORY/etc/OpenCL/vendors, as in a conda environment, and not the system's
    #[arg(long, value_name = "DIRECTORY")]
    prefix: Option<PathBuf>,
}

impl Arguments {
    /// The directory for the library and the compiler, and the file that names the library.
    fn places(&self) -> Result<(PathBuf, PathBuf)> {
        let prefix = self.prefix.as_deref().map(path::absolute).transpose()?;
        let vendors = prefix.as_ref().map_or(SYSTEM_VENDORS.into(), |prefix| prefix.join(&SYSTEM_VENDORS[1..]));
        Ok((prefix.unwrap_or(SYSTEM_PREFIX.into()).join("lib/weftcl"), vendors.join("weft.icd")))
    }
}

/// The library that an `.icd` file names.
pub fn registered(file: &Path) -> Option<PathBuf> {
    Some(OsStr::from_bytes(fs::read(file).ok()?.trim_ascii()).into())
}

pub fn install(arguments: Arguments) -> Result<ExitCode> {
    let (directory, registration) = arguments.places()?;
    let (library, compiler) = (directory.join(LIBRARY), weft_program::compiler_path());
    // Taking over a package's registration would leave the package without one after `uninstall`.
    if let Some(other) = registered(&registration).filter(|other| *other != library && other.exists()) {
        bail!("{} already registers {}; remove that Weft first", registration.display(), other.display());
    }
    let source = fs::File::open(compiler).with_context(|| format!("cannot read {}", compiler.display()))?;
    // Every user must be able to reach a system's driver.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    files::replace(&directory.join(COMPILER), source, 0o755).context("try as root, or with --prefix")?;
    files::replace(&library, files::carried_library(), 0o644)?;
    files::replace(&registration, &[library.as_os_str().as_bytes(), b"\n"].concat()[..], 0o644)?;
    eprintln!("Installed in {}, and registered in {}", directory.display(), registration.display());
    if let Some(vendors) = registration.parent().filter(|_| arguments.prefix.is_some()) {
        eprintln!("A loader from outside the prefix needs OCL_ICD_VENDORS={}", vendors.display());
    }
    Ok(ExitCode::SUCCESS)
}

pub fn uninstall(arguments: Arguments) -> Result<ExitCode> {
    let (directory, registration) = arguments.places()?;
    let library = directory.join(LIBRARY);
    // A package may have registered its own copy under the same name.
    let is_ours = registered(&registration).is_some_and(|named| named == library);
    let mut removed = 0;
    for file in is_ours.then_some(registration).into_iter().chain([library, directory.join(COMPILER)]) {
        match fs::remove_file(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            result => result.map(|()| removed += 1).with_context(|| format!("cannot remove {}", file.display()))?,
        }
    }
    // It stays if anything else is in it.
    _ = fs::remove_dir(&directory);
    eprintln!("{} {}", if removed > 0 { "Removed from" } else { "Nothing is installed in" }, directory.display());
    Ok(ExitCode::SUCCESS)
}
