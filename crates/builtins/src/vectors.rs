//! Built-ins that move or combine a vector's lanes, whatever their type.

use crate::builder::{Opcode, constant, lanes_of, vector_type};
use crate::families::unsigned;
use crate::overload::{Operand, Resolver};
use crate::signature::{Parameter, Scalar};
use weft_llvm::{Type, Value};

const LOCAL_ADDRESS_SPACE: u32 = 3;

impl Resolver<'_> {
    pub fn call_vector_function(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        match (name, operands) {
            ("any", [x]) => self.combine_signs(Opcode::LLVMOr, x),
            ("all", [x]) => self.combine_signs(Opcode::LLVMAnd, x),
            ("shuffle", [x, mask]) => self.shuffle(x.value, mask),
            ("shuffle2", [x, y, mask]) if x.ty == y.ty => {
                let both = [self.builder.split(x.value), self.builder.split(y.value)].concat();
                self.shuffle(self.builder.join(&both), mask)
            }
            // The hardware's prefetcher does better than a hint from each work-item.
            ("prefetch", [pointer, _]) => Some(pointer.value),
            ("async_work_group_copy", [to, from, count, event]) => {
                self.copy(to, from, count, self.builder.long(1)).and(Some(event.value))
            }
            ("async_work_group_strided_copy", [to, from, count, stride, event]) => {
                self.copy(to, from, count, stride.value).and(Some(event.value))
            }
            ("async_work_group_copy_2D2D" | "async_work_group_copy_3D3D", [block @ .., event]) => {
                self.call("copy_block", block, self.builder.void_type()).and(Some(event.value))
            }
            ("wait_group_events", [_, _]) => self.call("wait_for_copies", &[], result),
            (_, [offset, pointer]) if name.starts_with("vload") => {
                let lanes = lanes_of(result).1;
                let (address, scalar) = self.vector_address(name, offset, pointer, lanes)?;
                let load = self.builder.load(vector_type(self.llvm_type(scalar), lanes), address);
                self.fit(self.builder.aligned(load, scalar.bits / 8), result)
            }
            (_, [data, offset, pointer]) if name.starts_with("vstore") => self.store(name, data, offset, pointer),
            _ => None,
        }
    }

    fn combine_signs(&self, opcode: Opcode, x: &Operand) -> Option<Value> {
        let builder = &self.builder;
        let combined = builder.split(x.value).into_iter().reduce(|a, b| builder.binary(opcode, a, b))?;
        let sign_bit = combined.ty().integer_bits()? - 1;
        let sign = builder.binary(Opcode::LLVMLShr, combined, constant(combined.ty(), sign_bit.into()));
        Some(builder.resize(sign, builder.integer_type(32)))
    }

    fn shuffle(&self, source: Value, mask: &Operand) -> Option<Value> {
        let builder = &self.builder;
        lanes_of(mask.value.ty()).0.integer_bits()?;
        let last = builder.int(lanes_of(source.ty()).1 - 1);
        let pick =
            |index| builder.extract(source, builder.binary(Opcode::LLVMAnd, builder.resize(index, last.ty()), last));
        Some(builder.join(&builder.split(mask.value).into_iter().map(pick).collect::<Vec<_>>()))
    }

    /// Where the `vload` or `vstore` function `name` finds its vector, and the type of the lanes there.
    fn vector_address(&self, name: &str, offset: &Operand, base: &Operand, lanes: u32) -> Option<(Value, Scalar)> {
        let (scalar, _) = base.target().filter(|_| offset.ty == Parameter::Number(Scalar::ULONG, 1))?;
        let stride = if name.contains("a_half") { lanes.next_power_of_two() } else { lanes };
        let index = self.builder.binary(Opcode::LLVMMul, offset.value, self.builder.long(stride.into()));
        Some((self.builder.offset(self.llvm_type(scalar), base.value, index), scalar))
    }

    fn store(&mut self, name: &str, data: &Operand, offset: &Operand, base: &Operand) -> Option<Value> {
        let (_, lanes) = data.number()?;
        let (address, scalar) = self.vector_address(name, offset, base, lanes)?;
        let value = match name.find("half") {
            Some(start) => {
                let halves = vector_type(self.llvm_type(Scalar::HALF), lanes);
                self.convert(&name[start..], std::slice::from_ref(data), halves)?
            }
            None => data.value,
        };
        Some(self.builder.aligned(self.builder.store(value, address), scalar.bits / 8))
    }

    /// `stride` applies to the side that is not local memory.
    fn copy(&mut self, to: &Operand, from: &Operand, count: &Operand, stride: Value) -> Option<Value> {
        let (scalar, lanes) = to.target()?;
        let word = unsigned(scalar)?;
        let mut strides = [stride, self.builder.long(1)].map(|stride| Operand::scalar(stride, Scalar::ULONG));
        if to.value.ty().address_space() == Some(LOCAL_ADDRESS_SPACE) {
            strides.reverse();
        }
        let pointers = [to, from].map(|pointer| Operand::pointer(pointer.value, word));
        let sizes = [count.clone(), self.int(lanes.next_power_of_two() as i32)];
        self.call("copy_vectors", &[pointers, strides, sizes].concat(), self.builder.void_type())
    }
}
