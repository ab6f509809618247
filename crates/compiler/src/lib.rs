//! Serves the library's requests on standard input, which is a socket, until that closes or stays idle.

mod blocks;
mod builder;
mod call_graph;
mod check;
mod debug;
mod failure;
mod files;
mod globals;
mod kernels;
mod limits;
mod metadata;
mod prepare;
mod session;
mod shared_object;
mod source;
mod spirv;
mod variant;

use limits::Budget;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, io, thread};
use weft_abi::protocol::{self, Reply, Request};

const IDLE_LIFE: Duration = Duration::from_secs(20);
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

pub fn main() -> ExitCode {
    let version = env!("CARGO_PKG_VERSION");
    if !env::args_os().skip(1).eq(["--serve", version]) {
        eprintln!("weftcl-compiler {version} is started by libweftcl.so of the same version. Try `weftcl compile`.");
        return ExitCode::from(2);
    }
    leave_the_application_behind();
    failure::report_crashes();
    failure::exit(serve().is_err().into())
}

fn leave_the_application_behind() {
    // SAFETY: nothing here uses a descriptor above 2 yet, there is one thread, and zeros are an empty signal set.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) != 0 {
            (3..4096).for_each(|descriptor| _ = libc::close(descriptor));
        }
        libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
        // One heap that grows in large steps spares a system call for every few pages.
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
    _ = env::set_current_dir("/");
}

fn serve() -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (requests, replies) = limits::STACK_BYTES
        .into_iter()
        .find_map(|stack| start_worker(stack).ok())
        .unwrap_or_else(|| failure::die("the compiler cannot start a thread"));
    loop {
        if !poll(&socket, libc::POLLIN, IDLE_LIFE) {
            // From here on the library's writes fail, and it starts another process. One that came just before is served.
            socket.shutdown(Shutdown::Read)?;
        }
        let request: Request = protocol::receive(&socket)?;
        let budget = Budget::for_request(&request);
        requests.send(request).map_err(io::Error::other)?;
        let reply = loop {
            match replies.recv_timeout(WATCH_INTERVAL) {
                Err(RecvTimeoutError::Timeout) if poll(&socket, libc::POLLHUP, Duration::ZERO) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => budget.check().unwrap_or_else(|reason| failure::die(&reason)),
                reply => break reply.map_err(io::Error::other)?,
            }
        };
        protocol::send(&socket, &reply)?;
    }
}

fn start_worker(stack_bytes: usize) -> io::Result<(Sender<Request>, Receiver<Reply>)> {
    let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
    thread::Builder::new().stack_size(stack_bytes).spawn(move || {
        failure::note_stack(stack_bytes);
        let mut session = session::Session::default();
        inbox.into_iter().all(|request| outbox.send(session.answer(request)).is_ok())
    })?;
    Ok((requests, replies))
}

fn poll(socket: &UnixStream, events: i16, timeout: Duration) -> bool {
    let mut watch = libc::pollfd { fd: socket.as_raw_fd(), events, revents: 0 };
    // SAFETY: there is one live entry.
    unsafe { libc::poll(&mut watch, 1, timeout.as_millis() as i32) > 0 }
}
