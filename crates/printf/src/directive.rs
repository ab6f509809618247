//! One conversion specification.

use crate::{Error, MAX_FIELD};

#[derive(Default)]
pub struct Directive {
    left: bool,
    plus: bool,
    space: bool,
    pub alternative: bool,
    pub zeros: bool,
    width: usize,
    pub precision: Option<usize>,
    pub lanes: usize,
    /// The size of an integer argument.
    pub bits: u32,
    pub conversion: u8,
}

impl Directive {
    /// Consumes the specification that follows a `%`.
    pub fn parse(text: &mut &[u8]) -> Result<Self, Error> {
        let mut directive = Self::default();
        loop {
            *match text.first() {
                Some(b'-') => &mut directive.left,
                Some(b'+') => &mut directive.plus,
                Some(b' ') => &mut directive.space,
                Some(b'#') => &mut directive.alternative,
                Some(b'0') => &mut directive.zeros,
                _ => break,
            } = true;
            *text = &text[1..];
        }
        directive.width = decimal(text)?;
        directive.precision = if skip(text, ".") { Some(decimal(text)?) } else { None };
        directive.lanes = if skip(text, "v") { decimal(text)? } else { 1 };
        let lengths = [("hh", 8), ("hl", 32), ("h", 16), ("ll", 64), ("l", 64), ("z", 64), ("t", 64)];
        directive.bits = lengths.iter().find(|(length, _)| skip(text, length)).map_or(32, |&(_, bits)| bits);
        directive.conversion =
            *text.split_off_first().filter(|c| b"diouxXaAeEfFgGcsp%".contains(c)).ok_or(Error::InvalidDirective)?;
        Ok(directive)
    }

    pub fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    /// Fills the field's width. Zeros go between `prefix` and `body`.
    pub fn pad(&self, prefix: &str, body: &[u8], zeros: bool) -> Vec<u8> {
        let prefix = prefix.as_bytes();
        let fill = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        match (self.left, zeros) {
            (true, _) => [prefix, body, &fill(b' ')].concat(),
            (_, true) => [prefix, &fill(b'0'), body].concat(),
            _ => [&fill(b' '), prefix, body].concat(),
        }
    }
}

fn skip(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes()).map(|rest| *text = rest).is_some()
}

fn decimal(text: &mut &[u8]) -> Result<usize, Error> {
    let mut value = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = value * 10 + usize::from(digit - b'0');
        if value > MAX_FIELD {
            return Err(Error::FieldTooWide);
        }
        *text = rest;
    }
    Ok(value)
}
