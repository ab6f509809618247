//! Reads a topology through hwloc 2, which is loaded on demand: most programs never partition a device.

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void};
use std::ptr;

use super::{Domain, Place};

const OBJECT_PU: c_int = 3;
const OBJECT_NUMA_NODE: c_int = 13;
/// Keeps hwloc from moving the calling thread to each CPU in turn.
const FLAG_DONT_CHANGE_BINDING: c_ulong = 1 << 6;

fn object_type(domain: Domain) -> c_int {
    match domain {
        Domain::L1 => 4,
        Domain::L2 => 5,
        Domain::L3 => 6,
        Domain::L4 => 7,
        Domain::Numa => OBJECT_NUMA_NODE,
    }
}

/// The start of `struct hwloc_obj`, fixed for `libhwloc.so.15`.
#[repr(C)]
struct Object {
    kind: c_int,
    subtype: *const c_char,
    os_index: c_uint,
    /// From `name` to `misc_first_child`.
    links: [usize; 20],
    cpuset: *const c_void,
}

type Handle = *mut c_void;

struct Library {
    init: unsafe extern "C" fn(*mut Handle) -> c_int,
    set_flags: unsafe extern "C" fn(Handle, c_ulong) -> c_int,
    set_synthetic: unsafe extern "C" fn(Handle, *const c_char) -> c_int,
    load: unsafe extern "C" fn(Handle) -> c_int,
    destroy: unsafe extern "C" fn(Handle),
    type_depth: unsafe extern "C" fn(Handle, c_int) -> c_int,
    object: unsafe extern "C" fn(Handle, c_int, c_uint) -> *const Object,
    is_set: unsafe extern "C" fn(*const c_void, c_uint) -> c_int,
}

/// # Safety
/// `F` must be the type of the function `name` in the open `library`.
unsafe fn function<F: Copy>(library: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe {
        let address = libc::dlsym(library, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

impl Library {
    fn open() -> Option<Self> {
        // SAFETY: the fields have the types that hwloc 2 declares, and the library stays loaded.
        unsafe {
            let library = libc::dlopen(c"libhwloc.so.15".as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL).as_mut()?;
            Some(Self {
                init: function(library, c"hwloc_topology_init")?,
                set_flags: function(library, c"hwloc_topology_set_flags")?,
                set_synthetic: function(library, c"hwloc_topology_set_synthetic")?,
                load: function(library, c"hwloc_topology_load")?,
                destroy: function(library, c"hwloc_topology_destroy")?,
                type_depth: function(library, c"hwloc_get_type_depth")?,
                object: function(library, c"hwloc_get_obj_by_depth")?,
                is_set: function(library, c"hwloc_bitmap_isset")?,
            })
        }
    }
}

struct Loaded {
    library: Library,
    handle: Handle,
}

impl Loaded {
    /// I/O discovery stays at its default, off: hwloc's OpenCL plug-in would re-enter the loader.
    fn new(synthetic: Option<&CStr>) -> Option<Self> {
        let (library, mut handle) = (Library::open()?, ptr::null_mut());
        // SAFETY: hwloc's calls in their documented order. An old hwloc refuses the flag, which is harmless.
        unsafe {
            let loaded = ((library.init)(&mut handle) == 0).then(|| Self { library, handle })?;
            (loaded.library.set_flags)(handle, FLAG_DONT_CHANGE_BINDING);
            let described = synthetic.is_none_or(|text| (loaded.library.set_synthetic)(handle, text.as_ptr()) == 0);
            (described && (loaded.library.load)(handle) == 0).then_some(loaded)
        }
    }

    /// The first object of a kind that holds `cpu`, and its logical index.
    fn holder(&self, kind: c_int, cpu: u32) -> Option<(u32, &Object)> {
        // SAFETY: the topology is loaded, its objects live as long as it does, and these kinds all have CPU sets.
        unsafe {
            let depth = (self.library.type_depth)(self.handle, kind);
            let objects =
                (0..).map_while(|index| Some((index, (self.library.object)(self.handle, depth, index).as_ref()?)));
            objects.into_iter().find(|(_, object)| (self.library.is_set)(object.cpuset, cpu) != 0)
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the handle was initialised, and is not used again.
        unsafe { (self.library.destroy)(self.handle) };
    }
}

/// Where each of `cpus` is, on this machine or a synthetic one. `None` without hwloc.
pub fn places(cpus: &[u32], synthetic: Option<&CStr>) -> Option<Vec<Place>> {
    let topology = Loaded::new(synthetic)?;
    let place = |&cpu: &u32| {
        Some(Place {
            rank: topology.holder(OBJECT_PU, cpu)?.0,
            node: topology.holder(OBJECT_NUMA_NODE, cpu).map(|(_, node)| node.os_index),
            domains: Domain::ALL.map(|domain| topology.holder(object_type(domain), cpu).map(|(index, _)| index)),
        })
    };
    cpus.iter().map(place).collect()
}
