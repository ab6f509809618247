//! The index space of a launch, and the choice of a local size.

use std::fmt;

use weft_abi::kernel::KernelInfo;
use weft_abi::launch::MAX_WORK_GROUP_SIZE;

/// The private memory that one work-group may take.
const GROUP_PRIVATE_BYTES: u64 = 256 << 20;
/// Large enough to fill several vectors, small enough that a group's data stays in the first-level cache.
const CHOSEN_GROUP_SIZE: u64 = 256;
/// A chosen group is not made narrower than one vector of the widest target.
const NARROWEST_GROUP: u64 = 16;

/// A range as the host gives it. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeError {
    OffsetOverflows,
    TooManyItems,
    DimensionTooLarge { local: [u64; 3] },
    BadGroupSize { local: [u64; 3], limit: u64 },
    NotRequiredSize { local: [u64; 3], required: [u64; 3] },
    NotUniform { local: [u64; 3], global: [u64; 3] },
}

impl fmt::Display for RangeError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OffsetOverflows => write!(out, "the global offset plus the global size does not fit in size_t"),
            Self::TooManyItems => write!(out, "the number of work-items does not fit in size_t"),
            Self::DimensionTooLarge { local } => {
                write!(out, "the local size {local:?} is above {MAX_WORK_GROUP_SIZE} in one dimension")
            }
            Self::BadGroupSize { local, limit } => {
                write!(out, "the local size {local:?} must hold from 1 to {limit} work-items for this kernel")
            }
            Self::NotRequiredSize { local, required } => {
                write!(out, "the local size {local:?} is not the kernel's required size {required:?}")
            }
            Self::NotUniform { local, global } => write!(
                out,
                "the local size {local:?} does not divide the global size {global:?}, and the kernel was built for \
                 uniform work-groups"
            ),
        }
    }
}

/// The largest work-group that a kernel can run.
pub fn max_group_size(kernel: &KernelInfo) -> u64 {
    let fitting = 1 << (GROUP_PRIVATE_BYTES / kernel.private_bytes.max(1)).max(1).ilog2();
    let required = kernel.required_local_size.map_or(0, |size| size.map(u64::from).iter().product());
    required.max(fitting).min(MAX_WORK_GROUP_SIZE.into())
}

impl NdRange {
    pub const TASK: Self = Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };

    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    /// Checks the range against a kernel, and returns the given local size or a good one.
    pub fn local_size(&self, kernel: &KernelInfo, compute_units: u32) -> Result<[u64; 3], RangeError> {
        let global = self.global;
        if (0..3).any(|axis| self.offset[axis].checked_add(global[axis]).is_none()) {
            return Err(RangeError::OffsetOverflows);
        }
        global.into_iter().try_fold(1, u64::checked_mul).ok_or(RangeError::TooManyItems)?;
        let required = kernel.required_local_size.map(|size| size.map(u64::from));
        let Some(local) = self.local.or(required) else { return Ok(self.choose(kernel, compute_units)) };
        let limit = max_group_size(kernel);
        if local.iter().any(|&size| size > MAX_WORK_GROUP_SIZE.into()) {
            return Err(RangeError::DimensionTooLarge { local });
        }
        if !(1..=limit).contains(&local.iter().product()) {
            return Err(RangeError::BadGroupSize { local, limit });
        }
        if let Some(required) = required.filter(|&required| required != local) {
            return Err(RangeError::NotRequiredSize { local, required });
        }
        if kernel.uniform_groups && (0..3).any(|axis| !global[axis].is_multiple_of(local[axis])) {
            return Err(RangeError::NotUniform { local, global });
        }
        Ok(local)
    }

    /// Groups are always uniform, as programs that leave the size open tend to assume, and long in x.
    fn choose(&self, kernel: &KernelInfo, compute_units: u32) -> [u64; 3] {
        let per_unit = self.global.iter().product::<u64>() / u64::from(compute_units);
        let mut room = per_unit.clamp(NARROWEST_GROUP, CHOSEN_GROUP_SIZE).min(max_group_size(kernel));
        self.global.map(|extent| {
            let size = best_divisor(extent.max(1), room);
            room /= size;
            size
        })
    }
}

/// A divisor up to `limit`: a power of two if that fills vectors, so that few variants are compiled, else the largest.
fn best_divisor(extent: u64, limit: u64) -> u64 {
    let power = 1 << extent.trailing_zeros().min(limit.ilog2());
    if power >= 2 * NARROWEST_GROUP {
        return power;
    }
    (1..=limit.min(extent)).rev().find(|&size| extent.is_multiple_of(size)).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(global: [u64; 3], private_bytes: u64) -> [u64; 3] {
        let kernel = KernelInfo { private_bytes, ..KernelInfo::default() };
        NdRange { dimensions: 3, offset: [0; 3], global, local: None }.local_size(&kernel, 4).unwrap()
    }

    #[test]
    fn chosen_groups_divide_the_range_and_leave_work_for_every_unit() {
        assert_eq!(chosen([1 << 20, 1, 1], 0), [256, 1, 1]);
        assert_eq!(chosen([256, 1, 1], 0), [64, 1, 1]);
        assert_eq!(chosen([1000, 1, 1], 0), [250, 1, 1]);
        assert_eq!(chosen([4_194_301, 1, 1], 0), [1, 1, 1]);
        assert_eq!(chosen([8, 640, 3], 0), [8, 32, 1]);
        assert_eq!(chosen([1 << 20, 1, 1], 16 << 20), [16, 1, 1]);
    }
}
