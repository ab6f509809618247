//! Builds the product, and arranges for this process and its children to load it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::{env, fs, thread};

/// Set once the product is built and the environment points to it.
const READY: &str = "WEFT_TESTS_READY";
/// Holds the name of the test that a child process runs.
const CHILD: &str = "WEFT_TESTS_CHILD";

/// The path of a build product, such as `libweftcl.so` or `weftcl`.
pub fn built(name: &str) -> PathBuf {
    static DIRECTORY: OnceLock<PathBuf> = OnceLock::new();
    let directory = DIRECTORY.get_or_init(|| {
        let program = env::current_exe().unwrap();
        let directory = program.ancestors().nth(2).unwrap();
        if env::var_os(READY).is_none() {
            build(directory);
            point_loader_at(directory);
        }
        directory.to_owned()
    });
    directory.join(name)
}

/// Cargo builds neither C libraries nor other packages' programs for a test.
fn build(directory: &Path) {
    let profile = directory.file_name().unwrap().to_str().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--workspace", "--profile", if profile == "debug" { "dev" } else { profile }]);
    // Build scripts that watch these would otherwise run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn point_loader_at(directory: &Path) {
    let vendors = directory.join("test-vendors");
    let draft = vendors.join(format!("draft-{}", std::process::id()));
    fs::create_dir_all(&vendors).unwrap();
    fs::write(&draft, directory.join("libweftcl.so").as_os_str().as_encoded_bytes()).unwrap();
    fs::rename(draft, vendors.join("weft.icd")).unwrap();
    // SAFETY: only the loader and the library read the environment without Rust's lock, and they load after this.
    unsafe {
        env::set_var("OCL_ICD_VENDORS", vendors);
        env::set_var("XDG_CACHE_HOME", directory.join("test-cache"));
        env::set_var(READY, "1");
    }
}

/// An empty directory under the build directory.
pub fn scratch_directory(name: &str) -> PathBuf {
    let directory = built("test-scratch").join(name);
    let _ = fs::remove_dir_all(&directory);
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// Runs `body` in a process of its own that runs only the calling test, and requires it to pass.
///
/// Returns what that process printed, the test runner's lines included. In the child it never returns, so a test may
/// call it several times only with the same body.
pub fn in_child(environment: &[(&str, &str)], body: impl FnOnce()) -> Output {
    in_child_with(|command| _ = command.envs(environment.iter().copied()), body)
}

/// [`in_child`] with any change to the child's command.
pub fn in_child_with(prepare: impl FnOnce(&mut Command), body: impl FnOnce()) -> Output {
    built("");
    if env::var_os(CHILD).is_some() {
        body();
        std::process::exit(0);
    }
    let test = thread::current().name().expect("a test's thread has its name").to_owned();
    let mut command = Command::new(env::current_exe().unwrap());
    prepare(command.args([&test, "--exact", "--nocapture"]).env(CHILD, &test));
    let output = command.output().unwrap();
    let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && printed.contains("running 1 test"), "{}\n{printed}{errors}", output.status);
    output
}
