use super::*;
use std::ffi::CString;

fn print(format: &str, arguments: &[(Kind, &[u64])]) -> Result<String, Error> {
    let format = CString::new(format).unwrap();
    let mut words = vec![format.as_ptr() as u64, 0];
    for &(kind, lanes) in arguments {
        words.push(record::header(kind, lanes.len() as u32));
        words.extend(lanes);
    }
    words[1] = words.len() as u64 - 2;
    // SAFETY: `words` is a whole record, and the tests give `%s` only C strings.
    unsafe { super::format(words.as_ptr().cast()) }.map(|text| String::from_utf8(text).unwrap())
}

fn print_with_libc(format: &str, kind: Kind, value: u64) -> String {
    let (format, mut text) = (CString::new(format).unwrap(), [0u8; 512]);
    let start = text.as_mut_ptr().cast();
    // SAFETY: the format has one conversion, of the type passed, and the length is the buffer's.
    let length = unsafe {
        match kind {
            Kind::Real => libc::snprintf(start, text.len(), format.as_ptr(), f64::from_bits(value)),
            _ => libc::snprintf(start, text.len(), format.as_ptr(), value),
        }
    };
    String::from_utf8(text[..length as usize].to_vec()).unwrap()
}

#[test]
fn random_directives_agree_with_the_c_library() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut format = String::from("%");
        format.extend("-+ #0".chars().filter(|_| random.u8(..4) == 0));
        if random.bool() {
            format += &random.u8(1..25).to_string();
        }
        if random.bool() {
            format += &format!(".{}", random.u8(..20));
        }
        let (kind, value) = if random.bool() {
            format += random.choice(["", "hh", "h", "l"]).unwrap();
            format.extend(random.choice(['d', 'i', 'o', 'u', 'x', 'X']));
            (Kind::Integer, (random.i64(..) >> random.u8(..64)) as u64)
        } else {
            format.extend(random.choice(['a', 'A', 'e', 'E', 'f', 'F', 'g', 'G']));
            let tie = f64::from(random.i16(..)) / 64.0;
            let values = [f64::from_bits(random.u64(..)), tie, random.f64(), -0.0, 1e-310, f64::INFINITY, f64::NAN];
            (Kind::Real, random.choice(values).unwrap().to_bits())
        };
        assert_eq!(print(&format, &[(kind, &[value])]), Ok(print_with_libc(&format, kind, value)), "{format}");
    }
}

#[test]
fn vectors_strings_and_pointers() {
    let arguments: [(Kind, &[u64]); 4] = [
        (Kind::Integer, &[-6i64 as u64, 11]),
        (Kind::Pointer, &[c"%d text".as_ptr() as u64]),
        (Kind::Integer, &[66]),
        (Kind::Pointer, &[255]),
    ];
    assert_eq!(print("%#v2hhx|%-5.2s|%2c|%p|%%", &arguments).unwrap(), "0xfa,0xb|%d   | B|0xff|%");
}

#[test]
fn bad_calls_are_errors() {
    let one = [(Kind::Integer, &[1u64][..])];
    assert_eq!(print("%s", &one), Err(Error::MismatchedArgument));
    assert_eq!(print("%v4hld", &one), Err(Error::MismatchedArgument));
    assert_eq!(print("%d %d", &one), Err(Error::MissingArgument));
    assert_eq!(print("%n", &one), Err(Error::InvalidDirective));
    assert_eq!(print("%", &one), Err(Error::InvalidDirective));
    assert_eq!(print("%99999999999999999999999d", &one), Err(Error::FieldTooWide));
}
