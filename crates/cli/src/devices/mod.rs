//! `weftcl devices`: how many cores each OpenCL device has, and how much runs at once.

mod hardware;
mod measure;

use crate::run;
use anyhow::{Context, Result, ensure};
use hardware::Hardware;
use measure::Measured;
use opencl3::device::*;
use opencl3::platform::{Platform, get_platforms};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::process::{ExitCode, Stdio};
use std::{env, fmt};

const BY_NAMES_INTEL: isize = 0x4052;
const SCHEMES: [(isize, &str); 3] = [
    (CL_DEVICE_PARTITION_EQUALLY, "equally"),
    (CL_DEVICE_PARTITION_BY_COUNTS, "by counts"),
    (BY_NAMES_INTEL, "by names"),
];
/// In the order of the bits of `cl_device_affinity_domain`.
const DOMAINS: [&str; 5] = ["by NUMA node", "by L4 cache", "by L3 cache", "by L2 cache", "by L1 cache"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON, with null for what is unknown
    #[arg(long)]
    json: bool,
    /// Also find the concurrency by running kernels, for a few seconds on each device
    #[arg(long)]
    measure: bool,
    /// Leave Weft out unless the loader lists it
    #[arg(long)]
    registered: bool,
}

#[derive(Serialize, Deserialize)]
struct Report {
    platform: String,
    name: String,
    compute_units: u32,
    #[serde(flatten)]
    hardware: Hardware,
    partitions: Vec<String>,
    max_work_group_size: usize,
    measured: Option<Measured>,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let mut reports = Vec::new();
    // A loader with no driver reports an error.
    for platform in get_platforms().unwrap_or_default() {
        for device in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            reports.push(Report::of(&platform, &Device::new(device), arguments.measure)?);
        }
    }
    if !arguments.registered && !reports.iter().any(|report| report.platform == "Weft") {
        reports.splice(..0, weft_alone(arguments.measure)?);
    }
    let text = match arguments.json {
        true => serde_json::to_string_pretty(&reports)? + "\n",
        false => reports.iter().map(Report::to_string).collect::<Vec<_>>().join("\n"),
    };
    io::stdout().write_all(text.as_bytes())?;
    ensure!(!reports.is_empty(), "there is no OpenCL device; `weftcl doctor` may say why");
    Ok(ExitCode::SUCCESS)
}

/// A loader reads its list of drivers once, so another list takes another process.
fn weft_alone(measure: bool) -> Result<Vec<Report>> {
    let mut command = run::on_weft(env::current_exe()?)?;
    command.args(["devices", "--json", "--registered"]).args(measure.then_some("--measure")).stderr(Stdio::inherit());
    serde_json::from_slice(&command.output()?.stdout).context("Weft gave no report")
}

impl Report {
    fn of(platform: &Platform, device: &Device, measure: bool) -> Result<Self> {
        let name = device.name()?.trim().to_owned();
        let (schemes, domains) = (device.partition_properties(), device.partition_affinity_domain());
        let (schemes, domains) = (schemes.unwrap_or_default(), domains.unwrap_or_default().into_iter().sum::<u64>());
        let schemes = SCHEMES.iter().filter(|(scheme, _)| schemes.contains(scheme)).map(|(_, words)| words);
        let domains = DOMAINS.iter().enumerate().filter(|(bit, _)| domains >> bit & 1 == 1).map(|(_, words)| words);
        let measured = measure.then(|| {
            eprintln!("Measuring {name} on {}", platform.name().unwrap_or_default());
            measure::concurrency(device).inspect_err(|error| eprintln!("weftcl: cannot measure it: {error:#}")).ok()
        });
        Ok(Self {
            platform: platform.name()?,
            name,
            compute_units: device.max_compute_units()?,
            hardware: Hardware::of(device, platform.name()? == "Weft")?,
            partitions: schemes.chain(domains).map(|&words| words.to_owned()).collect(),
            max_work_group_size: device.max_work_group_size()?,
            measured: measured.flatten(),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{} ({})", self.name, self.platform)?;
        let mut row = |label: &str, value: Option<String>, note: &str| match value {
            Some(value) => writeln!(out, "  {label:<30}{value}{note}"),
            None => writeln!(out, "  {label:<30}unknown"),
        };
        let number = |value: Option<u32>| value.map(|value| value.to_string());
        let Hardware { compute_unit, physical_cores, hardware_threads, simd_lanes, executing, resident } =
            &self.hardware;
        let unit = compute_unit.as_ref().map_or("of unknown kind".to_owned(), |unit| format!("each {unit}"));
        row("Compute units", number(Some(self.compute_units)), &format!(", {unit}"))?;
        row("Physical cores", number(*physical_cores), "")?;
        row("Hardware threads", number(*hardware_threads), "")?;
        row("SIMD lanes", number(*simd_lanes), " floats in one instruction")?;
        row("Work-items executing at once", number(*executing), "")?;
        row("Work-items resident", number(*resident), "")?;
        let partitions = if self.partitions.is_empty() { "none".to_owned() } else { self.partitions.join(", ") };
        row("Partitions", Some(partitions), "")?;
        row("Largest work-group", Some(self.max_work_group_size.to_string()), " (a limit, not parallelism)")?;
        if let Some(Measured { in_progress, speed_up }) = self.measured {
            row("Measured: in progress at once", number(Some(in_progress)), " work-items")?;
            row("Measured: in the time of one", Some(format!("{speed_up:.0}")), " work-items of dependent arithmetic")?;
        }
        Ok(())
    }
}
