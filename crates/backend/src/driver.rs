//! The entry point of a variant: loops that take the group function over a box of groups or work-items.

use crate::facts::Extent;
use crate::geometry::Arithmetic;
use crate::layout::Layout;
use crate::machine;
use std::fmt::Write;
use std::mem::offset_of;
use weft_abi::launch::{ENTRY_SYMBOL, WorkBox};
use weft_abi::variant::{Isa, Variant};
use weft_spmd::GROUP_FUNCTION;

/// The most columns or rows in one call, when ids need 64 bits.
const TILE_LIMIT: u64 = 1 << 30;

pub fn entry_point(layout: Layout, variant: &Variant, streams: bool, isa: Isa) -> String {
    let mut code = Arithmetic::new(variant, 64);
    let read = |code: &mut Arithmetic, block: &str, offset: usize| {
        let address = code.assign(format_args!("getelementptr i8, ptr {block}, i64 {offset}"));
        code.assign(format_args!("load i64, ptr {address}"))
    };
    let axes = if let Layout::Tiles { axes } = layout { axes } else { [0, 1, 2] };
    let [begin, end] = [offset_of!(WorkBox, begin), offset_of!(WorkBox, end)]
        .map(|field| axes.map(|dimension| read(&mut code, "%work", field + 8 * dimension)));
    let is_tiled = |axis: usize| matches!(layout, Layout::Tiles { .. }) && axis < 2;
    let repeats = |axis: usize| !(variant.single[axes[axis]] || is_tiled(axis) && variant.narrow_ids);

    let mut at = begin.clone();
    for axis in (0..3).rev().filter(|&axis| repeats(axis)) {
        at[axis] = format!("%at{axis}");
        let _ = writeln!(code.text, "br label %before{axis}\nbefore{axis}:\nbr label %loop{axis}\nloop{axis}:");
        let _ =
            writeln!(code.text, "%at{axis} = phi i64 [{}, %before{axis}], [%next{axis}, %latch{axis}]", begin[axis]);
    }

    let bounds = match layout {
        Layout::Tiles { .. } if variant.narrow_ids => [&begin[0], &end[0], &begin[1], &end[1]].map(String::clone),
        Layout::Tiles { .. } => {
            let [columns, rows] = [0, 1].map(|axis| {
                let rest = code.apply("sub", &end[axis], &at[axis]);
                code.apply("umin", &rest, &TILE_LIMIT.to_string())
            });
            ["0".into(), columns, "0".into(), rows]
        }
        Layout::Groups { local, linear } => {
            let [x, y, z] = [0, 1, 2].map(|dimension| {
                let size = local[dimension].to_string();
                if !variant.ragged[dimension] {
                    return size;
                }
                let global = read(&mut code, "%launch", Extent::GlobalSize.offset(dimension) as usize);
                code.ragged_size(&global, &size, &at[dimension])
            });
            let rows = code.apply("mul", &y, &z);
            if linear {
                ["0".into(), code.apply("mul", &x, &rows), "0".into(), "1".into()]
            } else {
                ["0".into(), x, "0".into(), rows]
            }
        }
    };
    let bounds = bounds.map(|bound| format!("i32 {}", code.resize(&bound, 64, 32))).join(", ");
    let _ = writeln!(
        code.text,
        "call void @{GROUP_FUNCTION}(ptr %launch, ptr %arena, i64 {}, i64 {}, i64 {}, {bounds})",
        at[0], at[1], at[2]
    );

    for axis in (0..3).filter(|&axis| repeats(axis)) {
        let step = if is_tiled(axis) { TILE_LIMIT } else { 1 };
        let _ = writeln!(code.text, "br label %latch{axis}\nlatch{axis}:\n%next{axis} = add i64 %at{axis}, {step}");
        let more = code.assign(format_args!("icmp ult i64 %next{axis}, {}", end[axis]));
        let _ = writeln!(code.text, "br i1 {more}, label %loop{axis}, label %after{axis}\nafter{axis}:");
    }
    let (fence, attributes) = (if streams { machine::store_fence(isa) } else { "" }, machine::attributes(isa));
    format!(
        "define void @{ENTRY_SYMBOL}(ptr %launch, ptr %work, ptr align 128 %arena) nounwind uwtable {attributes} {{\n{}{fence}ret void\n}}\n",
        code.text
    )
}
