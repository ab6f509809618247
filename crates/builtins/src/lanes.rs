//! Builds a vector overload from the scalar one.

use crate::builder::{Opcode, array_type, lanes_of, zero};
use crate::library::Entry;
use crate::overload::{Operand, Resolver};
use weft_llvm::{Type, Value};

/// Above this many lanes a long function runs in a loop, which compiles several times faster than copies of it.
const MAX_COPIES: u32 = 4;

impl Resolver<'_> {
    pub fn call_each_lane(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        let (element, lanes) = lanes_of(result);
        let is_vector = |operand: &Operand| operand.number().is_some_and(|(_, count)| count > 1);
        let fits = |operand: &Operand| operand.number().is_none_or(|(_, count)| count == 1 || count == lanes);
        (operands.iter().any(is_vector) && operands.iter().all(fits)).then_some(())?;
        if lanes > MAX_COPIES && Entry::any_overload(name)?.is_long() {
            return self.call_in_loop(name, operands, result);
        }
        // A vector's condition is its sign bit, and its truth is -1.
        let name = if name == "select" { "select_by_sign" } else { name };
        let is_test = name.starts_with("is") || name == "signbit";
        let mut results = Vec::new();
        for lane in 0..lanes {
            let lane = self.builder.int(lane);
            let scalars = self.lane_of(operands, lane, |_, operand| self.builder.extract(operand.value, lane));
            results.push(if is_test {
                let truth = self.call(name, &scalars, self.builder.integer_type(32))?;
                element.integer_bits()?;
                self.builder.binary(Opcode::LLVMSub, zero(element), self.builder.resize(truth, element))
            } else {
                self.call(name, &scalars, element)?
            });
        }
        Some(self.builder.join(&results))
    }

    /// The operands of one lane. `read` gives that lane of the vector at an index in `operands`.
    fn lane_of(&self, operands: &[Operand], lane: Value, read: impl Fn(usize, &Operand) -> Value) -> Vec<Operand> {
        let narrow = |(index, operand): (usize, &Operand)| match (operand.number(), operand.target()) {
            (Some((scalar, 2..)), _) => Operand::scalar(read(index, operand), scalar),
            (_, Some((scalar, 2..))) => {
                Operand::pointer(self.builder.offset(self.llvm_type(scalar), operand.value, lane), scalar)
            }
            _ => operand.clone(),
        };
        operands.iter().enumerate().map(narrow).collect()
    }

    fn call_in_loop(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        let (element, lanes) = lanes_of(result);
        let outputs = self.builder.allocate(array_type(element, lanes));
        let inputs: Vec<_> = operands.iter().map(|operand| self.spill(operand.value)).collect();
        let counter = self.builder.begin_loop();
        let lane = counter.index;
        let scalars = self.lane_of(operands, lane, |index, operand| {
            let element = lanes_of(operand.value.ty()).0;
            self.builder.load(element, self.builder.offset(element, inputs[index], lane))
        });
        let value = self.call(name, &scalars, element)?;
        let builder = &self.builder;
        builder.store(value, builder.offset(element, outputs, lane));
        builder.end_loop(counter, lanes);
        let results = (0..lanes).map(|lane| builder.load(element, builder.offset(element, outputs, builder.int(lane))));
        Some(builder.join(&results.collect::<Vec<_>>()))
    }

    /// Copies a value's lanes to a private array.
    fn spill(&self, value: Value) -> Value {
        let (element, lanes) = lanes_of(value.ty());
        let array = self.builder.allocate(array_type(element, lanes));
        for (index, lane) in (0..).zip(self.builder.split(value)) {
            self.builder.store(lane, self.builder.offset(element, array, self.builder.int(index)));
        }
        array
    }
}
