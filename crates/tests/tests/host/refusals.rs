//! Bad input gets the specification's error code and a message that names the cause, and changes nothing.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use weft_tests::sys::*;
use weft_tests::*;

const STORE: &str = "kernel void k(global int *target, int value) { target[get_global_id(0)] = value; }";

#[test]
fn a_handle_of_the_wrong_kind_is_refused_by_every_kind_of_call() {
    let context = Context::root();
    let (program, queue, buffer, event) =
        (context.build(STORE, ""), context.queue(), context.buffer(&[0]), context.user_event());
    let kernel = program.kernel("k");
    type Retain = unsafe fn(*mut c_void) -> cl_int;
    // SAFETY: every handle is null or a live object.
    let kinds: [(*mut c_void, Retain, cl_int); 6] = unsafe {
        [
            (context.raw(), |handle| cl!(clRetainContext(handle)), CL_INVALID_CONTEXT),
            (program.raw(), |handle| cl!(clRetainProgram(handle)), CL_INVALID_PROGRAM),
            (kernel.raw(), |handle| cl!(clReleaseKernel(handle)), CL_INVALID_KERNEL),
            (queue.raw(), |handle| cl!(clFinish(handle)), CL_INVALID_COMMAND_QUEUE),
            (buffer.raw(), |handle| cl!(clReleaseMemObject(handle)), CL_INVALID_MEM_OBJECT),
            (event.raw(), |handle| cl!(clWaitForEvents(1, &handle)), CL_INVALID_EVENT),
        ]
    };
    for (own, call, code) in kinds {
        for handle in kinds.iter().map(|kind| kind.0).chain([null_mut()]).filter(|&handle| handle != own) {
            // SAFETY: as above.
            assert_eq!(unsafe { call(handle) }, code);
        }
    }
    for not_a_buffer in [queue.raw() as u64, 1 << 20, 1.5f64.to_bits(), -8i64 as u64] {
        assert_eq!(kernel.try_set_arg(0, &not_a_buffer), CL_INVALID_MEM_OBJECT);
    }
}

#[test]
fn the_contexts_callback_hears_which_argument_was_wrong_and_why() {
    static HEARD: Mutex<String> = Mutex::new(String::new());
    unsafe extern "C" fn listen(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the message is a C string.
        *HEARD.lock().unwrap() = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    }
    // SAFETY: the list holds one live device.
    let context = unsafe {
        Context::from_raw(create!(clCreateContext(null(), 1, &Device::root().raw(), Some(listen), null_mut())).unwrap())
    };
    let (kernel, queue, buffer) = (context.build(STORE, "").kernel("k"), context.queue(), context.buffer(&[3; 6]));
    let refused = |status: cl_int, code: cl_int, words: &str| {
        let heard = HEARD.lock().unwrap();
        assert!(status == code && heard.contains(words), "{status}: {heard}");
    };
    let launch = |range: (usize, usize)| queue.try_launch(&kernel, range, &[]).unwrap_err();
    refused(kernel.try_set_arg(1, &1u64), CL_INVALID_ARG_SIZE, "argument 1 (value) takes 4 bytes, not 8");
    refused(launch((6, 2)), CL_INVALID_KERNEL_ARGS, "argument 0 has not been set");
    kernel.set_args(&[&buffer, &1]);
    refused(launch((6, 4)), CL_INVALID_WORK_GROUP_SIZE, "does not divide the global size");
    refused(queue.try_read::<i32>(&Context::root().buffer(&[0])).unwrap_err(), CL_INVALID_CONTEXT, "another context");
    // SAFETY: the call must refuse the range.
    let copy = unsafe {
        cl!(clEnqueueCopyBuffer(queue.raw(), buffer.raw(), buffer.raw(), usize::MAX, 0, 8, 0, null(), null_mut()))
    };
    refused(copy, CL_INVALID_VALUE, "do not lie in the 24 bytes of src_buffer");
    assert_eq!(queue.read(&buffer), [3; 6]);
    drop(buffer);
    refused(launch((6, 2)), CL_INVALID_KERNEL_ARGS, "the memory of argument 0 has been released");
}

#[test]
fn nothing_can_write_to_an_immutable_buffer() {
    let (context, mut contents) = (Context::root(), [1, 2]);
    let (flags, host) = (CL_MEM_IMMUTABLE_EXT | CL_MEM_COPY_HOST_PTR, contents.as_mut_ptr().cast());
    let (queue, other) = (context.queue(), context.buffer(&[8, 9]));
    // SAFETY: `host` has eight bytes, as both buffers do.
    unsafe {
        let buffer = Memory::from_raw(create!(clCreateBuffer(context.raw(), flags, 8, host)).unwrap());
        let (queue_handle, target) = (queue.raw(), buffer.raw());
        let writes = [
            cl!(clEnqueueWriteBuffer(queue_handle, target, CL_TRUE, 4, 4, host, 0, null(), null_mut())),
            cl!(clEnqueueFillBuffer(queue_handle, target, host, 4, 0, 8, 0, null(), null_mut())),
            cl!(clEnqueueCopyBuffer(queue_handle, other.raw(), target, 0, 0, 8, 0, null(), null_mut())),
        ];
        assert_eq!(writes, [CL_INVALID_OPERATION; 3]);
        assert_eq!(context.build(STORE, "").kernel("k").try_set_arg(0, &buffer), CL_INVALID_ARG_VALUE);
        assert_eq!(queue.try_read::<i32>(&buffer).unwrap(), [1, 2]);
    }
}
