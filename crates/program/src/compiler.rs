//! One compiler process.

use std::ffi::{CStr, OsStr};
use std::io::{self, Write};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::{ffi::OsStrExt, net::UnixStream, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, sync::LazyLock};
use weft_abi::protocol::{self, Digest, Reply, Request};
use weft_process::{CpuMask, log};

const NAME: &str = "weftcl-compiler";

/// Where the compiler is expected: beside the library, or one directory up.
pub fn path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let own = own_file().unwrap_or_default();
        let mut places = own.ancestors().skip(1).take(2).map(|directory| directory.join(NAME));
        places.find(|place| place.is_file()).unwrap_or_else(|| Path::new("/").join(&own).with_file_name(NAME))
    });
    &PATH
}

/// The library or executable that holds this code.
fn own_file() -> Option<PathBuf> {
    let address = own_file as *const libc::c_void;
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `found` is filled in on success, with a name that lives as long as this code.
    let name = unsafe {
        (libc::dladdr(address, found.as_mut_ptr()) != 0).then(|| CStr::from_ptr(found.assume_init().dli_fname))
    };
    if let Some(name) = name.map(CStr::to_bytes).filter(|name| name.starts_with(b"/")) {
        return fs::canonicalize(OsStr::from_bytes(name)).ok();
    }
    // A relative name means nothing once the application has changed directory.
    fs::read("/proc/self/maps").ok()?.split(|&byte| byte == b'\n').find_map(|line| {
        let (fields, file) = line.split_at(line.iter().position(|&byte| byte == b'/')?);
        let mut bounds = str::from_utf8(fields).ok()?.split(['-', ' ']).map(|hex| usize::from_str_radix(hex, 16).ok());
        (bounds.next()??..bounds.next()??).contains(&address.addr()).then(|| OsStr::from_bytes(file).into())
    })
}

pub(crate) struct Compiler {
    child: Child,
    socket: ManuallyDrop<UnixStream>,
    socket_identity: Option<(u64, u64)>,
    /// The program that it worked on last, and so still holds.
    pub program: Option<Digest>,
}

pub(crate) enum Lost {
    /// The process had gone before it read the request.
    Earlier,
    Meanwhile(io::Error),
}

impl Compiler {
    pub fn start() -> io::Result<Self> {
        // The copies are numbered from 3, clear of standard streams that the application may have closed.
        let (ours, theirs) = UnixStream::pair().and_then(|pair| Ok((pair.0.try_clone()?, pair.1.try_clone()?)))?;
        let child = Command::new(path())
            .args(["--serve", env!("CARGO_PKG_VERSION")])
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"WEFT_")))
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(if log::is_on() { Stdio::inherit() } else { Stdio::null() })
            .process_group(0)
            .spawn()?;
        CpuMask::of_process().confine(child.id());
        Ok(Self { child, socket_identity: identity(&ours), socket: ManuallyDrop::new(ours), program: None })
    }

    pub fn ask(&mut self, request: &Request) -> Result<Reply, Lost> {
        if !self.owns_socket() {
            return Err(Lost::Earlier);
        }
        let reply = protocol::send(Quiet(&self.socket), request).and_then(|()| protocol::receive(&*self.socket));
        reply.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Lost::Earlier,
            _ => Lost::Meanwhile(error),
        })
    }

    /// A daemon may close every descriptor and use the number for something else.
    fn owns_socket(&self) -> bool {
        identity(&self.socket) == self.socket_identity
    }

    /// Ends the process, and says how it ended unless the application has reaped it.
    pub fn stop(&mut self) -> Option<std::process::ExitStatus> {
        // Once reaped, its id may be another process's, which must not be killed.
        if self.child.try_wait().ok()?.is_none() {
            self.child.kill().ok()?;
        }
        self.child.wait().ok()
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.stop();
        if self.owns_socket() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.socket) }
        }
    }
}

fn identity(socket: &UnixStream) -> Option<(u64, u64)> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: `status` is filled in on success.
    let status = unsafe { (libc::fstat(socket.as_raw_fd(), status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
    Some((status.st_dev, status.st_ino))
}

/// Writes without ever raising `SIGPIPE`.
struct Quiet<'a>(&'a UnixStream);

impl Write for Quiet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the bytes are live.
        let sent = unsafe { libc::send(self.0.as_raw_fd(), bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
        usize::try_from(sent).map_err(|_| io::Error::last_os_error())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
