//! Links a variant's object file into a shared object, in memory.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use weft_abi::launch::ENTRY_SYMBOL;
use weft_llvm::lld;

/// lld can write only to a named file or to standard output.
const ARGUMENTS: &str = "-shared -Bsymbolic -z defs -z now -z noexecstack --no-rosegment --eh-frame-hdr --as-needed \
    --hash-style=gnu --threads=1 -O0 --allow-shlib-undefined -o -";
const SYSTEM_LIBRARIES: [&str; 4] = ["/libc.so.6", "/libm.so.6", "/libgcc_s.so.1", "/ld-linux-x86-64.so.2"];

/// Profilers will know the code by the name of `kernel`.
pub fn link(object: &[u8], kernel: &str) -> io::Result<Vec<u8>> {
    let (mut input, mut output) = (memory_file(c"object")?, memory_file(c"shared object")?);
    input.write_all(object)?;
    // SAFETY: nothing else in this process writes to standard output.
    if unsafe { libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let input_path = format!("/proc/self/fd/{}", input.as_raw_fd());
    let name: String = kernel.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').collect();
    // perf shows the longest of a function's names.
    let alias = format!("--defsym=weft_kernel_{name}={ENTRY_SYMBOL}");
    let mut arguments: Vec<_> = ARGUMENTS.split_whitespace().chain([alias.as_str(), input_path.as_str()]).collect();
    // Few kernels call a library, and reading their symbols takes longer than the rest of the link.
    if lld::link(&arguments).is_err() {
        let mappings = fs::read_to_string("/proc/self/maps")?;
        let loaded =
            |name| mappings.lines().find(|line| line.ends_with(name)).and_then(|line| line.get(line.find('/')?..));
        arguments.extend(SYSTEM_LIBRARIES.into_iter().filter_map(loaded));
        lld::link(&arguments).map_err(io::Error::other)?;
    }
    let mut shared_object = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut shared_object)?;
    Ok(shared_object)
}

fn memory_file(name: &CStr) -> io::Result<File> {
    // SAFETY: the name is NUL-terminated, and the new descriptor is ours.
    unsafe {
        match libc::memfd_create(name.as_ptr(), 0) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}
