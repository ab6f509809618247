//! Lays global variables out in one block of bytes.

use crate::text::bytes;
use crate::{DataLayout, Details, Error, Value, float_bits};
use llvm_sys::{LLVMOpcode::*, LLVMTypeKind, LLVMValueKind::*, core::*, prelude::LLVMValueRef};

unsafe extern "C" {
    // llvm-sys declares the length as an input.
    fn LLVMGetRawDataValues(constant: LLVMValueRef, length: *mut usize) -> *const std::ffi::c_char;
}

#[derive(Debug, Default)]
pub struct ConstantImage {
    pub bytes: Vec<u8>,
    /// Where each variable begins, in the order given.
    pub offsets: Vec<u64>,
    pub relocations: Vec<Relocation>,
    pub alignment: u64,
}

/// The 8 bytes at `offset`, left as zeros, are to hold the address of `target` plus `addend`.
#[derive(Debug, PartialEq)]
pub struct Relocation {
    pub offset: u64,
    /// A global variable, in the image or not, or a function.
    pub target: Value,
    pub addend: i64,
}

/// Serialises the initialisers of `globals`. Undefined bytes are zeros.
pub fn constant_image(globals: &[Value]) -> Result<ConstantImage, Error> {
    let mut image = ConstantImage { alignment: 1, ..ConstantImage::default() };
    for &global in globals {
        let initializer = global.initializer().ok_or_else(|| format!("'{}' is not defined", global.name()))?;
        // SAFETY: only a global variable has an initialiser, and its module is live.
        let (layout, stated) =
            unsafe { (DataLayout::of_module(LLVMGetGlobalParent(global.as_raw())), LLVMGetAlignment(global.as_raw())) };
        let alignment = layout.alignment(initializer.ty()).max(stated.into());
        let offset = (image.bytes.len() as u64).next_multiple_of(alignment);
        image.alignment = image.alignment.max(alignment);
        image.offsets.push(offset);
        image.bytes.resize((offset + layout.size(initializer.ty())) as usize, 0);
        image.write(layout, offset as usize, initializer)?;
    }
    Ok(image)
}

impl ConstantImage {
    fn write(&mut self, layout: DataLayout, offset: usize, constant: Value) -> Result<(), Error> {
        let ty = constant.ty();
        match constant.kind() {
            LLVMUndefValueValueKind | LLVMPoisonValueKind | LLVMConstantAggregateZeroValueKind => {}
            LLVMConstantDataArrayValueKind | LLVMConstantDataVectorValueKind => {
                let mut length = 0;
                // SAFETY: the constant is a data sequence, whose bytes live as long as its context.
                let data = unsafe { bytes(LLVMGetRawDataValues(constant.as_raw(), &mut length), length) };
                self.bytes[offset..][..data.len()].copy_from_slice(data);
            }
            _ if ty.elements().is_some() || ty.kind() == LLVMTypeKind::LLVMStructTypeKind => {
                for index in 0..ty.elements().map_or_else(|| ty.subtypes().len() as u64, |(_, length)| length) {
                    // SAFETY: the value is a constant; LLVM answers null if it has no such element.
                    let element =
                        unsafe { Value::from_nullable(LLVMGetAggregateElement(constant.as_raw(), index as u32)) };
                    let (_, start) = layout.member(ty, index as i64);
                    self.write(layout, offset + start as usize, element.ok_or_else(|| unsupported(constant))?)?;
                }
            }
            _ => {
                let size = layout.size(ty) as usize;
                match evaluate(layout, constant) {
                    Some((None, bits)) if size <= 8 => {
                        let bits = if ty.integer_bits() == Some(1) { bits & 1 } else { bits };
                        self.bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
                    }
                    Some((Some(target), addend)) if size == 8 => {
                        self.relocations.push(Relocation { offset: offset as u64, target, addend });
                    }
                    _ => return Err(unsupported(constant)),
                }
            }
        }
        Ok(())
    }
}

fn unsupported(constant: Value) -> Error {
    format!("unsupported initialiser: {constant}")
}

/// A scalar constant as an optional symbol plus a number.
fn evaluate(layout: DataLayout, constant: Value) -> Option<(Option<Value>, i64)> {
    match constant.kind() {
        LLVMConstantPointerNullValueKind => return Some((None, 0)),
        LLVMGlobalVariableValueKind | LLVMFunctionValueKind => return Some((Some(constant), 0)),
        LLVMConstantIntValueKind => return Some((None, constant.as_integer()?)),
        LLVMConstantFPValueKind => return Some((None, float_bits(constant, 8 * layout.size(constant.ty()) as u32))),
        _ => {}
    }
    let opcode = constant.opcode()?;
    let (symbol, base) = evaluate(layout, constant.operand(0))?;
    let step = match opcode {
        LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr => 0,
        LLVMAdd => constant.operand(1).as_integer()?,
        LLVMSub => constant.operand(1).as_integer()?.wrapping_neg(),
        LLVMGetElementPtr => {
            let mut ty = constant.indexed_type();
            let mut step = constant.operand(1).as_integer()?.wrapping_mul(layout.size(ty) as i64);
            for index in constant.operands().skip(2) {
                let (member, start) = layout.member(ty, index.as_integer()?);
                (ty, step) = (member, step.wrapping_add(start));
            }
            step
        }
        _ => return None,
    };
    Some((symbol, base.wrapping_add(step)))
}
