//! The `weftcl` command.

mod cache;
mod compile;
mod devices;
mod doctor;
mod explain;
mod files;
mod install;
mod profile;
mod run;

use clap::Parser;
use std::{io, process::ExitCode};

/// Weft, an OpenCL runtime for CPUs
#[derive(Parser)]
#[command(name = "weftcl", version)]
enum Command {
    /// Run a program with Weft as its only OpenCL platform
    Run(run::Arguments),
    /// Show how many cores each OpenCL device has, and how much runs at once
    Devices(devices::Arguments),
    /// Show, line by line, how the kernels of a file are vectorised
    Explain(explain::Arguments),
    /// Write a program binary for clCreateProgramWithBinary
    Compile(compile::Arguments),
    /// Show or clear the cache of compiled programs
    Cache(cache::Arguments),
    /// Say why a program does not see Weft or cannot build
    Doctor(doctor::Arguments),
    /// Register Weft, so that every OpenCL program sees it
    Install(install::Arguments),
    /// Remove what `install` added
    Uninstall(install::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::main(arguments),
        Command::Devices(arguments) => devices::main(arguments),
        Command::Explain(arguments) => explain::main(arguments),
        Command::Compile(arguments) => compile::main(arguments),
        Command::Cache(arguments) => cache::main(arguments),
        Command::Doctor(arguments) => doctor::main(arguments),
        Command::Install(arguments) => install::install(arguments),
        Command::Uninstall(arguments) => install::uninstall(arguments),
    };
    outcome.unwrap_or_else(|error| {
        if let Some(log) = error.downcast_ref::<weft_program::Error>() {
            eprint!("{log}");
        } else if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("weftcl: {error:#}");
        }
        ExitCode::FAILURE
    })
}
