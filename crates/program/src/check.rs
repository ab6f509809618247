//! Words the faults that checked kernels find, and appends each new one to the file `WEFT_CHECK`.

use crate::settings::SETTINGS;
use rustc_hash::FxHashSet;
use std::ffi::{CStr, c_char};
use std::{fs::File, io::Write, sync::Mutex};
use weft_abi::check::{OUT_OF_BOUNDS, RACE, Report};
use weft_process::fork::PerProcess;
use weft_process::{lock, log};

/// The kind, site and memory of each.
static SEEN: PerProcess<Mutex<FxHashSet<(u64, String, String)>>> = PerProcess::new();

/// # Safety
/// The record must come from a running kernel.
pub unsafe fn report(&Report { kind, site, object, offset, size, global_id: [x, y, z] }: &Report) {
    // SAFETY: the caller's promise makes these null or strings of the kernel's.
    let text = |address: u64| unsafe { (address as *const c_char).as_ref().map(|start| CStr::from_ptr(start)) };
    let [site, object] = [site, object].map(|address| text(address).unwrap_or_default().to_string_lossy().into_owned());
    let mut seen = lock(SEEN.get());
    let Some(file) = SETTINGS.check_file.as_ref().filter(|_| seen.insert((kind, site.clone(), object.clone()))) else {
        return;
    };
    let (place, deed) = site.rsplit_once('\t').unwrap_or_default();
    let fault = match kind {
        OUT_OF_BOUNDS => format!("at offset {offset} of {object}, which has {size} bytes"),
        RACE => format!("at offset {offset} of {object}, in a race with another work-item"),
        _ => format!("that only {offset} of the group's {size} work-items reach"),
    };
    let line = format!("{place}: work-item ({x}, {y}, {z}) {deed} {fault}").replace(char::is_control, " ") + "\n";
    let written =
        File::options().append(true).create(true).open(file).and_then(|mut file| file.write_all(line.as_bytes()));
    written.unwrap_or_else(|error| log::write(format_args!("WEFT_CHECK cannot be written: {error}")));
}
