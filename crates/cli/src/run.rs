//! `weftcl run`.

use crate::files;
use anyhow::Result;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{ffi::OsString, io};

#[derive(clap::Args)]
pub struct Arguments {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let library = files::library()?;
    let mut command = Command::new(&arguments.command[0]);
    // The ocl-icd loader takes a library in the first variable. Khronos's finds no directory there, and reads the second.
    command.args(&arguments.command[1..]).env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    let error = command.exec();
    eprintln!("weftcl: cannot run {}: {error}", arguments.command[0].display());
    Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }))
}
