//! Decides how the work-items of a range map to the columns and rows of gangs.

use crate::Error;
use crate::facts::{Extent, Facts};
use weft_abi::kernel::{ArgumentKind, KernelInfo};
use weft_abi::variant::Variant;
use weft_llvm::Module;
use weft_spmd::Domain;

/// The size of a tile in a dimension of unknown size.
const LARGE_EXTENT: u64 = 1024;
/// When lanes lie along y or z, each thread takes at least this many, so that it walks memory in long runs.
const LONG_RUN_ITEMS: u32 = 1024;
const SLABS: u32 = 8;

/// The ways in which a kernel's work-items depend on their group.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// They share memory or wait for each other.
    pub together: bool,
    pub sub_groups: bool,
    /// They ask where they are in it.
    pub local_ids: bool,
    /// They ask which memory an address is in.
    pub address_spaces: bool,
}

impl Needs {
    /// `module` holds the inlined kernel and nothing that it does not use.
    pub fn of(module: &Module, kernel: &KernelInfo) -> Self {
        let calls = |stems: &[&str]| {
            let mut names = module.functions().map(|function| function.name());
            names.any(|name| {
                name.strip_prefix("__weft_").is_some_and(|name| stems.iter().any(|stem| name.starts_with(stem)))
            })
        };
        let sub_groups = calls(&["sub_group_b", "sub_group_shuffle", "sub_group_fold"]);
        let has_local_memory = module.globals().any(|global| global.ty().address_space() == Some(3))
            || kernel.arguments.iter().any(|argument| argument.kind == ArgumentKind::Local);
        Self {
            together: sub_groups || has_local_memory || calls(&["barrier", "group_scratch"]),
            sub_groups,
            address_spaces: calls(&["address_space"]),
            local_ids: calls(&["local_id", "local_linear_id", "group_id"]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Independent work-items, in tiles that ignore groups. `axes` are the dimensions of columns, rows and planes.
    Tiles { axes: [usize; 3] },
    /// One group at a time. Its columns are x and its rows are y and z, unless it is one `linear` row.
    Groups { local: [u32; 3], linear: bool },
}

impl Layout {
    pub fn choose(needs: Needs, variant: &Variant, width: u32) -> Result<Self, Error> {
        let local = [0, 1, 2].map(|dimension| variant.extent(Extent::LocalSize, dimension));
        // Tiles would have to divide to find a local id, and gain little over long groups.
        let is_awkward = local[0].is_some_and(|x| x >= width.into() && !x.is_power_of_two());
        if !(needs.together || needs.local_ids && is_awkward) {
            let size = |dimension: usize| variant.extent(Extent::GlobalSize, dimension).unwrap_or(LARGE_EXTENT);
            let mut axes = [0, 1, 2];
            axes.sort_by_key(|&dimension| std::cmp::Reverse(size(dimension).min((width / 2).max(2).into())));
            return Ok(Self::Tiles { axes });
        }
        let [Some(x), Some(y), Some(z)] = local else {
            return Err(Error::Internal("the local size is not known".into()));
        };
        let (local, width) = ([x, y, z].map(|size| size as u32), u64::from(width));
        let linear = if needs.sub_groups {
            x % width != 0 || variant.ragged[0]
        } else {
            x < width && !variant.ragged[0] && (x.is_power_of_two() || 2 * x <= width)
        };
        Ok(Self::Groups { local, linear: linear && y * z > 1 })
    }

    /// The columns and rows that one call is likely to cover.
    pub fn extent(self, variant: &Variant) -> [u32; 2] {
        match self {
            Self::Tiles { axes } => [axes[0], axes[1]].map(|dimension| {
                variant.extent(Extent::GlobalSize, dimension).unwrap_or(LARGE_EXTENT).min(1 << 30) as u32
            }),
            Self::Groups { local: [x, y, z], linear: true } => [x * y * z, 1],
            Self::Groups { local: [x, y, z], .. } => [x, y * z],
        }
    }

    /// The smallest box worth giving to a thread, for a gang of so many columns and rows.
    pub fn granule(self, variant: &Variant, [columns, rows]: [u32; 2]) -> [u32; 3] {
        let mut granule = [1; 3];
        if let Self::Tiles { axes } = self {
            let is_across = axes[0] > axes[1] && self.extent(variant)[1] >= LONG_RUN_ITEMS / 8;
            granule[axes[0]] = if is_across { LONG_RUN_ITEMS.next_multiple_of(columns) } else { columns };
            granule[axes[1]] = rows;
        }
        granule
    }

    /// A box of which a range holds only a few, for code that has much to do once in each.
    pub fn slab(self, variant: &Variant, gang: [u32; 2]) -> [u32; 3] {
        let sizes = [0, 1, 2].map(|dimension| variant.extent(Extent::GlobalSize, dimension).unwrap_or(1 << 20) as u32);
        let slowest = (0..3).rev().find(|&dimension| sizes[dimension] >= SLABS).unwrap_or(0);
        let mut slab = [u32::MAX; 3];
        slab[slowest] = sizes[slowest].div_ceil(SLABS).next_multiple_of(self.granule(variant, gang)[slowest]);
        slab
    }

    pub fn domain(self, variant: &Variant, width: u32) -> Option<Domain> {
        let exact = !variant.ragged.contains(&true);
        matches!(self, Self::Groups { .. }).then(|| Domain { extent: self.extent(variant), exact, width })
    }
}
