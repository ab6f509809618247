//! The callbacks that tell the host of an object's end.

use std::sync::Mutex;

use opencl_sys::CL_INVALID_VALUE;
use weft_process::lock;

use super::{Kind, Object, Result, UserData, error};

pub type Destructor = unsafe extern "C" fn(object: UserData, user_data: UserData);

/// The host's destructor callbacks, which run on drop, newest first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<(Destructor, UserData, UserData)>>);

impl Destructors {
    pub fn add<T: Kind>(&self, owner: &Object<T>, callback: Option<Destructor>, user_data: UserData) -> Result<()> {
        let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))?;
        lock(&self.0).push((callback, UserData::of(owner), user_data));
        Ok(())
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *lock(&self.0));
        for (callback, owner, user_data) in callbacks.into_iter().rev() {
            // SAFETY: the host gave this function for these arguments.
            unsafe { callback(owner, user_data) };
        }
    }
}
