//! Running commands, and an ordinary OpenCL program for them to run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, thread};
use weft_tests::{built, scratch_directory};

pub const DOUBLE: &str = "kernel void k(global int *v) {\n    v[get_global_id(0)] *= 2;\n}\n";

/// `launch.c`, compiled.
pub static LAUNCH: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = scratch_directory("launch").join("launch");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/launch.c");
    outcome(Command::new("cc").arg(source).arg("-o").arg(&program).arg("-lOpenCL")).succeeds();
    program
});

pub struct Outcome {
    pub code: Option<i32>,
    pub printed: String,
    pub errors: String,
}

impl Outcome {
    /// What it printed.
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.printed, self.errors);
        self.printed
    }

    #[track_caller]
    pub fn fails(self, code: i32, words: &str) {
        assert!(self.code == Some(code) && self.errors.contains(words), "{:?}: {}", self.code, self.errors);
    }
}

pub fn outcome(command: &mut Command) -> Outcome {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Outcome { code: output.status.code(), printed, errors }
}

/// A test's own directory, which is also the home of a user for whom Weft is not registered.
pub struct Home(pub PathBuf);

impl Home {
    /// `kernel` is written to `k.cl`.
    pub fn with(kernel: &str) -> Self {
        let directory = scratch_directory(&format!("é {}", thread::current().name().unwrap().replace(':', "-")));
        fs::write(directory.join("k.cl"), kernel).unwrap();
        Self(directory)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("HOME", &self.0).env("OCL_ICD_VENDORS", self.0.join("etc/OpenCL/vendors"));
        command.env_remove("XDG_CACHE_HOME").env_remove("XDG_DATA_HOME");
        command
    }

    /// The word `LAUNCH` stands for that program.
    pub fn run(&self, program: impl AsRef<OsStr>, words: &str) -> Outcome {
        let words = words.split(' ').map(|word| if word == "LAUNCH" { LAUNCH.as_os_str() } else { word.as_ref() });
        outcome(self.command(program).args(words))
    }

    pub fn weftcl(&self, words: &str) -> Outcome {
        self.run(built("weftcl"), words)
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}
