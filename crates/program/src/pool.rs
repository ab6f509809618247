//! The compiler processes. Each serves one request at a time, and more start as threads need them.

use crate::compiler::{self, Compiler, Lost};
use crate::{Error, background};
use std::sync::{Condvar, Mutex, PoisonError};
use weft_abi::protocol::{Build, Built, Code, Digest, Explanation, Generate, Listing, Reply, Request};
use weft_process::fork::PerProcess;
use weft_process::lock;

static POOL: PerProcess<Pool> = PerProcess::new();

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Compiler>,
    busy: usize,
}

pub(crate) fn build(build: Build) -> Result<(Built, Digest), Error> {
    let request = Request::Build { build, directory: std::env::current_dir().ok().map(Into::into) };
    match converse(None, |compiler| compiler.ask(&request))? {
        (Reply::Built(built), Some(program)) => Ok((built, program)),
        _ => Err(out_of_turn()),
    }
}

pub(crate) fn generate(job: &Generate, bitcode: &[u8]) -> Result<Code, Error> {
    let (reply, _) = converse(Some(job.program), |compiler| {
        match compiler.ask(&Request::Generate { job: job.clone(), bitcode: None })? {
            Reply::NeedBitcode => {
                compiler.ask(&Request::Generate { job: job.clone(), bitcode: Some(bitcode.to_vec().into()) })
            }
            reply => Ok(reply),
        }
    })?;
    if let Reply::Generated(code) = reply { Ok(code) } else { Err(out_of_turn()) }
}

pub(crate) fn explain(job: Generate, bitcode: &[u8], listing: Option<Listing>) -> Result<Explanation, Error> {
    let program = Some(job.program);
    let request = Request::Explain { job, bitcode: bitcode.to_vec().into(), listing };
    let (reply, _) = converse(program, |compiler| compiler.ask(&request))?;
    if let Reply::Explained(explanation) = reply { Ok(explanation) } else { Err(out_of_turn()) }
}

/// Ends the compiler processes that are idle. The next build starts another.
pub fn unload_compiler() {
    let idle = std::mem::take(&mut lock(&POOL.get().state).idle);
    drop(idle);
}

fn out_of_turn() -> Error {
    Error::Failed(format!("error: {} does not belong to this library\n", compiler::path().display()))
}

/// Gives a successful reply and the program that it is about.
fn converse(
    program: Option<Digest>,
    talk: impl Fn(&mut Compiler) -> Result<Reply, Lost>,
) -> Result<(Reply, Option<Digest>), Error> {
    let turn = Turn::wait();
    loop {
        let idle = turn.take_idle(program);
        let reused = idle.is_some();
        let mut compiler = idle.map_or_else(Compiler::start, Ok).map_err(|error| {
            Error::Failed(format!("error: cannot start the compiler {}: {error}\n", compiler::path().display()))
        })?;
        let reply = match talk(&mut compiler) {
            Ok(Reply::Died(log)) => return Err(Error::Failed(log)),
            Ok(reply) => reply,
            Err(Lost::Earlier) if reused => continue,
            Err(Lost::Meanwhile(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                return Err(Error::Failed(format!("error: cannot talk to the compiler: {error}\n")));
            }
            Err(_) => {
                let status = compiler.stop().map(|status| format!(" ({status})")).unwrap_or_default();
                return Err(Error::Failed(format!("error: the compiler process died{status}\n")));
            }
        };
        let program =
            if let Reply::Built(built) = &reply { Some(blake3::hash(&built.bitcode).into()) } else { program };
        compiler.program = program;
        lock(&turn.0.state).idle.push(compiler);
        return if let Reply::Failed(log) = reply { Err(Error::Failed(log)) } else { Ok((reply, program)) };
    }
}

/// The right to use one compiler process.
struct Turn(&'static Pool);

impl Turn {
    fn wait() -> Self {
        let pool = POOL.get();
        // Background work can never take every turn.
        let full = |state: &mut State| state.busy > 0 && state.busy >= background::cpus() + background::threads();
        pool.freed.wait_while(lock(&pool.state), full).unwrap_or_else(PoisonError::into_inner).busy += 1;
        Self(pool)
    }

    fn take_idle(&self, program: Option<Digest>) -> Option<Compiler> {
        let idle = &mut lock(&self.0.state).idle;
        match idle.iter().rposition(|compiler| program.is_some() && compiler.program == program) {
            Some(index) => Some(idle.remove(index)),
            None => idle.pop(),
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        lock(&self.0.state).busy -= 1;
        self.0.freed.notify_one();
    }
}
