//! The pointer arguments of entry points.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use opencl_sys::{CL_INVALID_VALUE, cl_int};

use super::{Handle, Kind, Object, Result, ensure, error};

/// A pointer that we only hand back to the host.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    pub fn of<T>(object: &Object<T>) -> Self {
        Self(ptr::from_ref(object).addr())
    }

    pub fn check_has_callback(self, has_callback: bool) -> Result<()> {
        ensure!(has_callback || self.0 == 0, CL_INVALID_VALUE, "user_data is given without pfn_notify");
        Ok(())
    }
}

/// One value to read, or the start of several.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(ptr::null());

    /// # Safety
    /// `pointer` must be null or readable.
    pub unsafe fn from_pointer(pointer: *const T) -> Self {
        Self(pointer)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn optional(self) -> Option<T> {
        // SAFETY: the type's promise.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    pub fn get(self, label: &str) -> Result<T> {
        self.optional().ok_or_else(|| error!(CL_INVALID_VALUE, "{label} is null"))
    }

    /// # Safety
    /// The specification must say that the argument, unless null, has `count` elements.
    pub unsafe fn array<'a>(self, count: usize) -> Option<&'a [T]> {
        // SAFETY: the caller's promise.
        (!self.is_null()).then(|| unsafe { slice::from_raw_parts(self.0, count) })
    }
}

/// Where to store one value, if the host wants it.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(&self, value: T) {
        // SAFETY: the type's promise.
        unsafe { self.set_element(0, value) };
    }

    /// # Safety
    /// The specification must say that the argument, unless null, has more than `index` elements.
    pub unsafe fn set_element(&self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: the caller's promise.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }

    /// # Safety
    /// `pointer` must be null or writable.
    pub unsafe fn from_pointer(pointer: *mut T) -> Self {
        Self(pointer)
    }
}

/// A C string.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub fn optional<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: the type's promise.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn get<'a>(self, label: &str) -> Result<&'a [u8]> {
        self.optional().ok_or_else(|| error!(CL_INVALID_VALUE, "{label} is null"))
    }

    /// # Safety
    /// Unless `length` is zero, the host must have given it as the string's length.
    pub unsafe fn with_length<'a>(self, length: usize) -> Option<&'a [u8]> {
        // SAFETY: the caller's promise.
        if length == 0 { self.optional() } else { unsafe { In(self.0.cast()).array(length) } }
    }
}

/// A count and an array.
#[derive(Clone, Copy)]
pub struct List<T> {
    count: u32,
    items: In<T>,
}

impl<T: Copy> List<T> {
    pub const EMPTY: Self = Self { count: 0, items: In::NULL };

    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    /// # Safety
    /// `items` must be null or have `count` elements.
    pub unsafe fn from_parts(count: u32, items: *const T) -> Self {
        Self { count, items: In(items) }
    }

    /// The list may be empty, and is then null. A mismatch gives the error `invalid`.
    pub fn optional<'a>(self, label: &str, invalid: cl_int) -> Result<&'a [T]> {
        // SAFETY: the promise of `from_parts`.
        match (unsafe { self.items.array(self.count as usize) }, self.count) {
            (None, 0) => Ok(&[]),
            (Some(items), 1..) => Ok(items),
            (None, count) => Err(error!(invalid, "{label} is null, but its count is {count}")),
            (Some(_), _) => Err(error!(invalid, "{label} is not null, but its count is 0")),
        }
    }

    pub fn get<'a>(self, label: &str) -> Result<&'a [T]> {
        let items = self.optional(label, CL_INVALID_VALUE)?;
        ensure!(!items.is_empty(), CL_INVALID_VALUE, "{label} is empty");
        Ok(items)
    }
}

impl<T: Kind> List<Handle<T>> {
    /// The objects of a list that must not be empty.
    pub fn objects<'a>(self, label: &str) -> Result<Vec<&'a Object<T>>> {
        self.get(label)?.iter().map(|handle| handle.get(label)).collect()
    }
}

/// A size and a value.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub size: usize,
    value: In<u8>,
}

impl Bytes {
    /// # Safety
    /// `value` must be null or have `size` bytes.
    pub unsafe fn from_parts(size: usize, value: *const u8) -> Self {
        Self { size, value: In(value) }
    }

    pub fn is_null(self) -> bool {
        self.value.is_null()
    }

    pub fn optional<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: the promise of `from_parts`.
        unsafe { self.value.array(self.size) }
    }

    /// The handle that the value holds. Null if the value is null or of another size.
    pub fn handle<T: Kind>(self) -> Handle<T> {
        let value = Some(In(self.value.0.cast::<Handle<T>>())).filter(|_| self.size == size_of::<Handle<T>>());
        value.and_then(In::optional).unwrap_or(Handle::NULL)
    }
}

/// Room for some results, and where to store how many there are.
pub struct Sink<T> {
    capacity: usize,
    items: Out<T>,
    count: Out<u32>,
}

impl<T> Sink<T> {
    /// # Safety
    /// Each pointer must be null or writable, `items` for `capacity` elements.
    pub unsafe fn from_parts(capacity: u32, items: *mut T, count: *mut u32) -> Self {
        Self { capacity: capacity as usize, items: Out(items), count: Out(count) }
    }

    pub fn check_has_room_for(&self, count: usize) -> Result<()> {
        let capacity = self.capacity;
        let fits = self.items.is_null() || capacity >= count;
        ensure!(fits, CL_INVALID_VALUE, "the output array has {capacity} entries and needs {count}");
        Ok(())
    }

    /// The rule of the calls that list things: there is room for one, or the count is wanted.
    pub fn check_is_useful(&self) -> Result<()> {
        ensure!(!self.items.is_null() || !self.count.is_null(), CL_INVALID_VALUE, "both outputs are null");
        self.check_has_room_for(1)
    }

    /// Makes only as many items as there is room for.
    pub fn fill(&self, items: impl ExactSizeIterator<Item = T>) {
        self.count.set(items.len() as u32);
        for (index, item) in items.take(if self.items.is_null() { 0 } else { self.capacity }).enumerate() {
            // SAFETY: the index is below the capacity.
            unsafe { self.items.set_element(index, item) };
        }
    }
}
