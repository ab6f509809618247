//! The disk cache. It is only ever a shortcut: any entry that is missing, damaged or not ours is a miss.
//!
//! An entry is one file, named by its key and replaced by atomic rename. It starts with a hash of the rest that is
//! keyed too, so an entry under the wrong name is as useless as a damaged one.

use crate::settings::SETTINGS;
use serde::{Serialize, de::DeserializeOwned};
use std::arch::x86_64::{__cpuid, __cpuid_count};
use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use weft_abi::protocol::{Digest, decode, encode};

const NAME_LENGTH: usize = 40;
/// The directory is measured about this often while it fills once. Trimming frees a quarter of it.
const CHECKS_PER_FILL: u64 = 64;

#[derive(Clone, Copy)]
pub struct Key(Digest);

impl Key {
    /// Also covers the compiler and the CPU.
    pub fn new(purpose: &str, subject: &impl Serialize) -> Self {
        static TOOLS: LazyLock<Digest> = LazyLock::new(|| {
            let compiler = fs::metadata(crate::compiler_path()).ok();
            let compiler = compiler.map(|file| (file.len(), file.mtime(), file.mtime_nsec()));
            let (basic, extended) = (__cpuid(1), __cpuid_count(7, 0));
            let cpu = [basic.eax, basic.ecx, basic.edx, extended.ebx, extended.ecx, extended.edx];
            blake3::hash(&encode(&(crate::driver_version(), compiler, cpu))).into()
        });
        Self(blake3::keyed_hash(&TOOLS, &encode(&(purpose, subject))).into())
    }

    pub(crate) fn name(&self) -> String {
        blake3::Hash::from(self.0).to_hex()[..NAME_LENGTH].to_owned()
    }

    /// The contents of the entry's file.
    pub fn seal(&self, value: &impl Serialize) -> Vec<u8> {
        let payload = encode(value);
        [blake3::keyed_hash(&self.0, &payload).as_bytes(), &payload[..]].concat()
    }

    pub fn unseal<T: DeserializeOwned>(&self, contents: &[u8]) -> Option<T> {
        let (checksum, payload) = contents.split_first_chunk::<32>()?;
        (blake3::keyed_hash(&self.0, payload) == *checksum).then(|| decode(payload))?
    }
}

#[derive(Clone, Copy)]
pub struct Cache<'a> {
    pub directory: &'a Path,
    pub limit_bytes: u64,
}

pub(crate) fn load<T: DeserializeOwned>(key: &Key) -> Option<T> {
    Cache::of_user()?.load(key)
}

pub(crate) fn store(key: &Key, value: &impl Serialize) {
    if let Some(Err(error)) = Cache::of_user().map(|cache| cache.store(key, value)) {
        weft_process::log::write(format_args!("cannot write to the cache: {error}"));
    }
}

/// Puts a program's source where a debugger can list it.
pub(crate) fn keep_source(text: &[u8]) -> Option<PathBuf> {
    let (cache, key) = (Cache::of_user()?, Key(blake3::hash(text).into()));
    let path = cache.directory.join(key.name()).with_extension("cl");
    cache.write(&key, &path, text).ok().and(path.exists().then_some(path))
}

impl Cache<'_> {
    /// `None` if it is turned off or the user has no home.
    pub fn of_user() -> Option<Self> {
        let directory = SETTINGS.cache_directory.as_deref().filter(|_| SETTINGS.cache_bytes > 0)?;
        Some(Self { directory, limit_bytes: SETTINGS.cache_bytes })
    }

    pub fn load<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let path = self.directory.join(key.name());
        let file = OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
        let size = file.metadata().ok().filter(|file| file.is_file() && is_private(file))?.len();
        let mut contents = Vec::with_capacity(size.min(1 << 24) as usize);
        file.take(self.largest_entry()).read_to_end(&mut contents).ok()?;
        key.unseal(&contents)
    }

    pub fn store(&self, key: &Key, value: &impl Serialize) -> io::Result<()> {
        self.write(key, &self.directory.join(key.name()), &key.seal(value))
    }

    /// Fails too if the directory exists and is not the user's alone.
    pub fn make_directory(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.directory)?;
        let shared = || io::Error::other(format!("other users can write to {}", self.directory.display()));
        is_private(&fs::metadata(self.directory)?).then_some(()).ok_or_else(shared)
    }

    fn write(&self, key: &Key, path: &Path, contents: &[u8]) -> io::Result<()> {
        if contents.len() as u64 > self.largest_entry().min(file_size_limit()) {
            return Ok(());
        }
        self.make_directory()?;
        // SAFETY: it has no precondition.
        let draft = path.with_extension(unsafe { libc::gettid() }.to_string());
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft)?;
        if let Err(error) = file.write_all(contents).and_then(|()| fs::rename(&draft, path)) {
            return fs::remove_file(draft).and(Err(error));
        }
        // The key serves as a random number, so that processes need no shared count of what they have written.
        let lot = u64::from_le_bytes(std::array::from_fn(|index| key.0[index]));
        if lot % (self.limit_bytes / CHECKS_PER_FILL).max(1) < space(contents.len() as u64) {
            self.trim(self.limit_bytes / 4 * 3)?;
        }
        Ok(())
    }

    /// The number of entries and the space that they take.
    pub fn usage(&self) -> io::Result<(usize, u64)> {
        let entries = self.entries()?;
        Ok((entries.len(), entries.iter().map(|(_, file)| space(file.len())).sum()))
    }

    /// Removes the entries used longest ago until at most `bytes` are left.
    pub fn trim(&self, bytes: u64) -> io::Result<()> {
        let mut entries = self.entries()?;
        entries.sort_by_key(|(_, file)| std::cmp::Reverse((file.atime().max(file.mtime()), file.mtime_nsec())));
        let mut total = 0;
        for (path, file) in entries {
            total += space(file.len());
            if total > bytes {
                fs::remove_file(path).or_else(absent_is_fine)?;
            }
        }
        Ok(())
    }

    fn largest_entry(&self) -> u64 {
        self.limit_bytes / 4
    }

    /// With the drafts of processes that died, and without files that are not named like ours.
    fn entries(&self) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let listing = match fs::read_dir(self.directory) {
            Ok(listing) => listing,
            Err(error) => return absent_is_fine(error).map(|()| Vec::new()),
        };
        let named_like_ours = |path: &Path| {
            let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
            stem.len() == NAME_LENGTH && stem.iter().all(u8::is_ascii_hexdigit)
        };
        let entries = listing.flatten().filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)));
        Ok(entries.filter(|(path, file)| file.is_file() && named_like_ours(path)).collect())
    }
}

fn absent_is_fine(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}

fn space(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(4096)
}

fn is_private(file: &Metadata) -> bool {
    // SAFETY: it has no precondition.
    file.uid() == unsafe { libc::geteuid() } && file.mode() & 0o022 == 0
}

/// Writing past this would kill the application with `SIGXFSZ`.
pub(crate) fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: u64::MAX, rlim_max: u64::MAX };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}
