//! Devices, contexts, queues, memory and events that release themselves.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use bytemuck::Pod;
use opencl_sys::*;

use crate::{check, cl, create, entry_point, info, info_list, info_text};

/// Defines the owner of one reference to an object, and its queries.
macro_rules! owner {
    ($name:ident, $release:ident, $query:ident) => {
        #[repr(transparent)]
        #[derive(Debug, PartialEq)]
        pub struct $name(usize);

        impl $name {
            /// Takes over one reference.
            ///
            /// # Safety
            /// `handle` must be an object of this kind.
            pub unsafe fn from_raw(handle: *mut std::ffi::c_void) -> Self {
                Self(handle as usize)
            }

            pub fn raw(&self) -> *mut std::ffi::c_void {
                self.0 as _
            }

            fn query(&self, name: u32) -> impl Fn(usize, *mut std::ffi::c_void, *mut usize) -> i32 {
                // SAFETY: the object is live, and the `info` functions pass valid pointers.
                move |size, value, size_ret| unsafe { cl!($query(self.raw(), name, size, value, size_ret)) }
            }

            #[track_caller]
            pub fn info<T: Pod>(&self, name: u32) -> T {
                info(self.query(name))
            }

            #[track_caller]
            pub fn info_list<T: Pod>(&self, name: u32) -> Vec<T> {
                info_list(self.query(name))
            }

            #[track_caller]
            pub fn info_text(&self, name: u32) -> String {
                info_text(self.query(name))
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: we own this reference.
                check(unsafe { cl!($release(self.raw())) });
            }
        }
    };
}
pub(crate) use owner;

owner!(Device, clReleaseDevice, clGetDeviceInfo);
owner!(Context, clReleaseContext, clGetContextInfo);
owner!(Queue, clReleaseCommandQueue, clGetCommandQueueInfo);
owner!(Memory, clReleaseMemObject, clGetMemObjectInfo);
owner!(Event, clReleaseEvent, clGetEventInfo);

pub fn platform() -> cl_platform_id {
    // The loader's first call is not safe to race.
    static PLATFORM: LazyLock<usize> = LazyLock::new(|| {
        type List = unsafe extern "C" fn(u32, *mut usize, *mut u32) -> cl_int;
        let mut platform = 0;
        // SAFETY: this is the function's type, and there is room for one platform.
        check(unsafe {
            std::mem::transmute::<usize, List>(entry_point("clGetPlatformIDs"))(1, &mut platform, null_mut())
        });
        platform
    });
    *PLATFORM as _
}

impl Device {
    pub fn root() -> Self {
        let mut device = null_mut();
        // SAFETY: there is room for one device.
        check(unsafe { cl!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut())) });
        Self(device as usize)
    }

    pub fn compute_units(&self) -> usize {
        self.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS) as usize
    }

    /// The terminator is added.
    pub fn try_partition(&self, properties: &[isize]) -> Result<Vec<Self>, cl_int> {
        let properties = [properties, &[0, 0]].concat();
        let (mut parts, mut count) = (vec![null_mut(); self.compute_units()], 0);
        let (room, list) = (parts.len() as u32, parts.as_mut_ptr());
        // SAFETY: the list is terminated, and `parts` has this much room.
        match unsafe { cl!(clCreateSubDevices(self.raw(), properties.as_ptr(), room, list, &mut count)) } {
            CL_SUCCESS => Ok(parts[..count as usize].iter().map(|&part| Self(part as usize)).collect()),
            error => Err(error),
        }
    }

    /// One sub-device for each compute unit.
    pub fn units(&self) -> Vec<Self> {
        self.try_partition(&[CL_DEVICE_PARTITION_EQUALLY, 1]).unwrap()
    }
}

impl Context {
    pub fn of(devices: &[&Device]) -> Self {
        let devices: Vec<_> = devices.iter().map(|device| device.raw()).collect();
        // SAFETY: the devices are live.
        let context =
            unsafe { create!(clCreateContext(null(), devices.len() as u32, devices.as_ptr(), None, null_mut())) };
        Self(context.unwrap() as usize)
    }

    /// A new context of the root device.
    pub fn root() -> Self {
        Self::of(&[&Device::root()])
    }

    /// An in-order queue on the root device.
    pub fn queue(&self) -> Queue {
        self.queue_on(&Device::root(), 0)
    }

    pub fn queue_on(&self, device: &Device, properties: cl_command_queue_properties) -> Queue {
        // SAFETY: both objects are live.
        Queue(unsafe { create!(clCreateCommandQueue(self.raw(), device.raw(), properties)) }.unwrap() as usize)
    }

    /// A buffer that holds a copy of `values`.
    pub fn buffer<T: Pod>(&self, values: &[T]) -> Buffer<T> {
        let (size, host) = (size_of_val(values), values.as_ptr() as *mut c_void);
        // SAFETY: the values are only read.
        let memory = unsafe { create!(clCreateBuffer(self.raw(), CL_MEM_COPY_HOST_PTR, size, host)) };
        Buffer(Memory(memory.unwrap() as usize), PhantomData)
    }

    pub fn pipe(&self, packet_bytes: u32, max_packets: u32) -> Memory {
        // SAFETY: the context is live.
        Memory(unsafe { create!(clCreatePipe(self.raw(), 0, packet_bytes, max_packets, null())) }.unwrap() as usize)
    }

    /// An image that holds a copy of `pixels`. `size` is the width, the height, and the depth or the layers.
    pub fn image<T: Pod>(&self, kind: u32, (order, data_type): (u32, u32), size: [usize; 3], pixels: &[T]) -> Memory {
        let format = cl_image_format { image_channel_order: order, image_channel_data_type: data_type };
        // SAFETY: zeros are a valid description.
        let mut description: cl_image_desc = unsafe { std::mem::zeroed() };
        [description.image_width, description.image_height, description.image_depth] = size;
        (description.image_type, description.image_array_size) = (kind, size[2]);
        // Enough for the largest pixels, so that a short slice is never overrun.
        let mut bytes = bytemuck::cast_slice::<T, u8>(pixels).to_vec();
        bytes.resize(16 * size.iter().product::<usize>(), 0);
        let (flags, host) = (CL_MEM_COPY_HOST_PTR, bytes.as_mut_ptr().cast());
        // SAFETY: `host` holds a whole image.
        Memory(unsafe { create!(clCreateImage(self.raw(), flags, &format, &description, host)) }.unwrap() as usize)
    }

    pub fn user_event(&self) -> Event {
        // SAFETY: the context is live.
        Event(unsafe { create!(clCreateUserEvent(self.raw())) }.unwrap() as usize)
    }
}

pub struct Buffer<T>(Memory, PhantomData<T>);

impl<T> Deref for Buffer<T> {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.0
    }
}

impl Queue {
    /// Makes an enqueue, given a closure that supplies all but its last three arguments.
    pub fn try_enqueue(
        &self,
        after: &[&Event],
        enqueue: impl FnOnce(cl_command_queue, u32, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result<Event, cl_int> {
        let (waits, mut event) = (after.iter().map(|event| event.raw()).collect::<Vec<_>>(), null_mut());
        match enqueue(
            self.raw(),
            waits.len() as u32,
            if waits.is_empty() { null() } else { waits.as_ptr() },
            &mut event,
        ) {
            CL_SUCCESS => Ok(Event(event as usize)),
            error => Err(error),
        }
    }

    pub fn try_read<T: Pod>(&self, memory: &Memory) -> Result<Vec<T>, cl_int> {
        let size = memory.info::<usize>(CL_MEM_SIZE);
        let mut values = vec![T::zeroed(); size / size_of::<T>()];
        let (size, host) = (size_of_val(&*values), values.as_mut_ptr().cast());
        // SAFETY: `values` has this size, and the read blocks.
        self.try_enqueue(&[], |queue, count, waits, event| unsafe {
            cl!(clEnqueueReadBuffer(queue, memory.raw(), CL_TRUE, 0, size, host, count, waits, event))
        })?;
        Ok(values)
    }

    #[track_caller]
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        self.try_read(buffer).unwrap()
    }

    #[track_caller]
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, values: &[T]) {
        let (size, host) = (size_of_val(values), values.as_ptr().cast());
        // SAFETY: `values` has this size, and the write blocks.
        check(unsafe {
            cl!(clEnqueueWriteBuffer(self.raw(), buffer.raw(), CL_TRUE, 0, size, host, 0, null(), null_mut()))
        });
    }

    /// The pixels of `region` from the image's origin, without gaps.
    pub fn read_image<T: Pod>(&self, image: &Memory, region: [usize; 3]) -> Vec<T> {
        // SAFETY: the `info` function passes valid pointers.
        let pixel: usize = info(|a, b, c| unsafe { cl!(clGetImageInfo(image.raw(), CL_IMAGE_ELEMENT_SIZE, a, b, c)) });
        let mut values = vec![T::zeroed(); (pixel * region.iter().product::<usize>()).div_ceil(size_of::<T>())];
        let (origin, host) = ([0; 3], values.as_mut_ptr().cast());
        // SAFETY: `values` holds the region, and the read blocks.
        let read = self.try_enqueue(&[], |queue, count, waits, event| unsafe {
            let (origin, region) = (origin.as_ptr(), region.as_ptr());
            cl!(clEnqueueReadImage(queue, image.raw(), CL_TRUE, origin, region, 0, 0, host, count, waits, event))
        });
        read.unwrap();
        values
    }

    /// Runs a closure as a native kernel.
    pub fn call(&self, after: &[&Event], function: impl FnOnce() + Send + 'static) -> Event {
        type Function = Box<dyn FnOnce() + Send>;
        unsafe extern "C" fn run(block: *mut c_void) {
            // SAFETY: the block is a copy of `boxed`, which runs at most once.
            unsafe { Box::from_raw(block.cast::<*mut Function>().read())() }
        }
        let mut boxed = Box::into_raw(Box::new(Box::new(function) as Function));
        // SAFETY: the block is one pointer.
        let event = self.try_enqueue(after, |queue, count, waits, event| unsafe {
            cl!(clEnqueueNativeKernel(
                queue,
                Some(run),
                (&raw mut boxed).cast(),
                8,
                0,
                null(),
                null_mut(),
                count,
                waits,
                event
            ))
        });
        event.unwrap()
    }

    pub fn marker(&self, after: &[&Event]) -> Event {
        // SAFETY: the arguments are those of `try_enqueue`.
        self.try_enqueue(after, |a, b, c, d| unsafe { cl!(clEnqueueMarkerWithWaitList(a, b, c, d)) }).unwrap()
    }

    pub fn barrier(&self, after: &[&Event]) -> Event {
        // SAFETY: the arguments are those of `try_enqueue`.
        self.try_enqueue(after, |a, b, c, d| unsafe { cl!(clEnqueueBarrierWithWaitList(a, b, c, d)) }).unwrap()
    }

    pub fn flush(&self) {
        // SAFETY: the queue is live.
        check(unsafe { cl!(clFlush(self.raw())) });
    }

    pub fn finish(&self) {
        // SAFETY: the queue is live.
        check(unsafe { cl!(clFinish(self.raw())) });
    }
}

impl Event {
    pub fn try_wait(&self) -> cl_int {
        // SAFETY: the event is live.
        unsafe { cl!(clWaitForEvents(1, &self.raw())) }
    }

    #[track_caller]
    pub fn wait(&self) {
        check(self.try_wait());
    }

    pub fn status(&self) -> cl_int {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    pub fn set_status(&self, status: cl_int) {
        // SAFETY: the event is live.
        check(unsafe { cl!(clSetUserEventStatus(self.raw(), status)) });
    }

    /// Calls `function` with the final status.
    pub fn on_complete(&self, function: impl FnOnce(cl_int) + Send + 'static) {
        type Function = Box<dyn FnOnce(cl_int) + Send>;
        unsafe extern "C" fn run(_: cl_event, status: cl_int, boxed: *mut c_void) {
            // SAFETY: this is `boxed`, and a callback runs once.
            unsafe { Box::from_raw(boxed.cast::<Function>())(status) }
        }
        let boxed = Box::into_raw(Box::new(Box::new(function) as Function));
        // SAFETY: the event is live.
        check(unsafe { cl!(clSetEventCallback(self.raw(), CL_COMPLETE, Some(run), boxed.cast())) });
    }
}
