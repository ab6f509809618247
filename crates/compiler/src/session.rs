//! Answers requests, keeping the last few programs ready for their kernels' variants.

use crate::prepare::{Prepared, prepare};
use crate::source::{self, Unit};
use crate::{call_graph, spirv, variant};
use std::{env, error::Error};
use weft_abi::kernel::KernelInfo;
use weft_abi::protocol::{BinaryType, Build, Built, Digest, Generate, Input, Reply, Request};
use weft_llvm::{Context, Module};

const PROGRAMS_KEPT: usize = 6;

#[derive(Default)]
pub struct Session {
    /// Used last, last.
    programs: Vec<(Digest, Prepared)>,
}

impl Session {
    pub fn answer(&mut self, request: Request) -> Reply {
        let reply = match request {
            Request::Build { build, directory } => {
                _ = directory.map(env::set_current_dir);
                let built = self.build(build);
                // Staying would keep the application's file system from being unmounted.
                _ = env::set_current_dir("/");
                built.map(Reply::Built)
            }
            Request::Generate { job, bitcode } => {
                let bitcode = bitcode.as_deref().map(Vec::as_slice);
                self.with_kernel(&job, bitcode, |module, kernel| {
                    variant::generate(module, kernel, &job).map(Reply::Generated)
                })
            }
            Request::Explain { job, bitcode, listing } => self.with_kernel(&job, Some(&bitcode), |module, kernel| {
                variant::explain(module, kernel, &job, listing).map(Reply::Explained)
            }),
        };
        reply.unwrap_or_else(Reply::Failed)
    }

    /// Fails with the build log.
    fn build(&mut self, build: Build) -> Result<Built, String> {
        let context = Context::new();
        let Unit { module, log, dependencies } = match &build.input {
            Input::Source { text, headers } => source::compile(&context, text, headers, &build.options)?,
            Input::Spirv { module, constants } => silent(spirv::compile(&context, module, constants, &build.options))?,
            Input::Bitcode(inputs) => silent(link(&context, inputs))?,
        };
        let bitcode = match build.input {
            // Unchanged, so that a program loaded from its binary finds the variants cached for its source.
            Input::Bitcode(mut inputs) if inputs.len() == 1 => inputs.remove(0).into_vec(),
            _ => module.to_bitcode(),
        };
        let (mut kernels, mut globals) = Default::default();
        if build.goal == BinaryType::Executable {
            let prepared;
            (prepared, globals) = prepare(module, build.check).map_err(|reason| log.clone() + &error_line(&reason))?;
            kernels = self.keep(blake3::hash(&bitcode).into(), prepared).kernels.clone();
        }
        Ok(Built { bitcode, log, kernels, globals, dependencies })
    }

    /// Gives `work` the job's program and kernel. Fails with the build log.
    fn with_kernel(
        &mut self,
        job: &Generate,
        bitcode: Option<&[u8]>,
        work: impl FnOnce(&Module, &KernelInfo) -> Result<Reply, Box<dyn Error>>,
    ) -> Result<Reply, String> {
        let program = match (self.programs.iter().position(|(digest, _)| *digest == job.program), bitcode) {
            (Some(index), _) => self.programs.remove(index).1,
            (None, Some(bitcode)) => {
                let prepared = Module::parse_bitcode(&Context::new(), bitcode).and_then(|all| prepare(all, job.check));
                prepared.map_err(|reason| error_line(&reason))?.0
            }
            (None, None) => return Ok(Reply::NeedBitcode),
        };
        let program = self.keep(job.program, program);
        let kernel = program.kernels.get(job.kernel as usize).ok_or_else(|| error_line("there is no such kernel"))?;
        let module = call_graph::extract(&program.module, &kernel.name).map_err(|reason| error_line(&reason))?;
        work(&module, kernel).map_err(|reason| error_line(&format!("kernel '{}': {reason}", kernel.name)))
    }

    fn keep(&mut self, digest: Digest, program: Prepared) -> &Prepared {
        if self.programs.len() == PROGRAMS_KEPT {
            self.programs.remove(0);
        }
        &self.programs.push_mut((digest, program)).1
    }
}

fn link(context: &Context, inputs: &[impl AsRef<[u8]>]) -> Result<Module, String> {
    let mut modules = inputs.iter().map(|bitcode| Module::parse_bitcode(context, bitcode.as_ref()));
    let linked = modules.next().ok_or("there is nothing to link")??;
    modules.try_for_each(|module| linked.link(module?))?;
    linked.verify().map(|()| linked)
}

/// The result of a step that reads no file and gives no warning.
fn silent(module: Result<Module, String>) -> Result<Unit, String> {
    Ok(Unit {
        module: module.map_err(|reason| error_line(&reason))?,
        log: String::new(),
        dependencies: Some(Vec::new()),
    })
}

fn error_line(reason: &str) -> String {
    format!("error: {}\n", reason.trim_end())
}
