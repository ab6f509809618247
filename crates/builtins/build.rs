//! Compiles each unit of `library/` to optimised bitcode, and writes an index of what the units define.

#[path = "src/signature.rs"]
mod signature;

use signature::{Class, Scalar};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs, thread};

/// Higher levels would make 128-bit products and duplicate blocks, both of which vectorise badly.
const CLANG_FLAGS: &str = "--target=spir64 -cl-std=CL2.0 -cl-no-stdinc -O1 -emit-llvm -c -Wall -Werror -Ilibrary \
    -Wno-unused-function -Wno-bitwise-instead-of-logical -Wno-bitwise-conditional-parentheses \
    -ffp-contract=off -fno-strict-aliasing -fwrapv -fno-jump-tables -fno-vectorize \
    -fno-slp-vectorize -cl-fp32-correctly-rounded-divide-sqrt -Xclang -no-enable-noundef-analysis";

const EVERY_TYPE: &str = "char uchar short ushort int uint long ulong half float double";
const SINGLE_AND_DOUBLE: &str = "float double";

/// Each source, and the types that it is compiled for as `T`.
const SOURCES: &[(&str, &str)] = &[
    ("work_item", ""),
    ("memory", ""),
    ("half", ""),
    ("dot_product", ""),
    ("votes", ""),
    ("block_io", ""),
    ("enqueue", ""),
    ("pipes", ""),
    ("image/read", ""),
    ("image/write", ""),
    ("image/query", ""),
    ("integer", "char uchar short ushort int uint long ulong"),
    ("convert", EVERY_TYPE),
    ("select", EVERY_TYPE),
    ("collective", EVERY_TYPE),
    ("atomic", "int uint long ulong float double"),
    ("copy", "uchar ushort uint ulong"),
    ("encoding", "half float double"),
    ("real", SINGLE_AND_DOUBLE),
    ("geometric", SINGLE_AND_DOUBLE),
    ("maths/exponential", SINGLE_AND_DOUBLE),
    ("maths/logarithm", SINGLE_AND_DOUBLE),
    ("maths/power", SINGLE_AND_DOUBLE),
    ("maths/circular", SINGLE_AND_DOUBLE),
    ("maths/arc", SINGLE_AND_DOUBLE),
    ("maths/remainder", SINGLE_AND_DOUBLE),
    ("maths/special", SINGLE_AND_DOUBLE),
];

struct Unit {
    source: PathBuf,
    ty: Option<Scalar>,
    bitcode: PathBuf,
}

impl Unit {
    fn compile(&self) {
        let mut clang = tool("clang");
        clang.args(CLANG_FLAGS.split_whitespace()).arg(&self.source).arg("-o").arg(&self.bitcode);
        if let Some(ty) = self.ty {
            let (signed, real) = (u8::from(ty.class != Class::Unsigned), u8::from(ty.class == Class::Real));
            clang.args(format!("-DT={} -DBITS={} -DSIGNED={signed} -DREAL={real}", ty.name, ty.bits).split(' '));
        }
        run(&mut clang);
    }
}

fn tool(name: &str) -> Command {
    Command::new(match env::var("LLVM_SYS_221_PREFIX") {
        Ok(prefix) => format!("{prefix}/bin/{name}"),
        Err(_) => format!("{name}-22"),
    })
}

fn run(command: &mut Command) -> String {
    let program = command.get_program().display().to_string();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program} ({error}); try `make packages`"));
    assert!(output.status.success(), "{program} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn newest_header(path: &Path) -> Option<SystemTime> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().filter_map(|entry| newest_header(&entry.path())).max(),
        Err(_) => modified(path).filter(|_| path.extension().is_some_and(|extension| extension == "h")),
    }
}

fn compile_stale(units: &[Unit]) {
    let shared = newest_header(Path::new("library")).max(modified(Path::new("build.rs")));
    let stale: Vec<_> =
        units.iter().filter(|unit| modified(&unit.bitcode) < shared.max(modified(&unit.source))).collect();
    let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
    thread::scope(|scope| {
        for share in stale.chunks(stale.len().div_ceil(jobs).max(1)) {
            scope.spawn(|| share.iter().for_each(|unit| unit.compile()));
        }
    });
}

fn index(units: &[Unit]) -> Result<String, std::fmt::Error> {
    let mut text = String::from("static UNITS: &[Unit] = &[\n");
    for unit in units {
        let long = unit.source.starts_with("library/maths");
        writeln!(text, "Unit {{ bitcode: include_bytes!({:?}), long_functions: {long} }},", unit.bitcode)?;
    }
    // With several files, llvm-nm heads each one's symbols with a blank line and the file's name.
    let files = units.iter().map(|unit| &unit.bitcode);
    let listing = run(tool("llvm-nm").args(["--extern-only", "--defined-only", "-j"]).args(files));
    let mut entries = Vec::new();
    for (unit, section) in listing.split("\n\n").enumerate() {
        for symbol in section.trim().lines().skip(1) {
            let key = signature::parse(symbol).map(|(name, parameters)| signature::key(name, &parameters));
            entries.push((key.unwrap_or_else(|| symbol.to_owned()), symbol, unit));
        }
    }
    entries.sort();
    assert!(entries.is_sorted_by(|a, b| a.0 < b.0), "two library functions have one signature");
    text += "];\nstatic ENTRIES: &[Entry] = &[\n";
    for (key, symbol, unit) in entries {
        writeln!(text, "Entry {{ key: {key:?}, symbol: {symbol:?}, unit: {unit} }},")?;
    }
    Ok(text + "];\n")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=library");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut units = Vec::new();
    for (source, types) in SOURCES {
        units.extend(types.split(' ').map(|ty| Unit {
            source: format!("library/{source}.cl").into(),
            ty: Scalar::named(ty),
            bitcode: out.join(format!("{}-{ty}.bc", source.replace('/', "-"))),
        }));
    }
    compile_stale(&units);
    Ok(fs::write(out.join("index.rs"), index(&units)?)?)
}
