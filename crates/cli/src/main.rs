//! The `weftcl` command.

mod devices;
mod files;
mod run;

use clap::Parser;
use std::process::ExitCode;

/// Weft, an OpenCL runtime for CPUs
#[derive(Parser)]
#[command(name = "weftcl", version)]
enum Command {
    /// Run a program with Weft as its only OpenCL platform
    Run(run::Arguments),
    /// Show how many cores each OpenCL device has, and how much runs at once
    Devices(devices::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::main(arguments),
        Command::Devices(arguments) => devices::main(arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("weftcl: {error:#}");
        ExitCode::FAILURE
    })
}
