//! Calls of OpenCL C's built-in functions, under the names that clang gives them.

use crate::Translator;
use crate::annotations::symbol;
use crate::body::Value;
use crate::types::{INT, Type, list};

impl Translator<'_> {
    /// `signs` has an `s` or a `u` for each argument, which SPIR-V's integers leave open. Its last serves the rest.
    pub(crate) fn builtin(&mut self, name: &str, signs: &str, result: &Type, arguments: &[Value]) -> Value {
        let signed = |index: usize| signs.as_bytes().get(index).or(signs.as_bytes().last()) != Some(&b'u');
        let types: String =
            arguments.iter().enumerate().map(|(index, value)| mangle(&value.ty, signed(index))).collect();
        let types = if arguments.is_empty() { "v" } else { &types };
        self.call_library(&format!("_Z{}{name}{types}", name.len()), result, arguments)
    }

    /// As [`Self::builtin`], with the `int` that OpenCL C has for each truth value.
    pub(crate) fn builtin_on_truths(&mut self, name: &str, signs: &str, result: &Type, arguments: &[Value]) -> Value {
        let widen = |value: &Value| if value.ty.bits() == 1 { self.resize(value, 32, false) } else { value.clone() };
        let arguments: Vec<_> = arguments.iter().map(widen).collect();
        if result.bits() != 1 {
            return self.builtin(name, signs, result, &arguments);
        }
        let number = self.builtin(name, signs, &INT.times(result.lanes()), &arguments);
        self.compare("icmp ne", &number, &Value::zero(&number.ty))
    }

    /// Calls a function of the library by its symbol.
    pub(crate) fn call_library(&mut self, name: &str, result: &Type, arguments: &[Value]) -> Value {
        let symbol = symbol(name);
        self.helpers.entry(symbol.clone()).or_insert_with(|| {
            let parameters = list(arguments.iter().map(|argument| &argument.ty));
            format!("declare spir_func {result} {symbol}({parameters}) convergent nounwind\n")
        });
        self.call(&symbol, result, arguments)
    }

    pub(crate) fn call(&mut self, symbol: &str, result: &Type, arguments: &[Value]) -> Value {
        self.emit(result, format_args!("call spir_func {result} {symbol}({}) convergent", list(arguments)))
    }
}

/// Without qualifiers or substitutions, which the library's linker does not need.
fn mangle(ty: &Type, signed: bool) -> String {
    let named = |name: &str| format!("{}{name}", name.len());
    match ty {
        Type::Integer(1) => "b".to_owned(),
        Type::Integer(bits) => ["htjm", "csil"][usize::from(signed)][bits.ilog2() as usize - 3..][..1].to_owned(),
        Type::Real(bits) => ["Dh", "f", "d"][bits.ilog2() as usize - 4].to_owned(),
        Type::Vector(scalar, lanes) => format!("Dv{lanes}_{}", mangle(scalar, signed)),
        Type::Pointer(space, target) => {
            format!("PU3AS{space}{}", mangle(target.as_deref().unwrap_or(&Type::Void), signed))
        }
        Type::Image { shape, access } => named(&format!("ocl_image{shape}_{}", ["ro", "wo", "rw"][*access as usize])),
        Type::Handle(_, name) => named(name),
        _ => "v".to_owned(),
    }
}
