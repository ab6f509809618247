//! Each way to install gives a Weft that works by itself.

use crate::support::{DOUBLE, Home, LAUNCH, outcome};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use weft_tests::built;

/// What `cargo install` leaves: the package's two executables and no library.
fn as_cargo_installs(home: &Home) -> PathBuf {
    fs::create_dir(home.0.join("bin")).unwrap();
    for name in ["weftcl", "weftcl-compiler"] {
        fs::hard_link(built(name), home.0.join("bin").join(name)).unwrap();
    }
    home.0.join("bin/weftcl")
}

fn package(home: &Home, kind: &str) -> String {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools/package.py");
    let mut command = Command::new("python3");
    outcome(command.arg(script).args([kind, "--fast", "--from"]).arg(built("")).arg("--to").arg(&home.0))
        .succeeds()
        .trim()
        .to_owned()
}

#[test]
fn the_command_places_the_library_that_it_carries() {
    let home = Home::with(DOUBLE);
    let command = as_cargo_installs(&home);
    assert_eq!(home.run(&command, "run LAUNCH k.cl").succeeds(), "0 2 4 6\n");
    let placed = home.run(&command, "run printenv OCL_ICD_VENDORS").succeeds();
    assert!(fs::read(placed.trim()).unwrap() == fs::read(built("libweftcl.so")).unwrap());
    fs::write(placed.trim(), "an earlier release").unwrap();
    assert_eq!(home.run(&command, "run LAUNCH k.cl").succeeds(), "0 2 4 6\n");
}

#[test]
fn install_registers_and_uninstall_removes() {
    let home = Home::with(DOUBLE);
    home.run(as_cargo_installs(&home), "install --prefix .").succeeds();
    fs::remove_dir_all(home.0.join("bin")).unwrap();
    assert_eq!(home.run(&*LAUNCH, "k.cl").succeeds(), "0 2 4 6\n");
    home.weftcl("uninstall --prefix .").succeeds();
    home.run(&*LAUNCH, "k.cl").fails(3, "");
    assert!(!home.0.join("lib/weftcl").exists());

    let registration = home.0.join("etc/OpenCL/vendors/weft.icd");
    fs::write(&registration, "/elsewhere/libweftcl.so").unwrap();
    home.weftcl("uninstall --prefix .").succeeds();
    assert!(registration.exists());
}

#[test]
fn install_leaves_a_packages_registration_alone_and_replaces_a_stale_one() {
    let home = Home::with(DOUBLE);
    let (registration, packaged) = (home.0.join("etc/OpenCL/vendors/weft.icd"), built("libweftcl.so"));
    fs::create_dir_all(registration.parent().unwrap()).unwrap();
    fs::write(&registration, packaged.to_str().unwrap()).unwrap();
    home.weftcl("install --prefix .").fails(1, "already registers");
    assert!(Path::new(&fs::read_to_string(&registration).unwrap()) == packaged && !home.0.join("lib").exists());
    fs::write(&registration, "/removed/libweftcl.so").unwrap();
    for _ in 0..2 {
        home.weftcl("install --prefix .").succeeds();
    }
    assert_eq!(home.run(&*LAUNCH, "k.cl").succeeds(), "0 2 4 6\n");
}

#[test]
fn the_debian_package_registers_its_library() {
    let home = Home::with(DOUBLE);
    let file = package(&home, "deb");
    let size = outcome(home.command("dpkg-deb").args(["--field", &file, "Installed-Size"])).succeeds();
    assert!(size.trim().parse::<u32>().unwrap() > 10_000);
    outcome(home.command("apt-get").args(["install", "--simulate", &file])).succeeds();
    outcome(home.command("dpkg-deb").args(["--extract", &file, "root"])).succeeds();
    let registered = fs::read_to_string(home.0.join("root/etc/OpenCL/vendors/weft.icd")).unwrap();
    let library = home.0.join("root").join(registered.trim().trim_start_matches('/'));
    assert_eq!(outcome(home.command(&*LAUNCH).arg("k.cl").env("OCL_ICD_VENDORS", library)).succeeds(), "0 2 4 6\n");
    assert_eq!(home.run(home.0.join("root/usr/bin/weftcl"), "run LAUNCH k.cl -DFRESH").succeeds(), "0 2 4 6\n");
}

#[test]
fn pyopencl_finds_the_wheel_with_no_variable_set() {
    let home = Home::with(DOUBLE);
    home.run("python3", "-m venv python").succeeds();
    let mut pip = Command::new(home.0.join("python/bin/python"));
    outcome(pip.args(["-m", "pip", "install", "--no-compile", "pyopencl", &package(&home, "wheel")])).succeeds();
    let script = "import numpy, pyopencl, pyopencl.array
context = pyopencl.create_some_context(answers=['Weft'])
print((pyopencl.array.to_device(pyopencl.CommandQueue(context), numpy.arange(4)) * 2).get())";
    let mut python = home.command(home.0.join("python/bin/python"));
    assert_eq!(outcome(python.env_remove("OCL_ICD_VENDORS").args(["-c", script])).succeeds(), "[0 2 4 6]\n");
    assert_eq!(home.run(home.0.join("python/bin/weftcl"), "run LAUNCH k.cl").succeeds(), "0 2 4 6\n");
}
