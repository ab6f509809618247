//! libFuzzer on the parser that the variable `PARSER` names. `make fuzz` builds and runs it.
#![no_main]

use std::sync::LazyLock;
use weft_fuzz::{PARSERS, Parser};

static CHOSEN: LazyLock<&Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    PARSERS.iter().find(|parser| parser.name == name).expect("PARSER names a parser")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    (CHOSEN.accepts)(bytes);
});
