//! The environment variables that steer compilation, read once. A value that makes no sense is ignored.

use std::{env, path::PathBuf, sync::LazyLock};
use weft_abi::variant::Isa;
use weft_process::log;

const DEFAULT_CACHE_MIB: u64 = 512;

pub(crate) struct Settings {
    pub isa: Isa,
    pub width: Option<u32>,
    pub tuning: Tuning,
    pub cache_directory: Option<PathBuf>,
    pub cache_bytes: u64,
    pub dump_directory: Option<PathBuf>,
    pub check_file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tuning {
    WhenHot,
    Never,
    /// Every launch waits for this schedule, compiled for exactly its sizes and arguments.
    Always(u8),
}

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let path = |name| env::var_os(name).and_then(|path| std::path::absolute(path).ok());
    let cache_home = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let cap = read("WEFT_ISA", |text| match text {
        "sse2" => Some(Isa::Sse2),
        "avx2" => Some(Isa::Avx2),
        "avx512" => Some(Isa::Avx512),
        _ => None,
    });
    let tuning = read("WEFT_SCHEDULE", |text| match text {
        "quick" => Some(Tuning::Never),
        number => number.parse().ok().map(Tuning::Always),
    });
    let cache_mib = read("WEFT_CACHE_MIB", |text| text.parse::<u32>().ok());
    Settings {
        isa: host_isa().min(cap.unwrap_or(Isa::Avx512)),
        width: read("WEFT_WIDTH", |text| text.parse().ok().filter(|&n: &u32| n.is_power_of_two() && n <= 32)),
        tuning: tuning.unwrap_or(Tuning::WhenHot),
        cache_directory: cache_home.map(|home| home.join("weftcl")),
        cache_bytes: cache_mib.map_or(DEFAULT_CACHE_MIB, u64::from) << 20,
        dump_directory: path("WEFT_DUMP_DIR"),
        check_file: path("WEFT_CHECK"),
    }
});

fn read<T>(name: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(parse);
    if value.is_none() {
        log::write(format_args!("ignoring {name}={text:?}"));
    }
    value
}

fn host_isa() -> Isa {
    use std::arch::is_x86_feature_detected as has;
    if !(has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt")) {
        Isa::Sse2
    } else if has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl") {
        Isa::Avx512
    } else {
        Isa::Avx2
    }
}

/// The instruction set that kernels are compiled for.
pub fn isa() -> Isa {
    SETTINGS.isa
}
