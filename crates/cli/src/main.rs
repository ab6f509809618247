//! The `weftcl` command.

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
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::main(arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("weftcl: {error:#}");
        ExitCode::FAILURE
    })
}
