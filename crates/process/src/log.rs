//! Messages for a user who has set `WEFT_LOG`. Nothing is printed otherwise.

use std::fmt::Display;
use std::sync::OnceLock;

pub fn is_on() -> bool {
    static IS_ON: OnceLock<bool> = OnceLock::new();
    *IS_ON.get_or_init(|| std::env::var_os("WEFT_LOG").is_some_and(|value| !value.is_empty() && value != "0"))
}

/// One write keeps the lines of several threads apart.
pub fn write(message: impl Display) {
    if is_on() {
        let line = format!("weft: {message}\n");
        // SAFETY: the line is live. The standard library's handle is not used because a fork may have left it locked.
        unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
    }
}
