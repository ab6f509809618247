//! `weftcl cache`.

use anyhow::{Context, Result};
use std::io::{self, Write};
use std::process::ExitCode;
use weft_program::cache::Cache;

#[derive(clap::Args)]
pub struct Arguments {
    /// Remove every entry first
    #[arg(long)]
    clear: bool,
}

pub const OFF: &str = "the cache is off: WEFT_CACHE_MIB is 0, or neither HOME nor XDG_CACHE_HOME is set";

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let cache = Cache::of_user().context(OFF)?;
    if arguments.clear {
        cache.trim(0).with_context(|| format!("cannot clear {}", cache.directory.display()))?;
    }
    writeln!(io::stdout(), "{}", describe(cache)?)?;
    Ok(ExitCode::SUCCESS)
}

pub fn describe(cache: Cache) -> Result<String> {
    let directory = cache.directory.display();
    let (entries, bytes) = cache.usage().with_context(|| format!("cannot read {directory}"))?;
    Ok(format!("{directory}: {entries} entries, {:.1} of {} MiB", bytes as f64 / 1048576.0, cache.limit_bytes >> 20))
}
