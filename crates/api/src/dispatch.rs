//! The one list of entry points, which yields the loader's dispatch table and the look-ups by name.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr;

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::*;

#[repr(transparent)]
pub struct Dispatch(cl_icd_dispatch);

// SAFETY: the table holds only function addresses, and never changes.
unsafe impl Sync for Dispatch {}

/// Marks two slots, which no loader calls, as those of `cl_khr_icd` 2.0.
const ICD2_TAG: isize = isize::from_be_bytes(*b"OPENCL31");

/// `slots` have their own names in a module. `aliases` are served by the function before them. `unslotted` ones are
/// found only by name, and so are `renamed` ones.
macro_rules! entry_points {
    (
        slots { $($($module:ident)::+ { $($name:ident)* })* }
        aliases { $($function:path { $($alias:ident)* })* }
        unslotted { $($($home:ident)::+ { $($unslotted:ident)* })* }
        renamed { $($extension:ident = $served_by:path,)* }
    ) => {
        mod slots {
            use crate::*;
            $(pub use $($module)::+::{$($name),*};)*
            $(pub use $($home)::+::{$($unslotted),*};)*
        }

        #[allow(clippy::missing_transmute_annotations)]
        // SAFETY: each function has the C signature of its slot.
        pub static DISPATCH: Dispatch = Dispatch(unsafe {
            cl_icd_dispatch {
                clGetPlatformIDs_icd2_tag: ICD2_TAG,
                clUnloadCompiler_icd2_tag: ICD2_TAG,
                $($($name: transmute(slots::$name as *const ()),)*)*
                $($($alias: transmute($function as *const ()),)*)*
            }
        });

        /// Null for an unknown name.
        pub fn any_function(name: &[u8]) -> *mut c_void {
            let functions: &[(&str, *mut c_void)] = &[
                $($((stringify!($name), slots::$name as _),)*)*
                $($((stringify!($alias), $function as _),)*)*
                $($((stringify!($unslotted), slots::$unslotted as _),)*)*
                $((stringify!($extension), $served_by as _),)*
            ];
            functions.iter().find(|row| row.0.as_bytes() == name).map_or(ptr::null_mut(), |row| row.1)
        }
    };
}

entry_points! {
    slots {
        context { clCreateContext clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
            clSetContextDestructorCallback }
        device::info { clGetDeviceInfo }
        device { clGetDeviceIDs clRetainDevice clReleaseDevice clGetDeviceAndHostTimer clGetHostTimer }
        device::partition { clCreateSubDevices clCreateSubDevicesEXT }
        event { clCreateUserEvent clSetUserEventStatus clRetainEvent clReleaseEvent clWaitForEvents clGetEventInfo
            clSetEventCallback clGetEventProfilingInfo }
        image::create { clCreateImageWithProperties clCreateImage clCreateImage2D clCreateImage3D }
        image { clGetSupportedImageFormats clGetImageInfo }
        image::sampler { clCreateSampler clCreateSamplerWithProperties clRetainSampler clReleaseSampler
            clGetSamplerInfo }
        image::transfer { clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage
            clEnqueueFillImage clEnqueueMapImage clEnqueueReadImage clEnqueueWriteImage }
        kernel::info { clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo clGetKernelSubGroupInfo }
        kernel::launch { clEnqueueNDRangeKernel clEnqueueTask clGetKernelSuggestedLocalWorkSize
            clEnqueueNativeKernel }
        kernel { clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel }
        kernel::arguments { clSetKernelArg clSetKernelArgSVMPointer clSetKernelExecInfo }
        memory::buffer { clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer }
        memory::mapping { clEnqueueMapBuffer clEnqueueUnmapMemObject }
        memory { clRetainMemObject clReleaseMemObject clSetMemObjectDestructorCallback clGetMemObjectInfo
            clEnqueueMigrateMemObjects }
        memory::pipe { clCreatePipe clGetPipeInfo }
        memory::svm { clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap
            clEnqueueSVMUnmap clEnqueueSVMMigrateMem }
        memory::transfer { clEnqueueCopyBuffer clEnqueueCopyBufferRect clEnqueueFillBuffer clEnqueueReadBuffer
            clEnqueueReadBufferRect clEnqueueWriteBuffer clEnqueueWriteBufferRect }
        platform { clGetPlatformInfo clGetExtensionFunctionAddress
            clGetExtensionFunctionAddressForPlatform clUnloadPlatformCompiler }
        program::build { clBuildProgram clCompileProgram clLinkProgram }
        program { clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithBuiltInKernels
            clCreateProgramWithIL clSetProgramSpecializationConstant clSetProgramReleaseCallback clRetainProgram
            clReleaseProgram clGetProgramInfo clGetProgramBuildInfo }
        queue { clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue clReleaseCommandQueue
            clGetCommandQueueInfo clSetCommandQueueProperty clSetDefaultDeviceCommandQueue clFlush clFinish }
        queue::order { clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList clEnqueueMarker clEnqueueBarrier
            clEnqueueWaitForEvents }
    }
    aliases {
        device::clRetainDevice { clRetainDeviceEXT }
        device::clReleaseDevice { clReleaseDeviceEXT }
        kernel::info::clGetKernelSubGroupInfo { clGetKernelSubGroupInfoKHR }
        unsupported::interop_call { clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects
            clEnqueueReleaseGLObjects clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR
            clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR clGetDeviceIDsFromD3D11KHR
            clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR clGetDeviceIDsFromDX9MediaAdapterKHR
            clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR clEnqueueAcquireEGLObjectsKHR
            clEnqueueReleaseEGLObjectsKHR }
        unsupported::interop_create_2 { clCreateEventFromGLsyncKHR }
        unsupported::interop_create_3 { clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromD3D10BufferKHR
            clCreateFromD3D11BufferKHR clCreateEventFromEGLSyncKHR }
        unsupported::interop_create_4 { clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
            clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR }
        unsupported::interop_create_5 { clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateFromGLTexture
            clCreateFromDX9MediaSurfaceKHR clCreateFromEGLImageKHR }
    }
    unslotted {
        command_buffer { clCreateCommandBufferKHR clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR
            clRetainCommandBufferKHR clReleaseCommandBufferKHR clGetCommandBufferInfoKHR }
        command_buffer::dispatch { clCommandNDRangeKernelKHR clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR }
        command_buffer::record { clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR
            clCommandCopyBufferToImageKHR clCommandCopyImageKHR clCommandCopyImageToBufferKHR clCommandFillBufferKHR
            clCommandFillImageKHR clCommandSVMMemcpyKHR clCommandSVMMemFillKHR }
        kernel::arguments { clSetKernelArgDevicePointerEXT }
        memory::unified { clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemBlockingFreeINTEL
            clGetMemAllocInfoINTEL clEnqueueMemFillINTEL clEnqueueMemsetINTEL clEnqueueMemcpyINTEL
            clEnqueueMigrateMemINTEL clEnqueueMemAdviseINTEL }
        platform { clGetPlatformIDs clUnloadCompiler clIcdGetPlatformIDsKHR clIcdGetFunctionAddressForPlatformKHR
            clIcdSetPlatformDispatchDataKHR }
        semaphore { clCreateSemaphoreWithPropertiesKHR clEnqueueWaitSemaphoresKHR clEnqueueSignalSemaphoresKHR
            clGetSemaphoreInfoKHR clGetSemaphoreHandleForTypeKHR clRetainSemaphoreKHR clReleaseSemaphoreKHR }
    }
    renamed {
        clMemFreeINTEL = memory::svm::clSVMFree,
        clSetKernelArgMemPointerINTEL = kernel::arguments::clSetKernelArgSVMPointer,
        clCreateCommandQueueWithPropertiesKHR = queue::clCreateCommandQueueWithProperties,
        clCreateProgramWithILKHR = program::clCreateProgramWithIL,
        clGetKernelSuggestedLocalWorkSizeKHR = kernel::launch::clGetKernelSuggestedLocalWorkSize,
    }
}

/// Null unless `name` belongs to an extension on offer, or is the one core function that loaders look up this way.
pub fn extension_function(name: &[u8]) -> *mut c_void {
    let has = |part: &&str| name.windows(part.len()).any(|window| window == part.as_bytes());
    let is_interop = ["GL", "D3D", "DX9"].iter().any(has);
    let is_listed = ["KHR", "EXT", "INTEL", "clGetPlatformInfo"].iter().any(has);
    if is_listed && !is_interop { any_function(name) } else { ptr::null_mut() }
}
