//! Program objects and their queries. One build serves all of a program's devices.

pub mod build;

use std::sync::{Arc, Mutex};

use opencl_sys::*;
use weft_entry::entry;
use weft_process::lock;
use weft_program::{Binary, BinaryType, Il, Input};
use weft_runtime::KernelCode;

use crate::context::{Context, handles};
use crate::device::Device;
use crate::ffi::{Bytes, Handle, In, Kind, List, Object, Out, Query, Result, Tag, Text, UserData, ensure, error};

pub struct Program {
    pub context: Arc<Object<Context>>,
    pub devices: Vec<Arc<Object<Device>>>,
    origin: Origin,
    state: Mutex<State>,
}

enum Origin {
    Source(Vec<u8>),
    Il(Mutex<Il>),
    Binary(Binary),
    Link,
}

#[derive(Default)]
struct State {
    build: Build,
    options: Vec<u8>,
}

#[derive(Default)]
enum Build {
    #[default]
    None,
    InProgress,
    Failed(String),
    /// Kernel objects share it, and the program cannot be built again while they do.
    Done(Arc<Built>),
}

pub struct Built {
    program: Arc<weft_program::Program>,
    pub kernels: Vec<Arc<KernelCode>>,
    /// Whether `clGetKernelArgInfo` answers.
    pub describes_arguments: bool,
}

impl Kind for Program {
    const TAG: Tag = Tag::Program;
    const INVALID: (cl_int, &str) = (CL_INVALID_PROGRAM, "program");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(&object.context)
    }
}

impl Program {
    fn new(context: &Object<Context>, devices: Vec<Arc<Object<Device>>>, origin: Origin) -> Arc<Object<Self>> {
        Object::new(Self { context: context.share(), devices, origin, state: Mutex::default() })
    }

    pub fn executable(&self) -> Result<Arc<Built>> {
        match &lock(&self.state).build {
            Build::Done(built) if built.program.binary().kind() == BinaryType::Executable => Ok(built.clone()),
            _ => Err(error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built into an executable")),
        }
    }

    fn binary(&self) -> Option<Binary> {
        match (&lock(&self.state).build, &self.origin) {
            (Build::Done(built), _) => Some(built.program.binary().clone()),
            (_, Origin::Binary(binary)) => Some(binary.clone()),
            _ => None,
        }
    }

    /// Calls `step` with what the program was created from. `None` for one that was linked.
    fn with_input<T>(&self, step: impl FnOnce(Input) -> T) -> Option<T> {
        match &self.origin {
            Origin::Source(text) => Some(step(Input::Source(text))),
            Origin::Il(il) => {
                let il = lock(il).clone();
                Some(step(Input::Il(&il)))
            }
            Origin::Binary(binary) => Some(step(Input::Binary(binary))),
            Origin::Link => None,
        }
    }

    fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(text) = &self.origin { Some(text) } else { None }
    }
}

/// The devices of a list, which must be `available` or their sub-devices. An empty list means all of those.
fn chosen_devices(
    list: List<Handle<Device>>,
    available: &[Arc<Object<Device>>],
    owner: &str,
) -> Result<Vec<Arc<Object<Device>>>> {
    let choose = |handle: &Handle<Device>| {
        let device = handle.get("a device of device_list")?;
        device.check_within(available, owner).map(|()| device.share())
    };
    match list.optional("device_list", CL_INVALID_VALUE)? {
        [] => Ok(available.to_vec()),
        handles => handles.iter().map(choose).collect(),
    }
}

#[entry]
fn clCreateProgramWithSource(
    context: &Object<Context>,
    strings: List<Text>,
    lengths: In<usize>,
) -> Result<Arc<Object<Program>>> {
    let strings = strings.get("strings")?;
    // SAFETY: there is a length for each string.
    let lengths = unsafe { lengths.array(strings.len()) };
    let mut source = Vec::new();
    for (index, string) in strings.iter().enumerate() {
        // SAFETY: this is the string's own length, or zero.
        let text = unsafe { string.with_length(lengths.map_or(0, |lengths| lengths[index])) };
        let text = text.ok_or_else(|| error!(CL_INVALID_VALUE, "string {index} is null"))?;
        // Hosts often count the terminator.
        let text = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        ensure!(source.try_reserve(text.len()).is_ok(), CL_OUT_OF_HOST_MEMORY, "there is no memory for the source");
        source.extend_from_slice(text);
    }
    Ok(Program::new(context, context.devices.clone(), Origin::Source(source)))
}

#[entry]
fn clCreateProgramWithBinary(
    context: &Object<Context>,
    devices: List<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
) -> Result<Arc<Object<Program>>> {
    devices.get("device_list")?;
    let devices = chosen_devices(devices, &context.devices, "context")?;
    // SAFETY: there is a length and a binary for each device.
    let lists = unsafe { lengths.array(devices.len()).zip(binaries.array(devices.len())) };
    let (lengths, binaries) = lists.ok_or_else(|| error!(CL_INVALID_VALUE, "lengths or binaries is null"))?;
    let parse = |index: usize| {
        // SAFETY: this is the binary's own length.
        let bytes = unsafe { binaries[index].array(lengths[index]) }.filter(|bytes| !bytes.is_empty());
        let bytes = bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "binary {index} is null or empty"))?;
        Binary::parse(bytes).map_err(|reason| error!(CL_INVALID_BINARY, "{reason}"))
    };
    let parsed: Vec<_> = (0..devices.len()).map(parse).collect();
    for (index, binary) in parsed.iter().enumerate() {
        // SAFETY: there is a status for each device.
        unsafe { statuses.set_element(index, binary.as_ref().map_or_else(|error| error.code(), |_| CL_SUCCESS)) };
    }
    let mut parsed = parsed.into_iter().collect::<Result<Vec<_>>>()?;
    let agree = parsed.windows(2).all(|pair| pair[0].to_bytes() == pair[1].to_bytes());
    ensure!(agree, CL_INVALID_BINARY, "all devices of a program share one build, but their binaries differ");
    Ok(Program::new(context, devices, Origin::Binary(parsed.swap_remove(0))))
}

#[entry]
fn clCreateProgramWithBuiltInKernels(
    context: &Object<Context>,
    devices: List<Handle<Device>>,
    _names: Text,
) -> Result<Arc<Object<Program>>> {
    chosen_devices(devices, &context.devices, "context")?;
    Err(error!(CL_INVALID_VALUE, "the device has no built-in kernels"))
}

#[entry]
fn clCreateProgramWithIL(context: &Object<Context>, il: In<u8>, length: usize) -> Result<Arc<Object<Program>>> {
    // SAFETY: this is the module's own length.
    let bytes = unsafe { il.array(length) }.ok_or_else(|| error!(CL_INVALID_VALUE, "il is null"))?;
    let il = Il::parse(bytes).map_err(|reason| error!(CL_INVALID_VALUE, "{}", reason.to_string().trim_end()))?;
    Ok(Program::new(context, context.devices.clone(), Origin::Il(Mutex::new(il))))
}

#[entry]
fn clSetProgramSpecializationConstant(program: &Object<Program>, id: cl_uint, value: Bytes) -> Result<()> {
    let Origin::Il(il) = &program.origin else {
        return Err(error!(CL_INVALID_PROGRAM, "the program was not created from SPIR-V"));
    };
    let mut il = lock(il);
    let size = il.constant_size(id).ok_or_else(|| error!(CL_INVALID_SPEC_ID, "the module has no constant {id}"))?;
    ensure!(value.size == size, CL_INVALID_VALUE, "constant {id} takes {size} bytes, not {}", value.size);
    il.specialise(id, value.optional().ok_or_else(|| error!(CL_INVALID_VALUE, "spec_value is null"))?);
    Ok(())
}

#[entry]
fn clSetProgramReleaseCallback(_program: &Object<Program>, _callback: usize, _user_data: UserData) -> Result<()> {
    Err(error!(CL_INVALID_OPERATION, "destructors of program-scope variables are not supported"))
}

#[entry]
fn clRetainProgram(program: &Object<Program>) -> Result<()> {
    program.retain()
}

#[entry]
fn clReleaseProgram(program: Handle<Program>) -> Result<()> {
    program.release()
}

#[entry]
fn clGetProgramInfo(program: &Object<Program>, name: cl_program_info, query: Query) -> Result<()> {
    let binary = || program.binary().map(|binary| binary.to_bytes()).unwrap_or_default();
    match name {
        CL_PROGRAM_REFERENCE_COUNT => query.put(program.reference_count()),
        CL_PROGRAM_CONTEXT => query.put(program.context.handle()),
        CL_PROGRAM_NUM_DEVICES => query.put(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => query.put_all(&handles(&program.devices)),
        CL_PROGRAM_SOURCE => query.put_text(program.source().unwrap_or_default()),
        CL_PROGRAM_IL => match &program.origin {
            Origin::Il(il) => query.put_all(lock(il).bytes()),
            _ => query.put_all::<u8>(&[]),
        },
        CL_PROGRAM_BINARY_SIZES => query.put_all(&vec![binary().len(); program.devices.len()]),
        // SAFETY: for this query the value is an array of pointers to room for the binaries.
        CL_PROGRAM_BINARIES => unsafe { query.put_through_pointers(program.devices.len(), &binary()) },
        CL_PROGRAM_NUM_KERNELS => query.put(program.executable()?.kernels.len()),
        CL_PROGRAM_KERNEL_NAMES => {
            let built = program.executable()?;
            query.put_text(built.kernels.iter().map(|code| &*code.info().name).collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => query.put_bool(false),
        _ => query.unknown(name),
    }
}

#[entry]
fn clGetProgramBuildInfo(
    program: &Object<Program>,
    device: &Object<Device>,
    name: cl_program_build_info,
    query: Query,
) -> Result<()> {
    device.check_within(&program.devices, "program")?;
    let kind = program.binary().map(|binary| binary.kind());
    let state = lock(&program.state);
    let (status, log, global_bytes) = match &state.build {
        Build::None => (CL_BUILD_NONE, "", 0),
        Build::InProgress => (CL_BUILD_IN_PROGRESS, "", 0),
        Build::Failed(log) => (CL_BUILD_ERROR, &**log, 0),
        Build::Done(built) => (CL_BUILD_SUCCESS, built.program.log(), built.program.globals().size as usize),
    };
    match name {
        CL_PROGRAM_BUILD_STATUS => query.put(status),
        CL_PROGRAM_BUILD_OPTIONS => query.put_text(&state.options),
        CL_PROGRAM_BUILD_LOG => query.put_text(log),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => query.put(global_bytes),
        CL_PROGRAM_BINARY_TYPE => query.put(match kind {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryType::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryType::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryType::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        _ => query.unknown(name),
    }
}
