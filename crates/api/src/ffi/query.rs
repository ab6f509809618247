//! Answering `clGet...Info` calls.

use std::ptr;

use opencl_sys::{CL_INVALID_VALUE, cl_bool, cl_name_version};

use super::{In, Out, Result, ensure, error};

/// Where the answer of a `clGet...Info` call goes.
pub struct Query {
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
}

impl Query {
    /// # Safety
    /// Each pointer must be null or writable, `value` for `capacity` bytes.
    pub unsafe fn from_parts(capacity: usize, value: *mut u8, size: *mut usize) -> Self {
        // SAFETY: the caller's promise.
        Self { capacity, value, size: unsafe { Out::from_pointer(size) } }
    }

    /// `None` if the host wants the size alone.
    pub fn capacity(&self) -> Option<usize> {
        (!self.value.is_null()).then_some(self.capacity)
    }

    /// Checks and reports the answer's size. Returns where it goes, unless the host wants the size alone.
    fn reserve(&self, size: usize) -> Result<Option<*mut u8>> {
        let (capacity, wanted) = (self.capacity, !self.value.is_null());
        ensure!(!wanted || capacity >= size, CL_INVALID_VALUE, "param_value_size is {capacity}, and {size} is needed");
        self.size.set(size);
        Ok(wanted.then_some(self.value))
    }

    /// Copies `bytes` to where each of `count` pointers in the value points, unless it is null.
    ///
    /// # Safety
    /// The value must hold pointers that are null or have room for `bytes`.
    pub unsafe fn put_through_pointers(&self, count: usize, bytes: &[u8]) -> Result<()> {
        let pointers = self.reserve(count * size_of::<usize>())?.unwrap_or_default().cast::<*mut u8>();
        // SAFETY: the caller's promise; `reserve` has checked the count.
        unsafe {
            let targets = In::from_pointer(pointers).array(count).unwrap_or_default();
            for target in targets.iter().filter(|target| !target.is_null()) {
                ptr::copy_nonoverlapping(bytes.as_ptr(), *target, bytes.len());
            }
        }
        Ok(())
    }

    pub fn put_all<T: Copy>(&self, values: &[T]) -> Result<()> {
        if let Some(target) = self.reserve(size_of_val(values))? {
            // SAFETY: `reserve` has checked the room.
            unsafe { ptr::copy_nonoverlapping(values.as_ptr().cast(), target, size_of_val(values)) };
        }
        Ok(())
    }

    pub fn put<T: Copy>(&self, value: T) -> Result<()> {
        self.put_all(&[value])
    }

    pub fn put_bool(&self, value: bool) -> Result<()> {
        self.put(cl_bool::from(value))
    }

    pub fn put_text(&self, text: impl AsRef<[u8]>) -> Result<()> {
        self.put_all(&[text.as_ref(), b"\0"].concat())
    }

    pub fn put_names<'a>(&self, rows: impl IntoIterator<Item = (&'a str, u32)>) -> Result<()> {
        let row = |(name, version): (&str, u32)| cl_name_version {
            version,
            name: std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0)),
        };
        self.put_all(&rows.into_iter().map(row).collect::<Vec<_>>())
    }

    pub fn unknown(&self, name: u32) -> Result<()> {
        Err(error!(CL_INVALID_VALUE, "param_name {name:#x} is not supported"))
    }
}
