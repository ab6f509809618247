//! The root device and its sub-devices.

pub mod info;
pub mod partition;

use std::sync::{Arc, LazyLock};

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::{Partition, clock};

use crate::context::Context;
use crate::ffi::{Handle, Kind, Object, Out, Result, Sink, Tag, ensure};
use crate::platform::Platform;

pub struct Device {
    /// `None` for the root device, which is not looked into until it is used.
    part: Option<Part>,
}

struct Part {
    parent: Arc<Object<Device>>,
    partition: Partition,
    units: Arc<weft_runtime::Device>,
}

impl Kind for Device {
    const TAG: Tag = Tag::Device;
    const INVALID: (cl_int, &str) = (CL_INVALID_DEVICE, "device");

    fn context_of(_: &Object<Self>) -> Option<&Object<Context>> {
        None
    }
}

impl Device {
    /// The root device, if it is of the type.
    pub fn of_type(kind: cl_device_type) -> Result<&'static Object<Self>> {
        static ROOT: LazyLock<Arc<Object<Device>>> = LazyLock::new(|| Object::new(Device { part: None }));
        let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
        let known = ours | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
        let is_valid = kind == CL_DEVICE_TYPE_ALL || (kind != 0 && kind & !known == 0);
        ensure!(is_valid, CL_INVALID_DEVICE_TYPE, "device_type {kind:#x} is not valid");
        ensure!(kind & ours != 0, CL_DEVICE_NOT_FOUND, "device_type {kind:#x} does not include CL_DEVICE_TYPE_CPU");
        Ok(&ROOT)
    }

    pub fn units(&self) -> &Arc<weft_runtime::Device> {
        self.part.as_ref().map_or_else(|| weft_runtime::Device::root(), |part| &part.units)
    }

    fn parent(&self) -> Option<&Arc<Object<Self>>> {
        self.part.as_ref().map(|part| &part.parent)
    }
}

impl Object<Device> {
    /// Fails unless this device, or one that it was cut from, is among the `devices` of `owner`.
    pub fn check_within(&self, devices: &[Arc<Self>], owner: &str) -> Result<()> {
        let mut lineage = std::iter::successors(Some(self), |device| device.parent().map(|parent| &**parent));
        let is_within = lineage.any(|ancestor| devices.iter().any(|device| device.is(ancestor)));
        ensure!(is_within, CL_INVALID_DEVICE, "the device does not belong to the {owner}");
        Ok(())
    }
}

#[entry]
fn clGetDeviceIDs(platform: Handle<Platform>, kind: cl_device_type, devices: Sink<Handle<Device>>) -> Result<()> {
    Platform::check(platform)?;
    let found = Device::of_type(kind);
    devices.check_is_useful()?;
    devices.fill(found.iter().map(|device| device.handle()));
    found.map(drop)
}

#[entry]
fn clRetainDevice(device: &Object<Device>) -> Result<()> {
    if device.part.is_some() { device.retain() } else { Ok(()) }
}

#[entry]
fn clReleaseDevice(device: Handle<Device>) -> Result<()> {
    if device.get("device")?.part.is_some() { device.release() } else { Ok(()) }
}

#[entry]
fn clGetDeviceAndHostTimer(_device: &Object<Device>, device_time: Out<u64>, host_time: Out<u64>) -> Result<()> {
    ensure!(!device_time.is_null() && !host_time.is_null(), CL_INVALID_VALUE, "a timestamp pointer is null");
    let now = clock::now();
    device_time.set(now);
    host_time.set(now);
    Ok(())
}

#[entry]
fn clGetHostTimer(_device: &Object<Device>, host_time: Out<u64>) -> Result<()> {
    ensure!(!host_time.is_null(), CL_INVALID_VALUE, "host_timestamp is null");
    host_time.set(clock::now());
    Ok(())
}
