//! Building, compiling and linking.

use crate::cache::{self, Key};
use crate::generator::Generator;
use crate::options::{self, Step};
use crate::settings::SETTINGS;
use crate::{Binary, Error, Il, Kernel, pool, recent};
use std::sync::Arc;
use weft_abi::dependency::Dependency;
use weft_abi::protocol::{self, BinaryType, Build, Built, Digest, Globals, Header, MAX_SOURCE_BYTES, Options};

/// What an OpenCL program object was created from.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// OpenCL C, in any encoding that extends ASCII.
    Source(&'a [u8]),
    Il(&'a Il),
    Binary(&'a Binary),
}

/// The result of a successful build, compilation or link.
pub struct Program {
    binary: Binary,
    log: String,
    kernels: Vec<Arc<Kernel>>,
    globals: Globals,
}

impl Program {
    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    pub fn log(&self) -> &str {
        &self.log
    }

    /// Empty unless the program is an executable. A kernel may outlive its program.
    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }

    pub fn globals(&self) -> &Globals {
        &self.globals
    }
}

/// `clBuildProgram`.
pub fn build(input: Input, options: &[u8]) -> Result<Arc<Program>, Error> {
    translate(input, &[], options, BinaryType::Executable)
}

/// `clCompileProgram`.
pub fn compile(input: Input, headers: &[Header], options: &[u8]) -> Result<Arc<Program>, Error> {
    translate(input, headers, options, BinaryType::Object)
}

/// `clLinkProgram`.
pub fn link(inputs: &[&Binary], options: &[u8]) -> Result<Arc<Program>, Error> {
    let options = options::parse(options, Step::Link)?;
    link_as(inputs, if options.create_library { BinaryType::Library } else { BinaryType::Executable })
}

fn translate(input: Input, headers: &[Header], options: &[u8], goal: BinaryType) -> Result<Arc<Program>, Error> {
    let mut options = options::parse(options, Step::Compile)?;
    let input = match input {
        Input::Binary(binary) => return link_as(&[binary], goal),
        Input::Il(il) => il.input(),
        Input::Source(text) => {
            if headers.iter().map(|header| header.text.len()).chain([text.len()]).any(|size| size > MAX_SOURCE_BYTES) {
                let limit = MAX_SOURCE_BYTES >> 20;
                return Err(Error::Failed(format!("error: the source is over the limit of {limit} MiB\n")));
            }
            if options.debug && options.source_name.is_none() {
                options.source_name = cache::keep_source(text).map(|path| path.into_os_string().into_encoded_bytes());
            }
            protocol::Input::Source { text: text.to_vec().into(), headers: headers.to_vec() }
        }
    };
    obtain(input, options, goal)
}

/// Options have done all their work by the time there is bitcode.
fn link_as(inputs: &[&Binary], goal: BinaryType) -> Result<Arc<Program>, Error> {
    let input = protocol::Input::Bitcode(inputs.iter().map(|binary| binary.bitcode().to_vec().into()).collect());
    obtain(input, Options::default(), goal)
}

fn obtain(input: protocol::Input, options: Options, goal: BinaryType) -> Result<Arc<Program>, Error> {
    let check = SETTINGS.check_file.is_some();
    let build = Build { input, options: Options { lines: check, ..options }, goal, check };
    let key = Key::new("build", &build);
    let current = |(built, _): &(Built, Digest)| built.dependencies.iter().flatten().all(Dependency::still_holds);
    let (built, program) = match cache::load(&key).filter(current) {
        Some(entry) => entry,
        None => pool::build(build).inspect(|entry| {
            if entry.0.dependencies.is_some() {
                cache::store(&key, entry);
            }
        })?,
    };
    let binary = Binary::new(goal, &built.bitcode);
    let kernels = (0..).zip(built.kernels).map(|(kernel, info)| {
        let generator = Generator { binary: binary.clone(), program, kernel, name: info.name.clone() };
        Arc::new(Kernel::new(info, generator))
    });
    let kernels = match goal {
        BinaryType::Executable => recent::kernels(program, built.bitcode.len(), || kernels.collect()),
        _ => Vec::new(),
    };
    Ok(Arc::new(Program { kernels, binary, log: built.log, globals: built.globals }))
}
