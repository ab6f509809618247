//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use opencl_sys::*;
use weft_entry::entry;

use crate::device::Device;
use crate::ffi::{
    Destructor, Destructors, Handle, Kind, List, Object, Properties, Query, Result, Tag, UserData, ensure, pairs,
};
use crate::memory::shared::Allocations;
use crate::platform::Platform;
use crate::queue::Roster;

type Notify = unsafe extern "C" fn(message: *const c_char, details: *const c_void, size: usize, user_data: UserData);

pub struct Context {
    pub devices: Vec<Arc<Object<Device>>>,
    pub allocations: Allocations,
    pub queues: Roster,
    properties: Vec<u64>,
    listener: Option<(Notify, UserData)>,
    destructors: Destructors,
}

impl Kind for Context {
    const TAG: Tag = Tag::Context;
    const INVALID: (cl_int, &str) = (CL_INVALID_CONTEXT, "context");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(object)
    }
}

impl Context {
    fn create(
        properties: Properties,
        devices: impl FnOnce() -> Result<Vec<&'static Object<Device>>>,
        notify: Option<Notify>,
        user_data: UserData,
    ) -> Result<Arc<Object<Self>>> {
        let known = [CL_CONTEXT_PLATFORM as u64, CL_CONTEXT_INTEROP_USER_SYNC as u64];
        let properties = properties.read(&known, CL_INVALID_PROPERTY)?;
        for (name, value) in pairs(&properties) {
            if name == CL_CONTEXT_PLATFORM as u64 {
                let is_ours = value == Platform::get().handle().as_pointer() as u64;
                ensure!(is_ours, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not this platform");
            } else {
                ensure!(value <= 1, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false");
            }
        }
        user_data.check_has_callback(notify.is_some())?;
        let mut distinct: Vec<Arc<Object<Device>>> = Vec::new();
        for device in devices()? {
            if !distinct.iter().any(|earlier| earlier.is(device)) {
                distinct.push(device.share());
            }
        }
        Ok(Object::new(Self {
            devices: distinct,
            allocations: Allocations::default(),
            queues: Roster::default(),
            properties,
            listener: notify.map(|notify| (notify, user_data)),
            destructors: Destructors::default(),
        }))
    }

    /// Tells the host's callback of an error.
    pub fn notify(&self, message: &str) {
        if let (Some((notify, user_data)), Ok(message)) = (self.listener, CString::new(message)) {
            // SAFETY: the host gave this function for these arguments.
            unsafe { notify(message.as_ptr(), ptr::null(), 0, user_data) };
        }
    }
}

impl Object<Context> {
    /// Fails unless `other`, the context of the argument `label`, is this one.
    pub fn check_same(&self, other: &Self, label: &str) -> Result<()> {
        ensure!(self.is(other), CL_INVALID_CONTEXT, "{label} belongs to another context");
        Ok(())
    }
}

pub fn handles(devices: &[Arc<Object<Device>>]) -> Vec<Handle<Device>> {
    devices.iter().map(|device| device.handle()).collect()
}

#[entry]
fn clCreateContext(
    properties: Properties,
    devices: List<Handle<Device>>,
    notify: Option<Notify>,
    user_data: UserData,
) -> Result<Arc<Object<Context>>> {
    Context::create(properties, || devices.objects("devices"), notify, user_data)
}

#[entry]
fn clCreateContextFromType(
    properties: Properties,
    kind: cl_device_type,
    notify: Option<Notify>,
    user_data: UserData,
) -> Result<Arc<Object<Context>>> {
    Context::create(properties, || Ok(vec![Device::of_type(kind)?]), notify, user_data)
}

#[entry]
fn clRetainContext(context: &Object<Context>) -> Result<()> {
    context.retain()
}

#[entry]
fn clReleaseContext(context: Handle<Context>) -> Result<()> {
    context.release()
}

#[entry]
fn clGetContextInfo(context: &Object<Context>, name: cl_context_info, query: Query) -> Result<()> {
    match name {
        CL_CONTEXT_REFERENCE_COUNT => query.put(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => query.put(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => query.put_all(&handles(&context.devices)),
        CL_CONTEXT_PROPERTIES => query.put_all(&context.properties),
        _ => query.unknown(name),
    }
}

#[entry]
fn clSetContextDestructorCallback(
    context: &Object<Context>,
    callback: Option<Destructor>,
    user_data: UserData,
) -> Result<()> {
    context.destructors.add(context, callback, user_data)
}
