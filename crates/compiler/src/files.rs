//! The files that one compilation sees: our own, then the embedded headers, then the disk.

use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::{Component, Path, PathBuf};
use weft_abi::dependency::{Dependency, Found, look_at};
use weft_abi::protocol::Header;
use weft_llvm::clang::{Entry, Files, OPENCL_BASE_HEADER};

pub const PRELUDE_NAME: &str = "/<weft>/prelude.h";

pub struct Sources<'a> {
    /// With their parent directories, which have no contents.
    given: FxHashMap<PathBuf, Entry<'a>>,
    read: BTreeMap<OsString, DiskEntry>,
    /// Numbers each device and inode, so that `#pragma once` sees through other spellings of a path.
    identities: FxHashMap<(u64, u64), u64>,
}

struct DiskEntry {
    found: Found,
    contents: Vec<u8>,
    identity: u64,
}

impl<'a> Sources<'a> {
    pub fn new(name: &[u8], source: &'a [u8], headers: &'a [Header]) -> Self {
        let own = [
            (PRELUDE_NAME, &include_bytes!("prelude.h")[..]),
            ("/<weft>/opencl-c-base.h", OPENCL_BASE_HEADER.as_bytes()),
            ("/<weft>/declarations.h", weft_builtins::DECLARATIONS.as_bytes()),
        ];
        let embedded = headers.iter().map(|header| (&header.name[..], &header.text[..]));
        let mut given = FxHashMap::default();
        let own = own.map(|(name, text)| (name.as_bytes(), text));
        for (name, text) in [(name, source)].into_iter().chain(own).chain(embedded) {
            let path = normalise(Path::new(OsStr::from_bytes(name)));
            for (depth, place) in path.ancestors().enumerate() {
                let entry =
                    Entry { identity: !(given.len() as u64), contents: (depth == 0).then(|| without_end_marks(text)) };
                given.entry(place.to_owned()).or_insert(entry);
            }
        }
        Self { given, read: BTreeMap::new(), identities: FxHashMap::default() }
    }

    /// `None` if the program mentions the time of its build.
    pub fn into_dependencies(self) -> Option<Vec<Dependency>> {
        let given = self.given.values().filter_map(|entry| entry.contents);
        let mut texts = given.chain(self.read.values().map(|entry| &entry.contents[..]));
        let dated = texts.any(|text| text.windows(6).any(|word| word == b"__TIME" || word == b"__DATE"));
        (!dated).then(|| self.read.into_iter().map(|(path, entry)| Dependency { path, found: entry.found }).collect())
    }
}

impl Files for Sources<'_> {
    fn find(&mut self, path: &Path) -> Option<Entry<'_>> {
        if let Some(&Entry { identity, contents }) = self.given.get(&normalise(path)) {
            return Some(Entry { identity, contents });
        }
        let entry = self.read.entry(path.into()).or_insert_with(|| {
            let (found, contents) = look_at(path);
            let inode = path.metadata().map(|file| (file.dev(), file.ino())).unwrap_or_default();
            let next = self.identities.len() as u64;
            DiskEntry { found, contents, identity: *self.identities.entry(inode).or_insert(next) }
        });
        let contents = matches!(entry.found, Found::File(_)).then(|| without_end_marks(&entry.contents));
        (entry.found != Found::Nothing).then_some(Entry { identity: entry.identity, contents })
    }
}

/// Removes `.` and resolves `..` where it can.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}

/// Programs often count a string's NUL in its length, and old editors end a file with control-Z.
fn without_end_marks(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|byte| ![0, 0x1a].contains(byte)).map_or(0, |last| last + 1)]
}
