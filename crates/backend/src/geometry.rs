//! Defines the primitives for ids, sizes and the target, in terms of a gang's columns and rows.

use crate::facts::{Extent, Facts};
use crate::layout::Layout;
use crate::wrapper::{DECLARATIONS, launch_value};
use std::fmt::Write;
use std::mem::offset_of;
use weft_abi::launch::LaunchHeader;
use weft_abi::variant::{Isa, NARROW_ID_LIMIT, Variant};

/// The primitives that do not depend on the layout.
pub fn target_primitives(isa: Isa, sub_group_size: u32) -> String {
    let constants = [
        ("has_fma", u32::from(isa >= Isa::Avx2)),
        ("estimate_bits", if isa == Isa::Avx512 { 14 } else { 11 }),
        ("sub_group_size", sub_group_size),
    ];
    constants.map(|(name, value)| format!("define spir_func i32 @__weft_{name}() {{ ret i32 {value} }}\n")).concat()
        + crate::machine::portable_primitives(isa)
}

/// Writes integer arithmetic of one width, none of which wraps.
pub struct Arithmetic<'a> {
    pub text: String,
    pub bits: u32,
    variant: &'a Variant,
    names: u32,
}

impl<'a> Arithmetic<'a> {
    pub fn new(variant: &'a Variant, bits: u32) -> Self {
        Self { text: String::new(), bits, variant, names: 0 }
    }

    pub fn assign(&mut self, instruction: impl std::fmt::Display) -> String {
        self.names += 1;
        let _ = writeln!(self.text, "%t{} = {instruction}", self.names);
        format!("%t{}", self.names)
    }

    pub fn apply(&mut self, operation: &str, a: &str, b: &str) -> String {
        let bits = self.bits;
        match operation {
            "umin" => self.assign(format_args!("call i{bits} @llvm.umin(i{bits} {a}, i{bits} {b})")),
            "udiv" | "urem" => self.assign(format_args!("{operation} i{bits} {a}, {b}")),
            _ if bits == 32 => self.assign(format_args!("{operation} nuw nsw i32 {a}, {b}")),
            _ => self.assign(format_args!("{operation} i64 {a}, {b}")),
        }
    }

    pub fn resize(&mut self, value: &str, from: u32, to: u32) -> String {
        match from.cmp(&to) {
            std::cmp::Ordering::Equal => value.into(),
            std::cmp::Ordering::Less => self.assign(format_args!("zext nneg i{from} {value} to i{to}")),
            std::cmp::Ordering::Greater => self.assign(format_args!("trunc i{from} {value} to i{to}")),
        }
    }

    fn extent(&mut self, extent: Extent, dimension: usize) -> String {
        self.assign(launch_value(self.bits, extent.offset(dimension), self.variant.extent(extent, dimension)))
    }

    /// The size of the group `group` of a range of `global` work-items.
    pub fn ragged_size(&mut self, global: &str, local: &str, group: &str) -> String {
        let start = self.apply("mul", group, local);
        let rest = self.apply("sub", global, &start);
        self.apply("umin", &rest, local)
    }

    /// A number below `bound`, from the primitive `name` of `bits` bits.
    fn bounded(&mut self, name: &str, axis: usize, bits: u32, bound: Option<u64>) -> String {
        let range = bound.map(|bound| format!("range(i{bits} 0, {bound})")).unwrap_or_default();
        let value = self.assign(format_args!("call {range} i{bits} @__weft_{name}(i32 {axis})"));
        if bound == Some(1) { "0".into() } else { self.resize(&value, bits, self.bits) }
    }

    fn bound(&self, extent: Extent, dimension: usize) -> Option<u64> {
        self.variant.extent(extent, dimension).or(self.variant.narrow_ids.then_some(NARROW_ID_LIMIT))
    }

    /// The global id, less the offset.
    fn position(&mut self, layout: Layout, dimension: usize) -> String {
        let Layout::Tiles { axes } = layout else {
            let (group, size) = (self.group_id(layout, dimension), self.extent(Extent::LocalSize, dimension));
            let (start, local) = (self.apply("mul", &group, &size), self.local_id(layout, dimension));
            return self.apply("add", &start, &local);
        };
        let axis = axes.iter().position(|&axis| axis == dimension).expect("each dimension has an axis");
        let bound = self.bound(Extent::GlobalSize, dimension);
        if axis == 2 || bound == Some(1) {
            self.bounded("origin", axis, 64, bound)
        } else if self.variant.narrow_ids {
            self.bounded("item", axis, 32, bound)
        } else {
            let (origin, item) =
                (self.bounded("origin", axis, 64, None), self.bounded("item", axis, 32, Some(NARROW_ID_LIMIT)));
            self.apply("add", &origin, &item)
        }
    }

    fn group_id(&mut self, layout: Layout, dimension: usize) -> String {
        if let Layout::Groups { .. } = layout {
            return self.bounded("origin", dimension, 64, self.bound(Extent::GroupCount, dimension));
        }
        let (position, size) = (self.position(layout, dimension), self.extent(Extent::LocalSize, dimension));
        self.apply("udiv", &position, &size)
    }

    fn local_size(&mut self, layout: Layout, dimension: usize) -> String {
        let size = self.extent(Extent::LocalSize, dimension);
        if !self.variant.ragged[dimension] {
            return size;
        }
        let (global, group) = (self.extent(Extent::GlobalSize, dimension), self.group_id(layout, dimension));
        self.ragged_size(&global, &size, &group)
    }

    fn item(&mut self, layout: Layout, axis: usize) -> String {
        self.bounded("item", axis, 32, Some(layout.extent(self.variant)[axis].into()))
    }

    fn local_id(&mut self, layout: Layout, dimension: usize) -> String {
        let Layout::Groups { local, linear } = layout else {
            let (position, size) = (self.position(layout, dimension), self.extent(Extent::LocalSize, dimension));
            return self.apply("urem", &position, &size);
        };
        // The axis that holds this dimension counts through these, fastest first.
        let (axis, dimensions) = match (linear, dimension) {
            (true, _) => (0, 0..3),
            (false, 0) => (0, 0..1),
            (false, _) => (1, 1..3),
        };
        let mut id = self.item(layout, axis);
        for faster in dimensions.start..dimension {
            let size = self.local_size(layout, faster);
            id = self.apply("udiv", &id, &size);
        }
        if local[dimension] == 1 {
            "0".into()
        } else if (dimension + 1..dimensions.end).all(|slower| local[slower] == 1) {
            id
        } else {
            let size = self.local_size(layout, dimension);
            self.apply("urem", &id, &size)
        }
    }

    fn local_linear_id(&mut self, layout: Layout) -> String {
        let rows = match layout {
            Layout::Groups { linear: true, .. } => return self.item(layout, 0),
            Layout::Groups { .. } => self.item(layout, 1),
            Layout::Tiles { .. } => {
                let (y, z, height) = (self.local_id(layout, 1), self.local_id(layout, 2), self.local_size(layout, 1));
                let planes = self.apply("mul", &z, &height);
                self.apply("add", &planes, &y)
            }
        };
        let (x, width) = (self.local_id(layout, 0), self.local_size(layout, 0));
        let start = self.apply("mul", &rows, &width);
        self.apply("add", &start, &x)
    }
}

/// The primitives for ids and sizes.
pub fn range_primitives(layout: Layout, variant: &Variant) -> String {
    let bits = if variant.narrow_ids { 32 } else { 64 };
    let define = |name: &str, result_bits: u32, parameter: &str, compute: &dyn Fn(&mut Arithmetic) -> String| {
        let mut arithmetic = Arithmetic::new(variant, bits);
        let value = compute(&mut arithmetic);
        let value = arithmetic.resize(&value, bits, result_bits);
        format!(
            "define spir_func i{result_bits} @__weft_{name}({parameter}) {{\n{}ret i{result_bits} {value}\n}}\n",
            arithmetic.text
        )
    };
    let by_dimension = |name: &str, result_bits: u32, compute: &dyn Fn(&mut Arithmetic, usize) -> String| {
        define(name, result_bits, "i32 %dimension", &|arithmetic| {
            (1..3).fold(compute(arithmetic, 0), |other, dimension| {
                let (own, chosen) = (
                    compute(arithmetic, dimension),
                    arithmetic.assign(format_args!("icmp eq i32 %dimension, {dimension}")),
                );
                arithmetic.assign(format_args!("select i1 {chosen}, i{bits} {own}, i{bits} {other}"))
            })
        })
    };
    let work_dim = offset_of!(LaunchHeader, work_dim) as u32;
    [
        DECLARATIONS.to_string(),
        "declare i32 @__weft_item(i32) memory(none) nounwind willreturn speculatable\n".into(),
        "declare i64 @__weft_origin(i32) memory(none) nounwind willreturn speculatable\n".into(),
        define("work_dim", 32, "", &|arithmetic| {
            let value = arithmetic.assign(launch_value(32, work_dim, variant.word(work_dim).map(u64::from)));
            arithmetic.resize(&value, 32, bits)
        }),
        define("local_linear_id", 32, "", &|arithmetic| arithmetic.local_linear_id(layout)),
        by_dimension("global_id", 64, &|arithmetic, dimension| {
            let (position, offset) =
                (arithmetic.position(layout, dimension), arithmetic.extent(Extent::GlobalOffset, dimension));
            arithmetic.apply("add", &position, &offset)
        }),
        by_dimension("global_size", 64, &|arithmetic, dimension| arithmetic.extent(Extent::GlobalSize, dimension)),
        by_dimension("global_offset", 64, &|arithmetic, dimension| arithmetic.extent(Extent::GlobalOffset, dimension)),
        by_dimension("group_count", 64, &|arithmetic, dimension| arithmetic.extent(Extent::GroupCount, dimension)),
        by_dimension("enqueued_local_size", 32, &|arithmetic, dimension| {
            arithmetic.extent(Extent::LocalSize, dimension)
        }),
        by_dimension("group_id", 64, &|arithmetic, dimension| arithmetic.group_id(layout, dimension)),
        by_dimension("local_id", 32, &|arithmetic, dimension| arithmetic.local_id(layout, dimension)),
        by_dimension("local_size", 32, &|arithmetic, dimension| arithmetic.local_size(layout, dimension)),
    ]
    .concat()
}
