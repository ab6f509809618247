//! Kernel objects.

pub mod arguments;
pub mod info;
pub mod launch;

use std::sync::{Arc, Mutex};

use opencl_sys::*;
use weft_abi::kernel::Argument;
use weft_entry::entry;
use weft_process::lock;
use weft_runtime::KernelCode;

use crate::context::Context;
use crate::ffi::{Handle, Kind, Object, Result, Sink, Tag, Text, error};
use crate::program::{Built, Program};

pub struct Kernel {
    program: Arc<Object<Program>>,
    /// Keeps the program from being built again.
    built: Arc<Built>,
    code: Arc<KernelCode>,
    /// Hosts do launch one kernel from several threads, whatever the specification says.
    pub arguments: Mutex<weft_runtime::Kernel>,
}

impl Kind for Kernel {
    const TAG: Tag = Tag::Kernel;
    const INVALID: (cl_int, &str) = (CL_INVALID_KERNEL, "kernel");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(object.context())
    }
}

impl Kernel {
    fn new(program: &Object<Program>, built: &Arc<Built>, code: &Arc<KernelCode>) -> Arc<Object<Self>> {
        let arguments = Mutex::new(weft_runtime::Kernel::new(code.clone()));
        Object::new(Self { program: program.share(), built: built.clone(), code: code.clone(), arguments })
    }

    pub fn context(&self) -> &Object<Context> {
        &self.program.context
    }

    fn argument(&self, index: cl_uint) -> Result<&Argument> {
        let (name, all) = (&self.code.info().name, &self.code.info().arguments);
        let missing = || error!(CL_INVALID_ARG_INDEX, "there is no argument {index}: {name} takes {}", all.len());
        all.get(index as usize).ok_or_else(missing)
    }
}

#[entry]
fn clCreateKernel(program: &Object<Program>, name: Text) -> Result<Arc<Object<Kernel>>> {
    let (built, name) = (program.executable()?, name.get("kernel_name")?);
    let code = built.kernels.iter().find(|code| code.info().name.as_bytes() == name);
    let code = code.ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "there is no kernel {}", name.escape_ascii()))?;
    Ok(Kernel::new(program, &built, code))
}

#[entry]
fn clCreateKernelsInProgram(program: &Object<Program>, kernels: Sink<Handle<Kernel>>) -> Result<()> {
    let built = program.executable()?;
    kernels.check_has_room_for(built.kernels.len())?;
    kernels.fill(built.kernels.iter().map(|code| Kernel::new(program, &built, code).hand_out()));
    Ok(())
}

#[entry]
fn clCloneKernel(kernel: &Object<Kernel>) -> Result<Arc<Object<Kernel>>> {
    let clone = Kernel::new(&kernel.program, &kernel.built, &kernel.code);
    let arguments = lock(&kernel.arguments).clone();
    *lock(&clone.arguments) = arguments;
    Ok(clone)
}

#[entry]
fn clRetainKernel(kernel: &Object<Kernel>) -> Result<()> {
    kernel.retain()
}

#[entry]
fn clReleaseKernel(kernel: Handle<Kernel>) -> Result<()> {
    kernel.release()
}
