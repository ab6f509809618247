//! Formats a kernel's `printf` call on the host, whatever the process's locale.

mod directive;
mod number;
pub mod record;

use directive::Directive;
use record::{Argument, Kind};
use std::ffi::CStr;
use std::fmt;

/// The largest field width or precision.
pub const MAX_FIELD: usize = 16384;

/// Why a call printed nothing. The kernel's `printf` then returns -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidDirective,
    FieldTooWide,
    MissingArgument,
    MismatchedArgument,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidDirective => write!(f, "printf: the format has an invalid conversion specification"),
            Self::FieldTooWide => write!(f, "printf: a width or precision is above {MAX_FIELD}"),
            Self::MissingArgument => write!(f, "printf: the format needs more arguments"),
            Self::MismatchedArgument => write!(f, "printf: an argument's type does not match its conversion"),
        }
    }
}

impl std::error::Error for Error {}

/// The text of the call that `record` describes.
///
/// # Safety
///
/// `record` is the `data` of a `Service::Printf` host call that has not returned, and each pointer that the format
/// prints with `%s` is null or points to a C string.
pub unsafe fn format(record: *const u8) -> Result<Vec<u8>, Error> {
    // SAFETY: the caller's contract.
    let (format, words) = unsafe { record::read(record) };
    // SAFETY: the caller's contract covers `%s` pointers, the only ones that `render` reads through.
    render(format, record::arguments(words), |address| unsafe { CStr::from_ptr(address as *const _) }.to_bytes())
}

fn render<'a>(
    mut format: &[u8],
    mut arguments: impl Iterator<Item = Argument<'a>>,
    string_at: impl Fn(u64) -> &'a [u8],
) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        text.extend_from_slice(&format[..percent]);
        format = &format[percent + 1..];
        let directive = Directive::parse(&mut format)?;
        if directive.conversion == b'%' {
            text.push(b'%');
            continue;
        }
        let argument = arguments.next().ok_or(Error::MissingArgument)?;
        if argument.lanes.len() != directive.lanes {
            return Err(Error::MismatchedArgument);
        }
        for (lane, &value) in argument.lanes.iter().enumerate() {
            if lane > 0 {
                text.push(b',');
            }
            let field = match (directive.conversion.to_ascii_lowercase(), argument.kind) {
                (b'd' | b'i' | b'o' | b'u' | b'x', Kind::Integer | Kind::Pointer) => number::integer(&directive, value),
                (b'a' | b'e' | b'f' | b'g', Kind::Real) => number::real(&directive, f64::from_bits(value)),
                (b'p', Kind::Integer | Kind::Pointer) => directive.pad("0x", format!("{value:x}").as_bytes(), false),
                (b'c', Kind::Integer) => directive.pad("", &[value as u8], false),
                (b's', Kind::Pointer) => {
                    let string = if value == 0 { b"(null)" } else { string_at(value) };
                    directive.pad("", &string[..string.len().min(directive.precision.unwrap_or(usize::MAX))], false)
                }
                _ => return Err(Error::MismatchedArgument),
            };
            text.extend(field);
        }
    }
    text.extend_from_slice(format);
    Ok(text)
}

#[cfg(test)]
mod tests;
