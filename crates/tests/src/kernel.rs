//! Programs, kernels and launches.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl_sys::*;

use crate::objects::owner;
use crate::{Buffer, Context, Device, Event, Memory, Queue, check, cl, create, info, info_list, info_text};

owner!(Program, clReleaseProgram, clGetProgramInfo);
owner!(Kernel, clReleaseKernel, clGetKernelInfo);

#[derive(Debug)]
pub struct BuildFailure {
    pub status: cl_int,
    pub log: String,
}

impl Context {
    /// A program that is not built yet.
    pub fn source(&self, source: impl AsRef<[u8]>) -> Program {
        let (text, length) = (source.as_ref().as_ptr().cast(), source.as_ref().len());
        let text = if length == 0 { c"".as_ptr() } else { text };
        // SAFETY: the text has this length.
        unsafe { Program::from_raw(create!(clCreateProgramWithSource(self.raw(), 1, &mut { text }, &length)).unwrap()) }
    }

    pub fn try_build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program, BuildFailure> {
        let program = self.source(source);
        program.try_build(options).map(|()| program)
    }

    #[track_caller]
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        self.try_build(source, options).unwrap_or_else(|failure| panic!("error {}:\n{}", failure.status, failure.log))
    }
}

impl Program {
    pub fn try_build(&self, options: &str) -> Result<(), BuildFailure> {
        let options = CString::new(options).unwrap();
        // SAFETY: the program is live and the options are a C string.
        match unsafe { cl!(clBuildProgram(self.raw(), 0, null(), options.as_ptr(), None, null_mut())) } {
            CL_SUCCESS => Ok(()),
            status => Err(BuildFailure { status, log: self.log() }),
        }
    }

    pub fn log(&self) -> String {
        let device = self.info_list::<usize>(CL_PROGRAM_DEVICES)[0] as cl_device_id;
        // SAFETY: the `info` function passes valid pointers.
        info_text(|a, b, c| unsafe { cl!(clGetProgramBuildInfo(self.raw(), device, CL_PROGRAM_BUILD_LOG, a, b, c)) })
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        // SAFETY: the program is live and the name is a C string.
        unsafe { Kernel::from_raw(create!(clCreateKernel(self.raw(), CString::new(name).unwrap().as_ptr())).unwrap()) }
    }
}

/// A `local` argument of this many bytes.
pub struct Local(pub usize);

/// A kernel argument: a number, an array as a vector or struct, [`Local`], a memory object, or a `Vec`.
///
/// A `Vec` is for [`run`] alone, which copies it to a buffer and back.
pub trait Arg {
    /// The size and value for `clSetKernelArg`.
    fn value(&self) -> (usize, *const c_void);

    fn contents(&mut self) -> Option<&mut [u8]> {
        None
    }
}

macro_rules! by_value {
    ($($kind:ty),*) => {$(
        impl Arg for $kind {
            fn value(&self) -> (usize, *const c_void) {
                (size_of::<Self>(), std::ptr::from_ref(self).cast())
            }
        }
    )*};
}
by_value!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, Memory);

impl<T: Pod, const N: usize> Arg for [T; N] {
    fn value(&self) -> (usize, *const c_void) {
        (size_of::<Self>(), self.as_ptr().cast())
    }
}

impl<T> Arg for Buffer<T> {
    fn value(&self) -> (usize, *const c_void) {
        Memory::value(self)
    }
}

impl Arg for Local {
    fn value(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

impl<T: Pod> Arg for Vec<T> {
    fn value(&self) -> (usize, *const c_void) {
        panic!("only `run` takes a Vec; make a buffer of it")
    }

    fn contents(&mut self) -> Option<&mut [u8]> {
        Some(bytemuck::cast_slice_mut(self))
    }
}

impl Kernel {
    pub fn try_set_arg(&self, index: usize, argument: &dyn Arg) -> cl_int {
        let (size, value) = argument.value();
        // SAFETY: the value has this size.
        unsafe { cl!(clSetKernelArg(self.raw(), index as u32, size, value)) }
    }

    #[track_caller]
    pub fn set_args(&self, arguments: &[&dyn Arg]) -> &Self {
        for (index, argument) in arguments.iter().enumerate() {
            check(self.try_set_arg(index, *argument));
        }
        self
    }

    /// Launches with `Vec` arguments copied to buffers, waits, and copies them back.
    #[track_caller]
    pub fn run(&self, context: &Context, range: impl Into<Range>, arguments: &mut [&mut dyn Arg]) {
        let buffers: Vec<_> = arguments.iter_mut().map(|argument| Some(context.buffer(argument.contents()?))).collect();
        for (index, (argument, buffer)) in arguments.iter().zip(&buffers).enumerate() {
            check(self.try_set_arg(index, buffer.as_ref().map_or(&**argument, |buffer| buffer)));
        }
        let queue = context.queue_on(&Device::root(), 0);
        queue.launch(self, range).wait();
        for (argument, buffer) in arguments.iter_mut().zip(buffers) {
            if let Some((contents, buffer)) = argument.contents().zip(buffer) {
                contents.copy_from_slice(&queue.read(&buffer));
            }
        }
    }
}

/// An index space. It converts from `global` or `(global, local)`, each a number or an array.
#[derive(Clone, Debug, Default)]
pub struct Range {
    pub global: Vec<usize>,
    /// Empty to leave the choice to the runtime.
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

impl From<usize> for Range {
    fn from(global: usize) -> Self {
        [global].into()
    }
}

impl From<(usize, usize)> for Range {
    fn from((global, local): (usize, usize)) -> Self {
        ([global], [local]).into()
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    fn from(global: [usize; N]) -> Self {
        Self { global: global.into(), ..Self::default() }
    }
}

impl<const N: usize> From<([usize; N], [usize; N])> for Range {
    fn from((global, local): ([usize; N], [usize; N])) -> Self {
        Self { local: local.into(), ..global.into() }
    }
}

impl Queue {
    pub fn try_launch(&self, kernel: &Kernel, range: impl Into<Range>, after: &[&Event]) -> Result<Event, cl_int> {
        let range = range.into();
        let dimensions = range.global.len();
        let [offset, global, local] = [&range.offset, &range.global, &range.local]
            .map(|sizes| if sizes.is_empty() { null() } else { sizes[..dimensions].as_ptr() });
        // SAFETY: each array has this many dimensions.
        self.try_enqueue(after, |queue, count, waits, event| unsafe {
            cl!(clEnqueueNDRangeKernel(
                queue,
                kernel.raw(),
                dimensions as u32,
                offset,
                global,
                local,
                count,
                waits,
                event
            ))
        })
    }

    #[track_caller]
    pub fn launch(&self, kernel: &Kernel, range: impl Into<Range>) -> Event {
        self.try_launch(kernel, range, &[]).unwrap()
    }
}

/// Builds `source` in a context of its own, and runs its kernel `k` as [`Kernel::run`] does.
#[track_caller]
pub fn run(source: &str, options: &str, range: impl Into<Range>, arguments: &mut [&mut dyn Arg]) {
    let context = Context::root();
    context.build(source, options).kernel("k").run(&context, range, arguments);
}
