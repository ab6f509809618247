//! Maps a variant's shared object into this process.

use crate::fork_gate::between_forks;
use crate::settings::SETTINGS;
use std::ffi::{CStr, CString, c_void};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use weft_abi::launch::{ENTRY_SYMBOL, Entry};
use weft_abi::protocol::Code;
use weft_abi::variant::VariantInfo;

/// Unloads when dropped.
pub(crate) struct Loaded {
    pub entry: Entry,
    pub info: VariantInfo,
    pub bytes: u32,
    _library: Library,
}

struct Library(*mut c_void);

// SAFETY: the dynamic loader's handles belong to no thread.
unsafe impl Send for Library {}
// SAFETY: a shared reference gives access to nothing.
unsafe impl Sync for Library {}

impl Loaded {
    /// `label` is a file name that says what the code is.
    pub fn new(code: Code, label: &str) -> io::Result<Self> {
        if code.shared_object.len() as u64 > crate::cache::file_size_limit() {
            return Err(io::Error::other("the code is larger than this process's limit on file size"));
        }
        let library = match &SETTINGS.dump_directory {
            Some(directory) => Library::through_file(&code.shared_object, &directory.join(label))?,
            None => Library::through_memory(&code.shared_object, label)?,
        };
        // SAFETY: the handle is open, and the compiler gives this symbol the type `Entry`.
        let entry = unsafe {
            let symbol = libc::dlsym(library.0, CString::new(ENTRY_SYMBOL)?.as_ptr());
            std::mem::transmute::<*mut c_void, Option<Entry>>(symbol)
        };
        Ok(Self {
            entry: entry.ok_or_else(last_error)?,
            info: code.info,
            bytes: code.shared_object.len() as u32,
            _library: library,
        })
    }
}

impl Library {
    fn through_memory(contents: &[u8], label: &str) -> io::Result<Self> {
        static LOADS: AtomicU64 = AtomicU64::new(1);
        // SAFETY: the name is NUL-terminated, and the new descriptor is ours.
        let mut file = unsafe {
            match libc::memfd_create(CString::new(label)?.as_ptr(), libc::MFD_CLOEXEC) {
                -1 => return Err(io::Error::last_os_error()),
                descriptor => File::from_raw_fd(descriptor),
            }
        };
        file.write_all(contents)?;
        // The loader answers a path that it has seen with the earlier library, and descriptor numbers recur. So each
        // load spells its serial number in steps that lead nowhere.
        let serial = format!("{:b}", LOADS.fetch_add(1, Ordering::Relaxed)).replace('0', "/").replace('1', "./");
        // A debugger would take `self` to mean itself.
        let process = fs::read_link("/proc/self")?;
        Self::open(&Path::new("/proc").join(process).join(format!("fd/{serial}{}", file.as_raw_fd())))
    }

    fn through_file(contents: &[u8], path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        // SAFETY: it has no precondition.
        let draft = path.with_extension(unsafe { libc::gettid() }.to_string());
        File::create_new(&draft)?.write_all(contents)?;
        fs::rename(draft, path)?;
        Self::open(path)
    }

    fn open(path: &Path) -> io::Result<Self> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the path is NUL-terminated, and variants have no initialisers.
        let handle = between_forks(|| unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) });
        if handle.is_null() { Err(last_error()) } else { Ok(Self(handle)) }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: every launch that ran this code held a reference until it finished.
        between_forks(|| unsafe { libc::dlclose(self.0) });
    }
}

fn last_error() -> io::Error {
    // SAFETY: the message is null or a string that lasts until this thread's next call of the loader.
    let message = unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()) };
    io::Error::other(message.unwrap_or_default())
}
