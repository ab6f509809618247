//! `weftcl compile`.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::PathBuf;
use std::process::ExitCode;
use weft_abi::protocol::MAX_SOURCE_BYTES;
use weft_program::{Il, Input, options};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the binary [default: FILE with the extension .bin]
    #[arg(short, long)]
    output: Option<PathBuf>,
    #[command(flatten)]
    source: Source,
}

#[derive(clap::Args)]
pub struct Source {
    /// OpenCL C, or for `compile` a SPIR-V module named *.spv
    pub file: PathBuf,
    /// Build options, as for clBuildProgram
    #[arg(last = true)]
    options: Vec<OsString>,
}

impl Source {
    pub fn read(&self) -> Result<Vec<u8>> {
        let (name, mut bytes) = (self.file.display(), Vec::new());
        let read =
            File::open(&self.file).and_then(|file| file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes));
        let size = read.with_context(|| format!("cannot read {name}"))?;
        ensure!(size <= MAX_SOURCE_BYTES, "{name} is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        Ok(bytes)
    }

    /// With the file's name, for messages and for the headers beside it.
    pub fn options(&self) -> Vec<u8> {
        let words = [b"-s", self.file.as_os_str().as_bytes()].into_iter();
        options::join(words.chain(self.options.iter().map(|option| option.as_bytes())))
    }
}

pub fn main(Arguments { output, source }: Arguments) -> Result<ExitCode> {
    let bytes = source.read()?;
    let il = source.file.extension().is_some_and(|ending| ending == "spv").then(|| Il::parse(&bytes)).transpose()?;
    let program = weft_program::build(il.as_ref().map_or(Input::Source(&bytes), Input::Il), &source.options())?;
    eprint!("{}", program.log());
    let output = output.unwrap_or_else(|| source.file.with_extension("bin"));
    let [target, origin] =
        [&output, &source.file].map(|path| path.metadata().ok().map(|file| (file.dev(), file.ino())));
    ensure!(target.is_none() || target != origin, "the binary would overwrite its source");
    fs::write(&output, program.binary().to_bytes()).with_context(|| format!("cannot write {}", output.display()))?;
    Ok(ExitCode::SUCCESS)
}
