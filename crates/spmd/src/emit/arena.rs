//! Where each root lives, and which roots LLVM may assume apart.

use super::writer::{Reg, Ty, Writer};
use crate::ir::*;

const ALIGNMENT: u64 = 128;
/// Inactive lanes read and write here, at the start of the arena.
const DUMMY_BYTES: u64 = 256;
/// Slots go on the stack, where LLVM can promote them to registers, up to this many bytes in all.
const STACK_BYTES: u64 = 1 << 20;

/// Metadata numbers: an empty node, the node for streaming stores, the root of the alias tree, then pairs of a type
/// and its tag.
const INVARIANT: &str = "!invariant.load !0";
pub const NON_TEMPORAL: &str = "!nontemporal !1";
const FIRST_TYPE: usize = 3;

/// The arena holds private memory, then local variables, then `local` arguments.
pub struct Arena {
    pointers: Vec<Reg>,
    pub local_start: u64,
    pub bytes: u64,
}

impl Arena {
    pub fn lay_out(defs: &Definitions, writer: &mut Writer) -> Self {
        let mut pointers = vec![Self::start(); defs.roots().count()];
        let (mut used, mut stack) = (DUMMY_BYTES, 0);
        let take = |writer: &mut Writer, used: &mut u64, bytes: u64| {
            let offset = std::mem::replace(used, (*used + bytes).next_multiple_of(ALIGNMENT));
            writer.invariant(Ty::POINTER, format!("getelementptr i8, ptr %arena, i64 {offset}"))
        };
        for (id, root) in defs.roots() {
            pointers[id.index()] = match *root {
                Root::Slot { bytes } if stack + bytes <= STACK_BYTES => {
                    stack += bytes;
                    writer.stack(format_args!("[{bytes} x i8]"))
                }
                Root::Slot { bytes } | Root::Scratch { bytes } => take(writer, &mut used, bytes),
                Root::Global { launch_offset, .. } => Self::launch_value(writer, Ty::POINTER, launch_offset),
                Root::Constant { ref symbol } => Ty::POINTER.named(format!("@{symbol}")),
                _ => continue,
            };
        }
        let local_start = used;
        for (id, root) in defs.roots() {
            if let Root::Local { bytes } = *root {
                pointers[id.index()] = take(writer, &mut used, bytes);
            }
        }
        let arguments = take(writer, &mut used, 0);
        for (id, root) in defs.roots() {
            if let Root::LocalArgument { launch_offset } = *root {
                let offset = Self::launch_value(writer, Ty::scalar(Type::I64), launch_offset);
                pointers[id.index()] =
                    writer.invariant(Ty::POINTER, format!("getelementptr i8, {arguments}, {offset}"));
            }
        }
        Self { pointers, local_start, bytes: used }
    }

    pub fn start() -> Reg {
        Ty::POINTER.named("%arena")
    }

    pub fn launch_value(writer: &mut Writer, ty: Ty, offset: u32) -> Reg {
        let address = writer.invariant(Ty::POINTER, format!("getelementptr i8, ptr %launch, i64 {offset}"));
        writer.invariant(ty, format!("load {ty}, {address}, align 1, {INVARIANT}"))
    }

    pub fn pointer(&self, root: RootId) -> Reg {
        self.pointers[root.index()].clone()
    }

    /// The metadata that tells LLVM what an access cannot touch. Roots that may overlap share a type.
    pub fn alias_tag(defs: &Definitions, access: &Access) -> String {
        let Some(root) = access.root else { return String::new() };
        let class = if defs[root].is_exclusive() { root.index() + 1 } else { 0 };
        format!(", !tbaa !{}", FIRST_TYPE + 2 * class + 1)
    }

    pub fn metadata(&self, defs: &Definitions) -> String {
        let classes = (0..=defs.roots().count()).map(|class| {
            let (ty, tag) = (FIRST_TYPE + 2 * class, FIRST_TYPE + 2 * class + 1);
            format!("!{ty} = !{{!\"memory {class}\", !2, i64 0}}\n!{tag} = !{{!{ty}, !{ty}, i64 0}}\n")
        });
        std::iter::once("!0 = !{}\n!1 = !{i32 1}\n!2 = !{!\"weft\"}\n".to_string()).chain(classes).collect()
    }
}
