//! The numeric conversions of C99.

use crate::directive::Directive;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const FRACTION_NIBBLES: usize = FRACTION_BITS as usize / 4;

pub fn integer(directive: &Directive, value: u64) -> Vec<u8> {
    let unused = 64 - directive.bits;
    let (signed, unsigned) = ((value << unused) as i64 >> unused, value << unused >> unused);
    let (prefix, mut digits) = match directive.conversion {
        b'd' | b'i' => (directive.sign(signed < 0), signed.unsigned_abs().to_string()),
        b'u' => ("", unsigned.to_string()),
        b'o' => ("", format!("{unsigned:o}")),
        _ => (if directive.alternative && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
    };
    if unsigned == 0 {
        digits.clear();
    }
    let octal_zero = directive.alternative && directive.conversion == b'o';
    let width = directive.precision.unwrap_or(1).max(digits.len() + usize::from(octal_zero));
    finish(directive, prefix, &format!("{digits:0>width$}"), directive.precision.is_none())
}

pub fn real(directive: &Directive, value: f64) -> Vec<u8> {
    let (sign, magnitude) = (directive.sign(value.is_sign_negative()), value.abs());
    if !value.is_finite() {
        return finish(directive, sign, if value.is_nan() { "nan" } else { "inf" }, false);
    }
    let precision = directive.precision.unwrap_or(6);
    let (radix, (mut digits, exponent)) = match directive.conversion.to_ascii_lowercase() {
        b'f' => ("", (format!("{magnitude:.precision$}"), None)),
        b'e' => ("", scientific(magnitude, precision)),
        b'g' => ("", general(magnitude, precision.max(1), directive.alternative)),
        _ => ("0x", hexadecimal(magnitude, directive.precision)),
    };
    if directive.alternative && !digits.contains('.') {
        digits.push('.');
    }
    match exponent {
        Some(exponent) if radix.is_empty() => digits += &format!("e{exponent:+03}"),
        Some(exponent) => digits += &format!("p{exponent:+}"),
        None => {}
    }
    finish(directive, &format!("{sign}{radix}"), &digits, true)
}

fn finish(directive: &Directive, prefix: &str, body: &str, may_pad_with_zeros: bool) -> Vec<u8> {
    let mut field = directive.pad(prefix, body.as_bytes(), directive.zeros && may_pad_with_zeros);
    if directive.conversion.is_ascii_uppercase() {
        field.make_ascii_uppercase();
    }
    field
}

fn scientific(magnitude: f64, precision: usize) -> (String, Option<i32>) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, ""));
    (digits.to_owned(), exponent.parse().ok())
}

fn general(magnitude: f64, significant: usize, keep_zeros: bool) -> (String, Option<i32>) {
    let (digits, exponent) = match scientific(magnitude, significant - 1) {
        (_, Some(exponent)) if (-4..significant as i32).contains(&exponent) => {
            (format!("{magnitude:.*}", (significant as i32 - 1 - exponent) as usize), None)
        }
        other => other,
    };
    (if keep_zeros { digits } else { without_trailing_zeros(&digits) }, exponent)
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, Option<i32>) {
    let bits = magnitude.to_bits();
    let biased = (bits >> FRACTION_BITS) as i32;
    let exponent = if bits == 0 { 0 } else { biased.max(1) - (f64::MAX_EXP - 1) };
    let mut significand = bits & ((1 << FRACTION_BITS) - 1) | u64::from(biased > 0) << FRACTION_BITS;
    let nibbles = precision.unwrap_or(FRACTION_NIBBLES);
    if nibbles < FRACTION_NIBBLES {
        let dropped = 4 * (FRACTION_NIBBLES - nibbles);
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }
    let all = format!("{significand:014x}");
    let point = if nibbles == 0 { "" } else { "." };
    let digits = format!("{}{point}{:0<nibbles$.nibbles$}", &all[..1], &all[1..]);
    (if precision.is_some() { digits } else { without_trailing_zeros(&digits) }, Some(exponent))
}

fn without_trailing_zeros(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
}
