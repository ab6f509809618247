//! Runs launches in a child process, so that each setting has its own and a crash or hang is only a result.

use crate::setting::Setting;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::{net::UnixStream, process::ExitStatusExt};
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::time::Duration;
use std::{env, io, slice};
use weft_abi::protocol::{receive, send};
use weft_random::{Argument, Launch};
use weft_tests::{Context, Local, Memory, Range, check, cl, create, sys};

/// The kernels take milliseconds, and the compiler's time is another process's.
const CPU_SECONDS: i64 = 2;
const PATIENCE: Duration = Duration::from_secs(600);
const PAGE: usize = 4096;
const FILLER: u8 = 0xa5;

pub struct Worker {
    pub setting: Setting,
    process: Option<(Child, UnixStream)>,
}

impl Worker {
    pub fn new(setting: Setting) -> Self {
        Self { setting, process: None }
    }

    /// The first word of an error is the kind of failure.
    pub fn check(&mut self, launch: &Launch) -> Result<(), String> {
        let (_, socket) = self.process.get_or_insert_with(|| start(&self.setting).expect("a worker starts"));
        send(&*socket, launch).and_then(|()| receive(&*socket)).unwrap_or_else(|error| {
            let (mut child, _) = self.process.take().expect("it was started above");
            if error.kind() == io::ErrorKind::WouldBlock {
                _ = child.kill();
            }
            Err(match child.wait().expect("it is our child") {
                status if matches!(status.signal(), Some(libc::SIGPROF | libc::SIGKILL)) => "hangs".to_owned(),
                status => format!("crashes ({status})"),
            })
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((mut child, socket)) = self.process.take() {
            drop(socket);
            _ = child.wait();
        }
    }
}

fn start(setting: &Setting) -> io::Result<(Child, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(PATIENCE))?;
    let mut command = Command::new(env::current_exe()?);
    Ok((command.arg("worker").envs(setting.0.iter().cloned()).stdin(OwnedFd::from(theirs)).spawn()?, ours))
}

pub fn serve() -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let context = connect();
    while let Ok(launch) = receive(&socket) {
        let [it_interval, it_value] = [0, CPU_SECONDS].map(|tv_sec| libc::timeval { tv_sec, tv_usec: 0 });
        // SAFETY: the timer is live. Its signal ends the process.
        unsafe { libc::setitimer(libc::ITIMER_PROF, &libc::itimerval { it_interval, it_value }, null_mut()) };
        send(&socket, &run(&context, &launch))?;
    }
    Ok(())
}

pub fn check_here(launch: &Launch) -> Result<(), String> {
    run(&connect(), launch)
}

fn connect() -> Context {
    let library = env::current_exe().expect("the program has a path").with_file_name("libweftcl.so");
    // SAFETY: there is no other thread yet.
    unsafe {
        env::set_var("OCL_ICD_VENDORS", library);
        env::set_var("WEFT_CACHE_MIB", "0");
        env::set_var("WEFT_TESTS_READY", "1");
    }
    Context::root()
}

fn run(context: &Context, launch: &Launch) -> Result<(), String> {
    let program = context.try_build(&launch.source, Launch::OPTIONS);
    let kernel = program.map_err(|failure| format!("build failure: {}", failure.log))?.kernel("k");
    let fences: Vec<_> =
        launch.buffers.iter().map(|bytes| Fenced::new(bytes, launch.global[0].is_multiple_of(3))).collect();
    let buffers: Vec<_> = fences.iter().map(|fenced| fenced.buffer(context)).collect();
    for (index, argument) in launch.arguments.iter().enumerate() {
        check(match argument {
            Argument::Buffer(number) => kernel.try_set_arg(index, &buffers[*number]),
            Argument::Local { bytes } => kernel.try_set_arg(index, &Local(*bytes)),
            // SAFETY: the value has this size.
            Argument::Value(bytes) => unsafe {
                cl!(clSetKernelArg(kernel.raw(), index as u32, bytes.len(), bytes.as_ptr().cast()))
            },
        });
    }
    let (global, offset) = (launch.global.clone(), launch.offset.clone());
    let range = Range { global, offset, local: launch.local.clone().unwrap_or_default() };
    let queue = context.queue();
    match queue.try_launch(&kernel, range, &[]).map_or_else(|status| status, |event| event.try_wait()) {
        sys::CL_SUCCESS => {}
        status => return Err(format!("launch failure {status}; WEFT_LOG=1 says why")),
    }
    launch.verify(&buffers.iter().map(|buffer| queue.try_read(buffer).unwrap()).collect::<Vec<_>>())?;
    fences.iter().all(Fenced::is_intact).then_some(()).ok_or_else(|| "writes outside a buffer".to_owned())
}

/// Bytes with an inaccessible page right before or after them, and filler on the other side.
struct Fenced {
    /// Without the two inaccessible pages.
    pages: *mut u8,
    length: usize,
    contents: std::ops::Range<usize>,
}

impl Fenced {
    fn new(bytes: &[u8], at_start: bool) -> Self {
        let length = bytes.len().next_multiple_of(PAGE);
        let start = if at_start { 0 } else { length - bytes.len() };
        // SAFETY: all writes are to the middle of the new mapping, once that is writable.
        unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let pages = libc::mmap(null_mut(), length + 2 * PAGE, libc::PROT_NONE, flags, -1, 0).wrapping_add(PAGE);
            assert_eq!(libc::mprotect(pages, length, libc::PROT_READ | libc::PROT_WRITE), 0);
            let pages = pages.cast::<u8>();
            pages.write_bytes(FILLER, length);
            pages.add(start).copy_from(bytes.as_ptr(), bytes.len());
            Self { pages, length, contents: start..start + bytes.len() }
        }
    }

    fn buffer(&self, context: &Context) -> Memory {
        // SAFETY: the contents lie in the mapping, which the caller keeps longer than the buffer.
        unsafe {
            let (size, host) = (self.contents.len(), self.pages.add(self.contents.start).cast());
            Memory::from_raw(create!(clCreateBuffer(context.raw(), sys::CL_MEM_USE_HOST_PTR, size, host)).unwrap())
        }
    }

    fn is_intact(&self) -> bool {
        // SAFETY: the pages are readable, and no kernel is running.
        let pages = unsafe { slice::from_raw_parts(self.pages, self.length) };
        pages[..self.contents.start].iter().chain(&pages[self.contents.end..]).all(|&byte| byte == FILLER)
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and its buffer is gone.
        unsafe { libc::munmap(self.pages.sub(PAGE).cast(), self.length + 2 * PAGE) };
    }
}
