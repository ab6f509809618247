//! Building, compiling and linking. Each ends before its call returns, and holds no lock while the compiler works.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_program::{BinaryType, Error, Header, Input};
use weft_runtime::KernelCode;
use weft_runtime::trace::{Span, Track};

use super::{Build, Built, Origin, Program, chosen_devices};
use crate::context::Context;
use crate::device::Device;
use crate::ffi::{Handle, In, List, Object, Result, Text, UserData, ensure, error};

type Notify = unsafe extern "C" fn(Handle<Program>, UserData);
type Outcome = std::result::Result<Arc<weft_program::Program>, Error>;

/// What the three calls have in common.
struct Step<'a> {
    options: Option<&'a [u8]>,
    notify: Option<Notify>,
    user_data: UserData,
    /// The codes for bad options and for a failure.
    codes: [cl_int; 2],
}

impl<'a> Step<'a> {
    fn new(options: Text, notify: Option<Notify>, user_data: UserData, codes: [cl_int; 2]) -> Result<Self> {
        user_data.check_has_callback(notify.is_some())?;
        Ok(Self { options: options.optional(), notify, user_data, codes })
    }

    fn run(&self, program: &Object<Program>, translate: impl FnOnce(&'a [u8]) -> Outcome) -> Result<()> {
        let options = self.options.unwrap_or_default();
        let describes_arguments = self.describes_arguments(program);
        let mut state = lock(&program.state);
        ensure!(!matches!(state.build, Build::InProgress), CL_INVALID_OPERATION, "the program is being built");
        let has_kernels = matches!(&state.build, Build::Done(built) if Arc::strong_count(built) > 1);
        ensure!(!has_kernels, CL_INVALID_OPERATION, "the program has kernel objects");
        (state.build, state.options) = (Build::InProgress, options.to_vec());
        drop(state);
        let span = Span::begin();
        let built = translate(options).and_then(|program| {
            let exhausted = || Error::Failed("error: there is no memory for the program-scope variables\n".to_owned());
            Ok(Built { kernels: KernelCode::of_program(&program).ok_or_else(exhausted)?, program, describes_arguments })
        });
        if let Some(span) = span {
            let first = built.as_ref().ok().and_then(|built| built.kernels.first());
            span.end("build", Track::CallingThread, 0, first.map_or("program", |code| &code.info().name));
        }
        let result = built.as_ref().map(drop).map_err(|failure| {
            let code = match failure {
                Error::InvalidOptions(_) => self.codes[0],
                Error::InvalidBinary(_) => CL_INVALID_BINARY,
                Error::Failed(_) => self.codes[1],
            };
            error!(code, "{}", failure.to_string().trim_end())
        });
        lock(&program.state).build = match built {
            Ok(built) => Build::Done(Arc::new(built)),
            Err(failure) => Build::Failed(failure.to_string()),
        };
        result
    }

    /// The specification withholds argument information from source built without its option. A program that gives no
    /// options at all gets it from other CPU runtimes, and so may rely on it.
    fn describes_arguments(&self, program: &Program) -> bool {
        const OPTION: &[u8] = b"-cl-kernel-arg-info";
        let asks = |options: &[u8]| options.windows(OPTION.len()).any(|word| word == OPTION);
        program.source().is_none() || self.options.is_none_or(asks)
    }

    /// A build that has ended, well or not, is announced; one that never began is not.
    fn announce(&self, program: &Object<Program>, result: Result<()>) -> Result<()> {
        let has_run = result.as_ref().err().is_none_or(|error| error.code() != CL_INVALID_OPERATION);
        if let Some(notify) = self.notify.filter(|_| has_run) {
            // SAFETY: the host gave this function for these arguments.
            unsafe { notify(program.handle(), self.user_data) };
        }
        result
    }
}

#[entry(calls_back)]
fn clBuildProgram(
    program: &Object<Program>,
    devices: List<Handle<Device>>,
    options: Text,
    notify: Option<Notify>,
    user_data: UserData,
) -> Result<()> {
    let step = Step::new(options, notify, user_data, [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE])?;
    chosen_devices(devices, &program.devices, "program")?;
    let result = program.with_input(|input| step.run(program, |options| weft_program::build(input, options)));
    step.announce(
        program,
        result.ok_or_else(|| error!(CL_INVALID_OPERATION, "a linked program cannot be built again"))?,
    )
}

#[entry(calls_back)]
fn clCompileProgram(
    program: &Object<Program>,
    devices: List<Handle<Device>>,
    options: Text,
    headers: List<Handle<Program>>,
    header_names: In<Text>,
    notify: Option<Notify>,
    user_data: UserData,
) -> Result<()> {
    let step = Step::new(options, notify, user_data, [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE])?;
    chosen_devices(devices, &program.devices, "program")?;
    let headers = headers.optional("input_headers", CL_INVALID_VALUE)?;
    ensure!(
        headers.is_empty() == header_names.is_null(),
        CL_INVALID_VALUE,
        "headers and their names must come together"
    );
    // SAFETY: there is a name for each header.
    let names = unsafe { header_names.array(headers.len()) }.unwrap_or_default();
    let read = |(header, name): (&Handle<Program>, &Text)| {
        let header = header.get("a header")?;
        program.context.check_same(&header.context, "a header")?;
        let text = header.source().ok_or_else(|| error!(CL_INVALID_OPERATION, "a header has no source"))?;
        Ok(Header { name: name.get("a header's name")?.to_vec(), text: text.to_vec() })
    };
    let headers = headers.iter().zip(names).map(read).collect::<Result<Vec<_>>>()?;
    let compile = |input: Input| step.run(program, |options| weft_program::compile(input, &headers, options));
    let result = if let Origin::Binary(_) = program.origin { None } else { program.with_input(compile) };
    step.announce(program, result.ok_or_else(|| error!(CL_INVALID_OPERATION, "the program has no source or SPIR-V"))?)
}

#[entry]
fn clLinkProgram(
    context: &Object<Context>,
    devices: List<Handle<Device>>,
    options: Text,
    inputs: List<Handle<Program>>,
    notify: Option<Notify>,
    user_data: UserData,
) -> Result<(*mut c_void, Result<()>)> {
    let step = Step::new(options, notify, user_data, [CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE])?;
    let devices = chosen_devices(devices, &context.devices, "context")?;
    let linkable = |input: &Object<Program>| {
        context.check_same(&input.context, "an input program")?;
        let binary = input.binary().filter(|binary| binary.kind() != BinaryType::Executable);
        binary.ok_or_else(|| error!(CL_INVALID_OPERATION, "an input program is not a compiled object or a library"))
    };
    let binaries = inputs.objects("input_programs")?.into_iter().map(linkable).collect::<Result<Vec<_>>>()?;
    let program = Program::new(context, devices, Origin::Link);
    match step.run(&program, |options| weft_program::link(&binaries.iter().collect::<Vec<_>>(), options)) {
        Err(error) if error.code() == CL_INVALID_LINKER_OPTIONS => Err(error),
        // The host's reference comes first, since the callback may release it.
        result => Ok((program.clone().hand_out().as_pointer(), step.announce(&program, result))),
    }
}
