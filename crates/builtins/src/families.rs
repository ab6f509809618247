//! Built-ins whose names differ only in an option. Each family is one library function that takes the option as a
//! constant argument.

use crate::builder::{Opcode, lanes_of, zero};
use crate::overload::{Operand, Resolver};
use crate::signature::{Class, Parameter, Scalar};
use weft_llvm::{Type, Value};

/// Prefixes, and what replaces them when the library has no function of the whole name.
const ALIASES: [(&str, &str); 10] = [
    ("native_", ""),
    ("half_", ""),
    ("atom_", "atomic_"),
    ("atomic_compare_exchange_weak", "atomic_compare_exchange_strong"),
    ("read_imageh", "read_imagef"),
    ("write_imageh", "write_imagef"),
    ("sub_group_non_uniform_", "sub_group_"),
    ("sub_group_broadcast", "sub_group_shuffle"),
    ("intel_sub_group_shuffle", "sub_group_shuffle"),
    ("work_group_barrier", "barrier"),
];

/// In the order of `enum rounding` in `rounding.h`.
const ROUNDING_MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];
/// In the order of the operations in `primitives.h`, then in `collective.cl`. Unsigned ones have no name of their own.
const FOLD_OPERATIONS: [&str; 12] =
    ["add", "mul", "min", "max", "", "", "and", "or", "xor", "logical_and", "logical_or", "logical_xor"];
/// The spans in `primitives.h`.
const FOLD_SPANS: [(&str, i32); 3] = [("reduce_", 64), ("scan_inclusive_", -1), ("scan_exclusive_", -2)];
const SEQUENTIALLY_CONSISTENT: i32 = 5;

fn position(names: &[&str], name: &str) -> Option<i32> {
    names.iter().position(|&known| known == name).map(|index| index as i32)
}

impl Resolver<'_> {
    pub fn call_family(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        if let Some(alias) = ALIASES.iter().find_map(|(from, to)| Some([to, name.strip_prefix(from)?].concat())) {
            return self.call(&alias, operands, result);
        }
        match name.split_once('_').unwrap_or((name, "")) {
            ("convert", options) => self.convert(options, operands, result),
            ("atomic", _) => self.atomic(name, operands, result),
            ("sub" | "work", _) => self.fold(name, operands, result),
            ("intel", _) => self.block(name, operands, result),
            ("read" | "write" | "get", _) => self.image(name, operands, result),
            _ => self.call_vector_function(name, operands, result),
        }
    }

    /// `options` is such as `uchar4_sat_rte`.
    pub fn convert(&mut self, options: &str, operands: &[Operand], result: Type) -> Option<Value> {
        let (ty, suffix) = options.split_at(options.find('_').unwrap_or(options.len()));
        let ty = Scalar::named(ty.trim_end_matches(|c: char| c.is_ascii_digit()))?;
        let mode = suffix.trim_start_matches("_sat");
        let options = [self.int((mode != suffix).into()), self.int(position(&ROUNDING_MODES, mode)?)];
        self.call(&format!("{}_from", ty.name), &[operands, &options].concat(), result)
    }

    /// The library's functions take orders but no scope, since every scope costs the same on a CPU.
    fn atomic(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        let operation = name.trim_end_matches("_explicit").strip_prefix("atomic_")?;
        let (values, orders) = match operation {
            "load" | "flag_clear" | "flag_test_and_set" => (1, 1),
            "compare_exchange_strong" => (3, 2),
            _ => (2, 1),
        };
        let mut operands = operands.to_vec();
        operands.resize(values + orders, self.int(SEQUENTIALLY_CONSISTENT));
        // `atomic_uintptr_t` and `atomic_intptr_t` take operands of either sign.
        let (scalar, _) = operands[0].target()?;
        if values == 2 && operands[1].value.ty() == self.llvm_type(scalar) {
            operands[1] = Operand::scalar(operands[1].value, scalar);
        }
        self.call(&format!("ordered_{operation}"), &operands, result)
    }

    /// `name` is such as `sub_group_clustered_reduce_add` or `work_group_scan_exclusive_max`.
    fn fold(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        let (scope, rest) = name.split_once("_group_")?;
        let rest = rest.trim_start_matches("clustered_");
        let (operation, span) = FOLD_SPANS.iter().find_map(|&(kind, span)| Some((rest.strip_prefix(kind)?, span)))?;
        let span = operands.get(1).map_or(self.int(span), |cluster| Operand::scalar(cluster.value, Scalar::INT));
        let operation = self.int(position(&FOLD_OPERATIONS, operation)?);
        self.call(&format!("fold_{scope}_group"), &[operands.first()?.clone(), operation, span], result)
    }

    /// The library's functions take any kind of image, four-lane coordinates and colours, and a sampler's bits.
    /// Their last two arguments are the number of dimensions and whether the image is an array.
    fn image(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        let (image, rest) = operands.split_first()?;
        let Parameter::Named(kind) = &image.ty else { return None };
        let dimensions = kind.strip_prefix("ocl_image")?.chars().next()?.to_digit(4)?;
        let mut arguments = vec![any_image(image)];
        for operand in rest {
            arguments.push(match operand.number() {
                Some((scalar, _)) => {
                    let mut lanes = self.builder.split(operand.value);
                    lanes.resize(4, zero(lanes_of(operand.value.ty()).0));
                    Operand { value: self.builder.join(&lanes), ty: Parameter::Number(scalar, 4) }
                }
                None => {
                    let bits = self.builder.cast(Opcode::LLVMPtrToInt, operand.value, self.builder.integer_type(32));
                    Operand::scalar(bits, Scalar::UINT)
                }
            });
        }
        arguments.extend([self.int(dimensions as i32), self.int(kind.contains("array").into())]);
        self.call(&format!("any_{name}"), &arguments, result)
    }

    /// The library's functions move one lane of a block read or write. They take that lane's index last.
    fn block(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        let name = name.strip_prefix("intel_sub_group_")?.trim_end_matches(|c: char| c.is_ascii_digit());
        let (memory, rest) = operands.split_first()?;
        let memory = if memory.target().is_some() { memory.clone() } else { any_image(memory) };
        if name == "block_read" {
            let (word, lanes) = lanes_of(result);
            let read = |row| self.call(name, &[std::slice::from_ref(&memory), rest, &[self.int(row)]].concat(), word);
            let words = (0..lanes as i32).map(read).collect::<Option<Vec<_>>>()?;
            return Some(self.builder.join(&words));
        }
        let (data, place) = rest.split_last()?;
        for (row, word) in (0..).zip(self.builder.split(data.value)) {
            let last = [Operand::scalar(word, data.number()?.0), self.int(row)];
            self.call(name, &[std::slice::from_ref(&memory), place, &last].concat(), result)?;
        }
        Some(data.value)
    }
}

/// An image of any kind, as the library declares it.
fn any_image(image: &Operand) -> Operand {
    Operand { value: image.value, ty: Parameter::Pointer(Box::new(Parameter::Named("image".to_owned()))) }
}

/// The unsigned type as wide as `scalar`.
pub fn unsigned(scalar: Scalar) -> Option<Scalar> {
    Scalar::all().find(|other| other.class == Class::Unsigned && other.bits == scalar.bits)
}
