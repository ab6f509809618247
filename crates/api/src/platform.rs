//! The platform, and what a loader needs to find it.

use std::ffi::c_void;
use std::sync::{Arc, LazyLock};

use opencl_sys::*;
use weft_abi::extensions::{self, EXTENSIONS, Scope};
use weft_entry::entry;
use weft_process::log;

use crate::context::Context;
use crate::dispatch;
use crate::ffi::{self, Handle, Kind, Object, Query, Result, Sink, Tag, Text};

pub const NAME: &str = "Weft";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.1 Weft ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = extensions::version(3, 1, 0);

pub struct Platform;

impl Kind for Platform {
    const TAG: Tag = Tag::Platform;
    const INVALID: (cl_int, &str) = (CL_INVALID_PLATFORM, "platform");

    fn context_of(_: &Object<Self>) -> Option<&Object<Context>> {
        None
    }
}

impl Platform {
    pub fn get() -> &'static Object<Self> {
        static PLATFORM: LazyLock<Arc<Object<Platform>>> = LazyLock::new(|| {
            // This library has its own copy of the standard library, so the host's hook is not affected.
            std::panic::set_hook(Box::new(|panic| log::write(panic)));
            Object::new(Platform)
        });
        &PLATFORM
    }

    /// Null stands for the only platform there is.
    pub fn check(handle: Handle<Self>) -> Result<()> {
        if handle.is_null() { Ok(()) } else { handle.get("platform").map(drop) }
    }
}

fn list(platforms: Sink<Handle<Platform>>) -> Result<()> {
    platforms.check_is_useful()?;
    platforms.fill([Platform::get().handle()].into_iter());
    Ok(())
}

#[entry]
fn clGetPlatformIDs(platforms: Sink<Handle<Platform>>) -> Result<()> {
    list(platforms)
}

#[entry]
#[unsafe(no_mangle)]
fn clIcdGetPlatformIDsKHR(platforms: Sink<Handle<Platform>>) -> Result<()> {
    list(platforms)
}

#[entry]
#[unsafe(no_mangle)]
fn clGetPlatformInfo(platform: Handle<Platform>, name: cl_platform_info, query: Query) -> Result<()> {
    Platform::check(platform)?;
    let extensions = EXTENSIONS.iter().filter(|extension| extension.scope == Scope::Platform);
    match name {
        CL_PLATFORM_PROFILE => query.put_text(PROFILE),
        CL_PLATFORM_VERSION => query.put_text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => query.put(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => query.put_text(NAME),
        CL_PLATFORM_EXTENSIONS => query.put_text(extensions.map(|row| row.name).collect::<Vec<_>>().join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => query.put_names(extensions.map(|row| (row.name, row.version))),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => query.put::<cl_ulong>(1),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => query.put(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_PLATFORM_ICD_SUFFIX_KHR => query.put_text("WEFT"),
        _ => query.unknown(name),
    }
}

#[entry(no_status)]
#[unsafe(no_mangle)]
fn clGetExtensionFunctionAddress(name: Text) -> Result<*mut c_void> {
    Ok(dispatch::extension_function(name.get("func_name")?))
}

#[entry(no_status)]
#[unsafe(no_mangle)]
fn clGetExtensionFunctionAddressForPlatform(_platform: &Object<Platform>, name: Text) -> Result<*mut c_void> {
    Ok(dispatch::extension_function(name.get("func_name")?))
}

#[entry(no_status)]
fn clIcdGetFunctionAddressForPlatformKHR(_platform: &Object<Platform>, name: Text) -> Result<*mut c_void> {
    Ok(dispatch::any_function(name.get("func_name")?))
}

#[entry]
fn clIcdSetPlatformDispatchDataKHR(platform: &Object<Platform>, data: usize) -> Result<()> {
    ffi::set_dispatch_data(platform, data);
    Ok(())
}

#[entry]
fn clUnloadPlatformCompiler(_platform: &Object<Platform>) -> Result<()> {
    weft_program::unload_compiler();
    Ok(())
}

#[entry]
fn clUnloadCompiler() -> Result<()> {
    weft_program::unload_compiler();
    Ok(())
}
