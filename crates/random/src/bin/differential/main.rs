//! Runs random kernels on the Weft beside this program, and compares the results with the interpreter's.

mod reproducer;
mod setting;
mod worker;

use clap::Parser;
use setting::Setting;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, io};
use weft_random::{Case, shrink};
use worker::Worker;

/// Neighbouring seeds share their settings, and so their processes.
const SEEDS_PER_BATCH: u64 = 2;

#[derive(Parser)]
enum Command {
    /// Check the kernels of the seeds from FIRST to before END
    Seeds {
        first: u64,
        end: u64,
        /// The settings to try on each kernel: one at this CPU's own width, then others in rotation
        #[arg(long, default_value_t = 2)]
        settings: u64,
        /// Where to write a reproducer for each failure
        #[arg(long, default_value = "target/reproducers")]
        out: PathBuf,
        /// How long to spend making each reproducer smaller
        #[arg(long, default_value_t = 60)]
        shrink_seconds: u64,
    },
    /// Check reproducers again. A WEFT_ variable in the environment overrides the file's
    Rerun { files: Vec<PathBuf> },
    /// Check a reproducer in this process, under the environment's settings alone, for a debugger
    Debug { file: PathBuf },
    #[command(hide = true)]
    Worker,
}

fn main() -> io::Result<ExitCode> {
    let (mut runs, mut failures) = (0, 0);
    let mut count = |outcome: &Result<(), String>, name: &dyn std::fmt::Display| {
        runs += 1;
        if let Err(reason) = outcome {
            failures += 1;
            println!("{name}: {reason}");
        }
    };
    match Command::parse() {
        Command::Worker => return worker::serve().map(|()| ExitCode::SUCCESS),
        Command::Debug { file } => count(&worker::check_here(&reproducer::read(&file)?.1), &file.display()),
        Command::Rerun { files } => {
            for file in files {
                let (setting, launch) = reproducer::read(&file)?;
                count(&Worker::new(setting.under_environment()).check(&launch), &file.display());
            }
        }
        Command::Seeds { first, end, settings, out, shrink_seconds } => {
            for batch in first / SEEDS_PER_BATCH..end.div_ceil(SEEDS_PER_BATCH) {
                let mut workers: Vec<_> = Setting::for_batch(batch, settings).map(Worker::new).collect();
                for seed in (batch * SEEDS_PER_BATCH).max(first)..((batch + 1) * SEEDS_PER_BATCH).min(end) {
                    let case = Case::from_seed(seed);
                    let failure = workers.iter_mut().find_map(|one| Some((one.check(&case.launch).err()?, one)));
                    let Some((reason, worker)) = failure else {
                        count(&Ok(()), &seed);
                        continue;
                    };
                    let file = out.join(format!("seed-{seed}.cl"));
                    let reason = record(case, reason, worker, &file, Duration::from_secs(shrink_seconds))?;
                    count(&Err(reason), &format_args!("{} ({})", file.display(), worker.setting));
                }
            }
        }
    }
    println!("{} passed, {failures} failed", runs - failures);
    Ok(ExitCode::from(u8::from(failures > 0)))
}

/// Writes the smallest failing kernel that it finds in time, and says how that one fails.
fn record(case: Case, mut reason: String, worker: &mut Worker, file: &Path, time: Duration) -> io::Result<String> {
    let deadline = Instant::now() + time;
    let kind = |reason: &str| reason.split(' ').next().map(str::to_owned);
    let small = shrink(case, deadline, |smaller| {
        let alike = worker.check(&smaller.launch).err().filter(|other| kind(other) == kind(&reason));
        alike.map(|other| reason = other).is_some()
    });
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    reproducer::write(file, &worker.setting, &small.launch, &reason)?;
    Ok(reason)
}
