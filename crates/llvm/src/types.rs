//! Types and their sizes.

use crate::text::take_message;
use llvm_sys::{LLVMTypeKind, core::*, prelude::*, target::*};
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(LLVMTypeRef);

impl Type {
    /// # Safety
    /// `raw` is a type whose context outlives every use of the result.
    pub unsafe fn from_raw(raw: LLVMTypeRef) -> Self {
        Self(raw)
    }

    pub fn as_raw(self) -> LLVMTypeRef {
        self.0
    }

    pub fn kind(self) -> LLVMTypeKind {
        // SAFETY: the type is live.
        unsafe { LLVMGetTypeKind(self.0) }
    }

    /// The width of an integer type.
    pub fn integer_bits(self) -> Option<u32> {
        // SAFETY: the kind is checked first.
        (self.kind() == LLVMTypeKind::LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    /// The address space of a pointer type.
    pub fn address_space(self) -> Option<u32> {
        // SAFETY: the kind is checked first.
        (self.kind() == LLVMTypeKind::LLVMPointerTypeKind).then(|| unsafe { LLVMGetPointerAddressSpace(self.0) })
    }

    /// The element type and length of an array or vector.
    pub fn elements(self) -> Option<(Type, u64)> {
        // SAFETY: the kind is checked first.
        unsafe {
            let length = match self.kind() {
                LLVMTypeKind::LLVMArrayTypeKind => LLVMGetArrayLength2(self.0),
                LLVMTypeKind::LLVMVectorTypeKind => LLVMGetVectorSize(self.0).into(),
                _ => return None,
            };
            Some((Self(LLVMGetElementType(self.0)), length))
        }
    }

    /// The fields of a struct, the element of an array or vector, or the result and parameters of a function.
    pub fn subtypes(self) -> Vec<Type> {
        // SAFETY: the type is live, and the vector has room for the count that LLVM gave.
        unsafe {
            let mut raw = vec![std::ptr::null_mut(); LLVMGetNumContainedTypes(self.0) as usize];
            LLVMGetSubtypes(self.0, raw.as_mut_ptr());
            raw.into_iter().map(Self).collect()
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: the type is live, and the text is ours.
        out.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// A module's data layout. The types given to it must be sized.
#[derive(Clone, Copy)]
pub struct DataLayout(LLVMTargetDataRef);

impl DataLayout {
    /// # Safety
    /// `module` outlives every use of the result.
    pub unsafe fn of_module(module: LLVMModuleRef) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { LLVMGetModuleDataLayout(module) })
    }

    pub fn as_raw(self) -> LLVMTargetDataRef {
        self.0
    }

    /// The distance between elements of an array of `ty`.
    pub fn size(self, ty: Type) -> u64 {
        // SAFETY: the layout and the type are live.
        unsafe { LLVMABISizeOfType(self.0, ty.0) }
    }

    /// The bytes that a store writes.
    pub fn stored_size(self, ty: Type) -> u64 {
        // SAFETY: the layout and the type are live.
        unsafe { LLVMStoreSizeOfType(self.0, ty.0) }
    }

    pub fn alignment(self, ty: Type) -> u64 {
        // SAFETY: the layout and the type are live.
        unsafe { LLVMABIAlignmentOfType(self.0, ty.0) }.into()
    }

    /// The type and byte offset of one member of a struct, array or vector.
    pub fn member(self, aggregate: Type, index: i64) -> (Type, i64) {
        if let Some((element, _)) = aggregate.elements() {
            return (element, index.wrapping_mul(self.size(element) as i64));
        }
        assert_eq!(aggregate.kind(), LLVMTypeKind::LLVMStructTypeKind);
        // SAFETY: the type is a struct, and the index is checked against its fields.
        unsafe {
            assert!((0..LLVMCountStructElementTypes(aggregate.0).into()).contains(&index));
            let offset = LLVMOffsetOfElement(self.0, aggregate.0, index as u32);
            (Type(LLVMStructGetTypeAtIndex(aggregate.0, index as u32)), offset as i64)
        }
    }
}
