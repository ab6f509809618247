//! `weftcl run`.

use crate::{files, profile};
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{fs, io};

#[derive(clap::Args)]
pub struct Arguments {
    /// Report out-of-bounds accesses, races on local memory and partial barriers, and fail if there are any
    #[arg(long)]
    check: bool,
    /// Print the time of each kernel, build and transfer, and write a timeline for Perfetto
    #[arg(long, value_name = "FILE", num_args = ..=1, require_equals = true, default_missing_value = "weft-profile.json")]
    profile: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn main(Arguments { check, profile, command: words }: Arguments) -> Result<ExitCode> {
    let mut command = on_weft(&words[0])?;
    command.args(&words[1..]);
    let cannot_run = |error: io::Error| {
        eprintln!("weftcl: cannot run {}: {error}", words[0].display());
        Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }))
    };
    if !check && profile.is_none() {
        return cannot_run(command.exec());
    }
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    let touch =
        |path: &Path| fs::File::options().append(true).create(true).open(path).with_context(|| cannot_write(path));
    // A bad path is refused before the run, and an earlier timeline stays until there is a new one.
    profile.as_deref().map(touch).transpose()?;
    let directory = tempfile::tempdir().context("cannot make a temporary directory")?;
    let [faults, spans] = ["faults", "spans"].map(|name| directory.path().join(name));
    command.envs(check.then_some(("WEFT_CHECK", &faults))).envs(profile.as_ref().map(|_| ("WEFT_PROFILE", &spans)));
    let status = match supervise(&mut command) {
        Ok(status) => status,
        Err(error) => return cannot_run(error),
    };
    // The library makes each file when it first has something to say.
    let [faults, spans] =
        [faults, spans].map(|file| String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned());
    if let Some(path) = profile {
        let spans = profile::parse(&spans);
        eprint!("{}", profile::table(&spans));
        fs::write(&path, profile::timeline(&spans).to_string()).with_context(|| cannot_write(&path))?;
        eprintln!("weftcl: open {} in Perfetto for the timeline", path.display());
    }
    if check {
        eprintln!("{faults}weftcl: faults found: {}", faults.lines().count());
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8;
    Ok(ExitCode::from(code.max((!faults.is_empty()).into())))
}

/// Waits for the command, outliving the signals that end it so that there is still a report.
fn supervise(command: &mut Command) -> io::Result<ExitStatus> {
    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn pass_on(signal: libc::c_int) {
        // SAFETY: `kill` may be called in a handler.
        unsafe { libc::kill(CHILD.load(Ordering::Relaxed), signal) };
    }
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, Ordering::Relaxed);
    // SAFETY: the handler has the right type. The terminal sends an interrupt to the child by itself.
    let before = unsafe {
        [(libc::SIGINT, libc::SIG_IGN), (libc::SIGTERM, pass_on as *const () as usize)]
            .map(|(signal, action)| (signal, libc::signal(signal, action)))
    };
    let status = child.wait();
    // SAFETY: these were the actions before.
    before.into_iter().for_each(|(signal, action)| _ = unsafe { libc::signal(signal, action) });
    status
}

/// A command whose only OpenCL platform is Weft.
pub fn on_weft(program: impl AsRef<OsStr>) -> Result<Command> {
    let library = files::library()?;
    let mut command = Command::new(program);
    // The ocl-icd loader takes a library in the first variable. Khronos's finds no directory there, and reads the second.
    command.env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    Ok(command)
}
