//! `weftcl doctor`: takes each step that a program takes, and says which fail.

use crate::install::{SYSTEM_VENDORS, registered};
use crate::{cache, files, run};
use anyhow::{Context, Result, anyhow, bail, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::{platform::get_platforms, program::Program};
use std::ffi::CStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs};
use weft_program::cache::Cache;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only build and launch a kernel on the Weft that the loader lists
    #[arg(long, hide = true)]
    probe: bool,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let mut out = io::stdout();
    if arguments.probe {
        write!(out, "{}", probe()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    // Each step, and whether programs can do without it.
    type Step = fn() -> Result<String>;
    let steps: [(&str, bool, Step); _] = [
        ("library", false, || Ok(files::library()?.display().to_string())),
        ("loader", false, || shared_library(c"libOpenCL.so.1", "install one, such as Debian's ocl-icd-libopencl1")),
        ("weftcl run", false, || probe_in(run::on_weft(env::current_exe()?)?)),
        ("other programs", false, || probe_in(Command::new(env::current_exe()?)).map_err(why_unseen)),
        ("cache", true, writable_cache),
        ("topology", true, || shared_library(c"libhwloc.so.15", "partitions by cache or NUMA node need it")),
    ];
    let mut healthy = true;
    for (name, optional, step) in steps {
        let (verdict, words) = match step() {
            Ok(words) => ("ok", words),
            Err(error) => (if optional { "warning" } else { "FAILED" }, format!("{error:#}")),
        };
        healthy &= verdict != "FAILED";
        writeln!(out, "{verdict:<9}{name:<16}{}", words.trim_end().replace('\n', &format!("\n{:25}", "")))?;
    }
    Ok(ExitCode::from(u8::from(!healthy)))
}

fn shared_library(name: &CStr, advice: &str) -> Result<String> {
    // SAFETY: the name is a C string, and the library stays loaded.
    let found = !unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) }.is_null();
    ensure!(found, "{} is not found; {advice}", name.to_string_lossy());
    Ok(name.to_string_lossy().into_owned())
}

fn probe_in(mut command: Command) -> Result<String> {
    // With no cache, the compiler must really run.
    let output = command.args(["doctor", "--probe"]).envs([("WEFT_CACHE_MIB", "0"), ("WEFT_LOG", "1")]).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Some(_) => bail!("{}", errors.replace("weftcl: ", "").trim_end()),
        None => bail!("a driver crashed ({})\n{errors}", output.status),
    }
}

fn probe() -> Result<String> {
    let platforms = get_platforms().unwrap_or_default();
    let platform = platforms.iter().find(|platform| platform.name().is_ok_and(|name| name == "Weft"));
    let devices = platform.context("the loader does not list Weft")?.get_devices(CL_DEVICE_TYPE_CPU)?;
    let device = Device::new(*devices.first().context("Weft has no device")?);
    let context = opencl3::context::Context::from_device(&device)?;
    let program = Program::create_and_build_from_source(&context, "kernel void k(void) {}", "");
    let kernel = Kernel::create(&program.map_err(|_| anyhow!("a kernel cannot be built"))?, "k")?;
    let queue = CommandQueue::create_default(&context, 0)?;
    // SAFETY: the kernel has no arguments.
    let launch = unsafe { ExecuteKernel::new(&kernel).set_global_work_size(1).enqueue_nd_range(&queue) };
    launch.and_then(|event| event.wait()).context("a kernel cannot be launched")?;
    Ok(format!("Weft {} builds and launches a kernel", device.driver_version()?))
}

/// Adds what the loader was told.
fn why_unseen(error: anyhow::Error) -> anyhow::Error {
    let chosen = env::var_os("OCL_ICD_VENDORS").filter(|value| !value.is_empty()).map(PathBuf::from);
    let mut lines = vec![format!("{error:#}")];
    lines.extend(chosen.as_ref().map(|path| format!("OCL_ICD_VENDORS hides every driver outside {}", path.display())));
    let vendors = chosen.unwrap_or(SYSTEM_VENDORS.into());
    let files = fs::read_dir(&vendors).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = files.filter(|file| file.extension().is_some_and(|ending| ending == "icd"));
    let libraries = files.filter_map(|file| Some((registered(&file)?, file)));
    let ours: Vec<_> = libraries.filter(|(library, _)| library.ends_with(files::LIBRARY)).collect();
    if ours.is_empty() {
        lines.push(format!("nothing in {} names Weft; run `weftcl install`, or use `weftcl run`", vendors.display()));
    }
    for (library, file) in ours {
        let state = if library.exists() { "" } else { ", which does not exist; run `weftcl install`" };
        lines.push(format!("{} names {}{state}", file.display(), library.display()));
    }
    anyhow!(lines.join("\n"))
}

fn writable_cache() -> Result<String> {
    let cache = Cache::of_user().context(cache::OFF)?;
    let writable = cache.make_directory().and_then(|()| tempfile::tempfile_in(cache.directory));
    writable.with_context(|| {
        format!("every build will start from nothing, since {} is unusable", cache.directory.display())
    })?;
    cache::describe(cache)
}
