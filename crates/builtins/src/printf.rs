//! Turns each `printf` call into a host call on a [`weft_printf::record`].

use crate::builder::{self, Builder, Opcode, TypeKind, array_type, lanes_of};
use weft_abi::launch::Service;
use weft_llvm::{Module, Value};
use weft_printf::record::{self, Kind};

/// A call that cannot be rewritten stays, and is reported as undefined.
pub fn rewrite_calls(program: &Module) {
    let Some(printf) = program.function("printf").filter(|function| function.is_declaration()) else { return };
    let builder = Builder::new(program);
    for call in printf.users().filter(|user| user.callee() == Some(printf)).collect::<Vec<_>>() {
        if let Some(status) = host_call(program, &builder, call) {
            call.replace_uses_with(status);
            builder::erase(call);
        }
    }
}

fn host_call(program: &Module, builder: &Builder, call: Value) -> Option<Value> {
    let (int, word) = (builder.integer_type(32), builder.integer_type(64));
    // A call's last operand is its callee.
    let operands: Vec<_> = call.operands().take(call.operand_count() as usize - 1).collect();
    let (&format, arguments) = operands.split_first()?;
    format.ty().address_space().filter(|_| call.ty() == int)?;

    builder.move_before(call);
    let encoded: Vec<_> = arguments.iter().flat_map(|&argument| encode(builder, argument)).collect();
    let head = [builder.cast(Opcode::LLVMPtrToInt, format, word), builder.long(encoded.len() as u64)];
    builder.move_before(call.block()?.function().instructions().next()?);
    let record = builder.allocate(array_type(word, (head.len() + encoded.len()) as u32));
    builder.move_before(call);
    for (index, &value) in (0..).zip(head.iter().chain(&encoded)) {
        builder.store(value, builder.offset(word, record, builder.int(index)));
    }
    let host = builder::declare(program, "__weft_host_call", builder::function_type(word, &[int, record.ty()]))?;
    Some(builder.resize(builder.call(host, &[builder.int(Service::Printf as u32), record])?, int))
}

/// The header and the words of one argument.
fn encode(builder: &Builder, argument: Value) -> Vec<Value> {
    let word = builder.integer_type(64);
    let kind = match lanes_of(argument.ty()).0.kind() {
        TypeKind::LLVMIntegerTypeKind => Kind::Integer,
        TypeKind::LLVMHalfTypeKind | TypeKind::LLVMFloatTypeKind | TypeKind::LLVMDoubleTypeKind => Kind::Real,
        TypeKind::LLVMPointerTypeKind => Kind::Pointer,
        _ => return vec![builder.long(record::header(Kind::Other, 0))],
    };
    let lanes = builder.split(argument);
    let header = builder.long(record::header(kind, lanes.len() as u32));
    let words = lanes.into_iter().map(|lane| match kind {
        Kind::Integer => builder.resize(lane, word),
        Kind::Real => {
            builder.cast(Opcode::LLVMBitCast, builder.cast(Opcode::LLVMFPExt, lane, builder.real_type(64)), word)
        }
        _ => builder.cast(Opcode::LLVMPtrToInt, lane, word),
    });
    std::iter::once(header).chain(words).collect()
}
