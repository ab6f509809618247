//! Reads the Itanium-mangled names of overloaded built-ins. The build script shares this file.
//!
//! Qualifiers, `_Atomic` and address spaces are dropped, so one definition serves all of their variants.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub class: Class,
    pub bits: u32,
}

/// Each scalar type and its mangling.
const SCALARS: [(&str, Scalar); 11] = [
    ("c", Scalar { name: "char", class: Class::Signed, bits: 8 }),
    ("h", Scalar { name: "uchar", class: Class::Unsigned, bits: 8 }),
    ("s", Scalar { name: "short", class: Class::Signed, bits: 16 }),
    ("t", Scalar { name: "ushort", class: Class::Unsigned, bits: 16 }),
    ("i", Scalar::INT),
    ("j", Scalar::UINT),
    ("l", Scalar { name: "long", class: Class::Signed, bits: 64 }),
    ("m", Scalar::ULONG),
    ("Dh", Scalar::HALF),
    ("f", Scalar::FLOAT),
    ("d", Scalar { name: "double", class: Class::Real, bits: 64 }),
];

impl Scalar {
    pub const INT: Self = Self { name: "int", class: Class::Signed, bits: 32 };
    pub const UINT: Self = Self { name: "uint", class: Class::Unsigned, bits: 32 };
    pub const ULONG: Self = Self { name: "ulong", class: Class::Unsigned, bits: 64 };
    pub const HALF: Self = Self { name: "half", class: Class::Real, bits: 16 };
    pub const FLOAT: Self = Self { name: "float", class: Class::Real, bits: 32 };

    pub fn all() -> impl Iterator<Item = Self> {
        SCALARS.into_iter().map(|(_, scalar)| scalar)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|scalar| scalar.name == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A vector, or a scalar if there is one lane.
    Number(Scalar, u32),
    Pointer(Box<Parameter>),
    /// `void`, or an opaque type such as `ocl_image2d_ro`.
    Named(String),
}

impl fmt::Display for Parameter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(scalar, 1) => out.write_str(scalar.name),
            Self::Number(scalar, lanes) => write!(out, "{}{lanes}", scalar.name),
            Self::Pointer(target) => write!(out, "{target}*"),
            Self::Named(name) => out.write_str(name),
        }
    }
}

/// What the library's index is sorted by, such as `frexp(float, int*)`.
pub fn key<'a>(name: &str, parameters: impl IntoIterator<Item = &'a Parameter>) -> String {
    let parameters: Vec<_> = parameters.into_iter().map(Parameter::to_string).collect();
    format!("{name}({})", parameters.join(", "))
}

/// The name and parameters of a mangled function.
pub fn parse(symbol: &str) -> Option<(&str, Vec<Parameter>)> {
    // No built-in comes near this length, and it bounds the parser's recursion.
    const MAX_SYMBOL_BYTES: usize = 256;
    let rest = symbol.strip_prefix("_Z").filter(|rest| rest.len() <= MAX_SYMBOL_BYTES)?;
    let mut parser = Parser { rest, substitutions: Vec::new() };
    let name = parser.identifier()?;
    let mut parameters = Vec::new();
    while !matches!(parser.rest, "" | "v") {
        parameters.push(parser.parameter()?);
    }
    Some((name, parameters))
}

struct Parser<'a> {
    rest: &'a str,
    substitutions: Vec<Parameter>,
}

impl<'a> Parser<'a> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<u32> {
        let (digits, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        self.rest = rest;
        digits.parse().ok()
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        let (identifier, rest) = self.rest.split_at_checked(length as usize)?;
        self.rest = rest;
        Some(identifier)
    }

    fn scalar(&mut self) -> Option<Scalar> {
        SCALARS.into_iter().find(|(code, _)| self.skip(code)).map(|(_, scalar)| scalar)
    }

    fn skip_qualifiers(&mut self) {
        for qualifier in ["U3AS0", "U3AS1", "U3AS2", "U3AS3", "U3AS4", "r", "V", "K"] {
            self.skip(qualifier);
        }
    }

    fn parameter(&mut self) -> Option<Parameter> {
        if let Some(scalar) = self.scalar() {
            return Some(Parameter::Number(scalar, 1));
        }
        if self.skip("v") {
            return Some(Parameter::Named("void".to_owned()));
        }
        if self.skip("S") {
            let (digits, rest) = self.rest.split_once('_')?;
            self.rest = rest;
            let index = if digits.is_empty() { 0 } else { usize::from(u8::from_str_radix(digits, 36).ok()?) + 1 };
            return self.substitutions.get(index).cloned();
        }
        let parameter = if self.skip("P") {
            // Every target is qualified, if only by `private`, which is not written.
            self.skip_qualifiers();
            let target = self.parameter()?;
            self.substitutions.push(target.clone());
            Parameter::Pointer(Box::new(target))
        } else if self.skip("Dv") {
            let lanes = self.number().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes) && self.skip("_"))?;
            Parameter::Number(self.scalar()?, lanes)
        } else if self.skip("U7_Atomic") {
            self.parameter()?
        } else {
            match self.identifier()? {
                "memory_order" | "memory_scope" => Parameter::Number(Scalar::INT, 1),
                name => Parameter::Named(name.to_owned()),
            }
        };
        self.substitutions.push(parameter.clone());
        Some(parameter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn demangle(symbol: &str) -> Option<String> {
        parse(symbol).map(|(name, parameters)| key(name, &parameters))
    }

    #[test]
    fn substitutions_and_qualifiers() {
        for (symbol, expected) in [
            ("_Z12get_work_dimv", "get_work_dim()"),
            ("_Z6remquoDv4_fS_PU3AS4Dv4_i", "remquo(float4, float4, int4*)"),
            ("_Z5fractDv3_DhPU3AS1S_", "fract(half3, half3*)"),
            ("_Z6selectDv2_dDv2_lS0_", "select(double2, long2, long2)"),
            ("_Z1fPU3AS4VU7_Atomici12memory_orderS2_", "f(int*, int, int)"),
            ("_Z1fPi12memory_orderS1_", "f(int*, int, int)"),
        ] {
            assert_eq!(demangle(symbol).as_deref(), Some(expected));
        }
    }

    #[test]
    fn malformed_names_are_refused() {
        let deep = format!("_Z1f{}i", "P".repeat(100_000));
        for symbol in ["sin", "_Z9sin", "_Z3sinS_", "_Z3sinDv0_f", "_Z3sinP", "_Z1é", &deep] {
            assert_eq!(demangle(symbol), None);
        }
    }
}
