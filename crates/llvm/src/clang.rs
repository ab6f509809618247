//! clang's front end, in this process.

use crate::text::{bytes, c_string};
use crate::{Context, Module};
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// clang's `opencl-c-base.h`, so that no LLVM need be installed at run time.
pub const OPENCL_BASE_HEADER: &str = include_str!(env!("WEFT_OPENCL_BASE_HEADER"));

/// All that clang sees of the file system.
pub trait Files {
    fn find(&mut self, path: &Path) -> Option<Entry<'_>>;
}

pub struct Entry<'a> {
    /// Equal for two paths only if they name the same thing.
    pub identity: u64,
    /// `None` for a directory.
    pub contents: Option<&'a [u8]>,
}

pub struct Output {
    /// `None` after an error.
    pub module: Option<Module>,
    pub log: String,
}

#[repr(C)]
struct RawEntry {
    is_directory: bool,
    identity: u64,
    data: *const u8,
    size: usize,
}

unsafe extern "C" {
    fn weft_clang_compile(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        count: usize,
        files: *mut c_void,
        log: *mut c_void,
    ) -> LLVMModuleRef;
}

/// Runs `clang -cc1 ARGUMENTS`, whose last argument names the source in `files`.
pub fn compile(context: &Context, arguments: &[impl AsRef<[u8]>], mut files: &mut dyn Files) -> Output {
    let arguments: Vec<_> = arguments.iter().map(c_string).collect();
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut log = Vec::<u8>::new();
    // SAFETY: everything passed outlives the call, and a returned module is ours.
    let module = unsafe {
        let (files, log) = ((&raw mut files).cast(), (&raw mut log).cast());
        let raw = weft_clang_compile(context.as_raw(), pointers.as_ptr(), pointers.len(), files, log);
        (!raw.is_null()).then(|| Module::from_raw(context, raw))
    };
    Output { module, log: String::from_utf8_lossy(&log).into_owned() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn weft_files_find(
    files: *mut c_void,
    path: *const c_char,
    length: usize,
    out: *mut RawEntry,
) -> bool {
    // SAFETY: the shim passes back the pointer from `compile`, a path of `length` bytes and room for an entry.
    unsafe {
        let files = &mut *files.cast::<&mut dyn Files>();
        let Some(Entry { identity, contents }) = files.find(Path::new(OsStr::from_bytes(bytes(path, length)))) else {
            return false;
        };
        let data = contents.unwrap_or_default();
        out.write(RawEntry { is_directory: contents.is_none(), identity, data: data.as_ptr(), size: data.len() });
        true
    }
}
