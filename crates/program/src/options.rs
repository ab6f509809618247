//! Parses build options. Only those listed here reach clang, so none can load a plug-in or write a file.

use crate::Error;
use weft_abi::protocol::{Options, Standard};

const MAX_OPTION_BYTES: usize = 16 << 20;

/// The call that the options were given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Compile,
    Link,
}

/// Each option, whether `clLinkProgram` takes it too, and what clang is told. Many only permit, and need nothing.
const FLAGS: &[(&str, bool, &[&str])] = &[
    ("-cl-single-precision-constant", false, &["-cl-single-precision-constant"]),
    ("-cl-denorms-are-zero", true, &[]),
    ("-cl-fp32-correctly-rounded-divide-sqrt", false, &["-cl-fp32-correctly-rounded-divide-sqrt"]),
    ("-cl-opt-disable", false, &[]),
    ("-cl-strict-aliasing", false, &[]),
    ("-cl-uniform-work-group-size", false, &["-cl-uniform-work-group-size"]),
    ("-cl-no-subgroup-ifp", true, &[]),
    ("-cl-mad-enable", false, &["-cl-mad-enable"]),
    ("-cl-no-signed-zeros", true, &["-cl-no-signed-zeros"]),
    ("-cl-no-signed-zeroes", true, &["-cl-no-signed-zeros"]),
    ("-cl-unsafe-math-optimizations", true, &["-cl-unsafe-math-optimizations"]),
    ("-cl-finite-math-only", true, &["-cl-finite-math-only"]),
    ("-cl-fast-relaxed-math", true, &["-cl-fast-relaxed-math"]),
    ("-cl-kernel-arg-info", true, &[]),
    ("-w", true, &["-w"]),
    ("-Werror", true, &["-Werror"]),
    ("-O0", false, &[]),
    ("-O1", false, &[]),
    ("-O2", false, &[]),
    ("-O3", false, &[]),
];

const STANDARDS: &[(&str, Standard)] = &[
    ("CL1.0", Standard::C10),
    ("CL1.1", Standard::C11),
    ("CL1.2", Standard::C12),
    ("CL2.0", Standard::C20),
    ("CL3.0", Standard::C30),
    ("CL3.1", Standard::C31),
    ("CLC++", Standard::Cxx10),
    ("CLC++1.0", Standard::Cxx10),
    ("CLC++2021", Standard::Cxx2021),
];

pub fn parse(text: &[u8], step: Step) -> Result<Options, Error> {
    if text.len() > MAX_OPTION_BYTES {
        return Err(invalid("the options are over the limit of 16 MiB"));
    }
    let mut options = Options::default();
    let mut link_options_enabled = false;
    let mut words = split(text)?.into_iter();
    while let Some(word) = words.next() {
        let name = String::from_utf8_lossy(&word);
        let compiling = step == Step::Compile;
        if let Some((.., passed)) = FLAGS.iter().find(|&&(flag, links, _)| flag == name && (links || compiling)) {
            options.clang.extend(passed.iter().map(|&argument| argument.into()));
        } else if name == "-g" {
            options.debug = true;
        } else if compiling && name == "-s" {
            let path = words.next().filter(|path| !path.is_empty()).ok_or_else(|| invalid("'-s' needs a value"))?;
            // clang must not take it for an option.
            options.source_name = Some([if path[0] == b'-' { &b"./"[..] } else { b"" }, &path].concat());
        } else if !compiling && name == "-create-library" {
            options.create_library = true;
        } else if !compiling && name == "-enable-link-options" {
            link_options_enabled = true;
        } else if let Some(version) = name.strip_prefix("-cl-std=") {
            let known = STANDARDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(version));
            options.standard = known.ok_or_else(|| invalid(format!("unknown language version in '{name}'")))?.1;
        } else if let [b'-', letter @ (b'D' | b'U' | b'I'), attached @ ..] = &word[..] {
            let value = if attached.is_empty() { words.next().unwrap_or_default() } else { attached.to_vec() };
            if value.is_empty() {
                return Err(invalid(format!("'{name}' needs a value")));
            }
            // Apart, so that a value such as `-` cannot make another option of it.
            options.clang.extend([vec![b'-', *letter], value]);
        } else if compiling && names_a_warning(&name) {
            options.clang.push(word);
        } else {
            return Err(invalid(format!("unknown option '{name}'")));
        }
    }
    if link_options_enabled && !options.create_library {
        return Err(invalid("'-enable-link-options' needs '-create-library'"));
    }
    Ok(options)
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::InvalidOptions(format!("error: {reason}\n"))
}

fn names_a_warning(option: &str) -> bool {
    option.strip_prefix("-W").is_some_and(|name| {
        let name = name.trim_start_matches("no-").trim_start_matches("error=");
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-+#".contains(&byte))
    })
}

/// The text that [`parse`] takes as these words. None may end with a backslash.
pub fn join<'a>(words: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let escape = |word: &[u8]| word.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\\\""[..]);
    words.into_iter().flat_map(|word| [&b"\""[..], &escape(word), b"\" "].concat()).collect()
}

/// Splits at white space. Double quotes group, and a backslash escapes a quote or a space. Single quotes group only at
/// the start of a word or of a path, because elsewhere they are character constants.
fn split(text: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied().take_while(|&byte| byte != 0).peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                let escaped = bytes.next_if(|&next| next == b'"' || next == b' ' && quote.is_none());
                word.get_or_insert_default().push(escaped.unwrap_or(byte));
            }
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => word.get_or_insert_default().push(byte),
            b'"' | b'\'' if byte == b'"' || word.as_ref().is_none_or(|word| word == b"-I") => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    if quote.is_some() { Err(invalid("a quotation mark in the options is not closed")) } else { Ok(words) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passed(text: &str) -> Vec<String> {
        let options = parse(text.as_bytes(), Step::Compile).unwrap();
        options.clang.into_iter().map(|word| String::from_utf8(word).unwrap()).collect()
    }

    #[test]
    fn quotes_group_and_escapes_survive() {
        assert_eq!(passed(r#"-I "a b" -I'c d' -Ie\ f"#), ["-I", "a b", "-I", "c d", "-I", "e f"]);
        assert_eq!(passed("-D M(x)=#x\r\n\t-DC='a'"), ["-D", "M(x)=#x", "-D", "C='a'"]);
        assert_eq!(passed(r#"-DS=\"a\n\" -DT="unsigned int""#), ["-D", r#"S="a\n""#, "-D", "T=unsigned int"]);
    }

    #[test]
    fn joined_words_split_again() {
        let words = [r#"-DS="a\"b\n""#, "it's here", ""].map(str::as_bytes);
        assert_eq!(split(&join(words)).unwrap(), words);
    }

    #[test]
    fn options_that_reach_outside_are_refused() {
        let hostile = ["-load x.so", "-Xclang -load", "-fplugin=x.so", "-o x", "-MF x", "@file", "-Wl,-x", "-Wp,-MD,x"];
        for text in hostile.into_iter().chain(["-D", "-I \"\"", "-I \"open", "-cl-std=CL9.9", "-create-library"]) {
            assert!(matches!(parse(text.as_bytes(), Step::Compile), Err(Error::InvalidOptions(_))), "{text}");
        }
    }

    #[test]
    fn link_options_are_checked() {
        assert!(parse(b"-enable-link-options -create-library", Step::Link).unwrap().create_library);
        assert!(parse(b"-enable-link-options", Step::Link).is_err());
        assert!(parse(b"-cl-single-precision-constant", Step::Link).is_err());
    }
}
