#!/usr/bin/env python3
"""Packs a release build as a Debian package or a wheel, and prints the file's path."""

import argparse
import base64
import hashlib
import platform
import shutil
import subprocess
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]
VERSION = PACKAGE["version"]
SUMMARY = "Weft, an OpenCL runtime for CPUs"
LICENCES = ["LICENSE-APACHE", "LICENSE-MIT"]
# The programs need the C library that they were built with, or a later one.
GLIBC = platform.libc_ver()[1]

# PyOpenCL's wheels bring their own ICD loader, which looks for drivers here.
WHEEL_DIRECTORY = "pyopencl/.libs"
WHEEL_COMMAND = f'''"""Starts the weftcl command."""

import os
import sys


def main():
    os.execv(os.path.join(os.path.dirname(__file__), "{WHEEL_DIRECTORY}/weftcl"), sys.argv)
'''


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def add_programs(built: Path, directory: Path) -> None:
    directory.mkdir(parents=True)
    for name in ["libweftcl.so", "weftcl", "weftcl-compiler"]:
        subprocess.run(["strip", built / name, "-o", directory / name], check=True)


def add_licences(directory: Path) -> None:
    directory.mkdir(parents=True)
    for name in LICENCES:
        shutil.copyfile(ROOT / name, directory / name)


def deb(built: Path, tree: Path, destination: Path, fast: bool) -> Path:
    add_programs(built, tree / "usr/lib/weftcl")
    add_licences(tree / "usr/share/doc/weftcl")
    (tree / "usr/bin").mkdir()
    (tree / "usr/bin/weftcl").symlink_to("../lib/weftcl/weftcl")
    write(tree / "etc/OpenCL/vendors/weft.icd", "/usr/lib/weftcl/libweftcl.so\n")
    kibibytes = sum(path.lstat().st_size for path in tree.rglob("*")) // 1024
    write(
        tree / "DEBIAN/control",
        f"Package: weftcl\nVersion: {VERSION}\nArchitecture: amd64\nMaintainer: The Weft contributors\n"
        f"Installed-Size: {kibibytes}\nSection: libs\nPriority: optional\nProvides: opencl-icd\n"
        f"Recommends: libhwloc15\nDepends: libc6 (>= {GLIBC}), libgcc-s1, ocl-icd-libopencl1 | libopencl1\n"
        f"Description: {SUMMARY}\n",
    )
    subprocess.run(["chmod", "-R", "u=rwX,go=rX", tree], check=True)
    file = destination / f"weftcl_{VERSION}_amd64.deb"
    command = ["dpkg-deb", "--root-owner-group", "-Znone" if fast else "-Zxz", "--build", str(tree), str(file)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return file


def wheel(built: Path, tree: Path, destination: Path, fast: bool) -> Path:
    tag = f"py3-none-manylinux_{GLIBC.replace('.', '_')}_x86_64"
    about = tree / f"weftcl-{VERSION}.dist-info"
    add_programs(built, tree / WHEEL_DIRECTORY)
    add_licences(about / "licenses")
    write(tree / WHEEL_DIRECTORY / "weft.icd", "libweftcl.so\n")
    write(tree / "weftcl.py", WHEEL_COMMAND)
    write(about / "entry_points.txt", "[console_scripts]\nweftcl = weftcl:main\n")
    write(about / "WHEEL", f"Wheel-Version: 1.0\nGenerator: weftcl\nRoot-Is-Purelib: false\nTag: {tag}\n")
    write(
        about / "METADATA",
        f"Metadata-Version: 2.4\nName: weftcl\nVersion: {VERSION}\nSummary: {SUMMARY}\n"
        f"License-Expression: {PACKAGE['license']}\n" + "".join(f"License-File: {name}\n" for name in LICENCES),
    )
    files = sorted(path for path in tree.rglob("*") if path.is_file())
    record = about / "RECORD"
    write(record, "".join(record_line(path, tree) for path in files) + f"{record.relative_to(tree)},,\n")
    file = destination / f"weftcl-{VERSION}-{tag}.whl"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_STORED if fast else zipfile.ZIP_DEFLATED) as archive:
        for path in [*files, record]:
            archive.write(path, path.relative_to(tree))
    return file


def record_line(path: Path, tree: Path) -> str:
    contents = path.read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")
    return f"{path.relative_to(tree)},sha256={digest},{len(contents)}\n"


def main() -> None:
    packers = {"deb": deb, "wheel": wheel}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=packers)
    parser.add_argument("--from", dest="built", type=Path, default=ROOT / "target/release", help="the build")
    parser.add_argument("--to", type=Path, default=ROOT / "target/release", help="the directory to write to")
    parser.add_argument("--fast", action="store_true", help="do not compress")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as tree:
        print(packers[arguments.kind](arguments.built, Path(tree), arguments.to, arguments.fast))


if __name__ == "__main__":
    main()
