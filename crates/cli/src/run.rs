//! `weftcl run`.

use crate::files;
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

#[derive(clap::Args)]
pub struct Arguments {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let error = on_weft(&arguments.command[0])?.args(&arguments.command[1..]).exec();
    eprintln!("weftcl: cannot run {}: {error}", arguments.command[0].display());
    Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }))
}

/// A command whose only OpenCL platform is Weft.
pub fn on_weft(program: impl AsRef<OsStr>) -> Result<Command> {
    let library = files::library()?;
    let mut command = Command::new(program);
    // The ocl-icd loader takes a library in the first variable. Khronos's finds no directory there, and reads the second.
    command.env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    Ok(command)
}
