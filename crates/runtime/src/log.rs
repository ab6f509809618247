//! Messages for a user who has set `WEFT_LOG`. Nothing is printed otherwise.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

pub fn write(message: impl Display) {
    static ENABLED: OnceLock<bool> = OnceLock::new();
    if *ENABLED.get_or_init(|| std::env::var_os("WEFT_LOG").is_some_and(|value| !value.is_empty() && value != "0")) {
        // One write keeps the lines of several threads apart. A closed standard error is not our concern.
        let _ = std::io::stderr().write_all(format!("weft: {message}\n").as_bytes());
    }
}
