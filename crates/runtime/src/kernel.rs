//! A kernel's arguments, and the launch block and memory facts that follow from them.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Weak};

use smallvec::{SmallVec, smallvec};
use weft_abi::image::ImageView;
use weft_abi::launch::{ARENA_ALIGNMENT, LaunchHeader};
use weft_abi::variant::{MemoryFacts, SMALL_MEMORY_BYTES};

use crate::action::Action;
use crate::code::KernelCode;
use crate::launch::{Block, Launch};
use crate::memory::{Resource, Resources, overlap};
use crate::range::{NdRange, RangeError};
use crate::services;

pub const LOCAL_MEMORY_BYTES: u64 = 1 << 20;

/// What else may lead to the bytes of a memory argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Arguments,
    /// Also pointers into the host's own memory, if the kernel is given any.
    SystemPointers,
    Anyone,
}

/// The memory behind a pointer, image or pipe argument.
#[derive(Clone)]
pub struct Binding {
    pub bytes: Range<usize>,
    pub reach: Reach,
    /// Weak, because setting an argument does not retain it. `None` for a pointer into the host's own memory.
    pub owner: Option<Weak<dyn Resource>>,
}

impl Binding {
    pub const SYSTEM: Self = Self { bytes: 0..0, reach: Reach::Anyone, owner: None };

    fn is(&self, other: &Self) -> bool {
        let owner = |binding: &Self| binding.owner.as_ref().map(|owner| owner.as_ptr().addr());
        owner(self) == owner(other)
    }
}

/// With the default layout, valgrind reports each clone as a branch on uninitialised bytes.
#[repr(u8)]
#[derive(Clone)]
enum Argument {
    Unset,
    Plain,
    Local(u64),
    Memory(Binding),
}

#[derive(Debug)]
pub enum LaunchError {
    Range(RangeError),
    UnsetArgument(usize),
    ReleasedArgument(usize),
    TooMuchLocalMemory(u64),
}

impl fmt::Display for LaunchError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Range(error) => error.fmt(out),
            Self::UnsetArgument(index) => write!(out, "argument {index} has not been set"),
            Self::ReleasedArgument(index) => write!(out, "the memory of argument {index} has been released"),
            Self::TooMuchLocalMemory(bytes) => {
                write!(out, "{bytes} bytes of local memory are more than the device's {LOCAL_MEMORY_BYTES}")
            }
        }
    }
}

/// The caller of a setter has checked the index and the argument's kind.
#[derive(Clone)]
pub struct Kernel {
    code: Arc<KernelCode>,
    arguments: Vec<Argument>,
    block: Block,
    /// The host has said that the kernel follows pointers that are not among its arguments.
    follows_pointers: bool,
    /// The memory that it has named for that.
    followed: Vec<Weak<dyn Resource>>,
    /// The latest launch, for as long as the arguments stay the same.
    latest: Option<(NdRange, u32, Arc<Launch>)>,
}

impl Kernel {
    pub fn new(code: Arc<KernelCode>) -> Self {
        let info = code.info();
        let (arguments, block) =
            (vec![Argument::Unset; info.arguments.len()], smallvec![0; info.launch_bytes as usize / 8]);
        Self { code, arguments, block, follows_pointers: false, followed: Vec::new(), latest: None }
    }

    fn set(&mut self, index: usize, bytes: &[u8], argument: Argument) {
        let words = &mut self.block[self.code.info().arguments[index].offset as usize / 8..];
        let mut is_same = match (&self.arguments[index], &argument) {
            (Argument::Plain, Argument::Plain) => true,
            (Argument::Local(old), Argument::Local(new)) => old == new,
            (Argument::Memory(old), Argument::Memory(new)) => old.is(new),
            _ => false,
        };
        for (word, bytes) in words.iter_mut().zip(bytes.chunks(8)) {
            let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            is_same &= std::mem::replace(word, value) == value;
        }
        if !is_same {
            (self.arguments[index], self.latest) = (argument, None);
        }
    }

    pub fn set_value(&mut self, index: usize, bytes: &[u8]) {
        self.set(index, bytes, Argument::Plain);
    }

    pub fn set_local(&mut self, index: usize, bytes: u64) {
        self.set(index, &[], Argument::Local(bytes));
    }

    /// `binding` is `None` for a null pointer.
    pub fn set_address(&mut self, index: usize, address: usize, binding: Option<Binding>) {
        self.set(index, &address.to_le_bytes(), binding.map_or(Argument::Plain, Argument::Memory));
    }

    pub fn set_image(&mut self, index: usize, view: ImageView, binding: Binding) {
        // SAFETY: an `ImageView` is integers with no padding.
        let bytes = unsafe { std::mem::transmute::<ImageView, [u8; size_of::<ImageView>()]>(view) };
        self.set(index, &bytes, Argument::Memory(binding));
    }

    pub fn allow_indirect_access(&mut self) {
        if !std::mem::replace(&mut self.follows_pointers, true) {
            self.latest = None;
        }
    }

    /// Has launches keep `followed` alive, although no argument points there.
    pub fn set_followed(&mut self, followed: Vec<Weak<dyn Resource>>) {
        self.followed = followed;
    }

    pub fn first_unset(&self) -> Option<usize> {
        self.arguments.iter().position(|argument| matches!(argument, Argument::Unset))
    }

    /// What the kernel declares, and its `local` arguments so far.
    pub fn local_bytes(&self) -> u64 {
        let size = |argument: &Argument| if let Argument::Local(bytes) = argument { *bytes } else { 0 };
        self.arguments.iter().map(size).fold(self.code.info().local_bytes, u64::saturating_add)
    }

    pub fn local_size(&self, range: &NdRange, compute_units: u32) -> Result<[u64; 3], LaunchError> {
        if let Some(index) = self.first_unset() {
            return Err(LaunchError::UnsetArgument(index));
        }
        range.local_size(self.code.info(), compute_units).map_err(LaunchError::Range)
    }

    /// A launch with the arguments as they are now. `default_queue` is what `get_default_queue` returns in it.
    pub fn launch(&mut self, range: &NdRange, compute_units: u32, default_queue: u64) -> Result<Action, LaunchError> {
        let launch = match &self.latest {
            Some((earlier, units, launch)) if earlier == range && *units == compute_units => launch.clone(),
            _ => {
                let launch = Arc::new(self.prepare(range, compute_units)?);
                self.latest = Some((*range, compute_units, launch.clone()));
                launch
            }
        };
        let mut resources = Resources::new();
        for (index, binding) in self.bindings() {
            if let Some(owner) = &binding.owner {
                resources.push(owner.upgrade().ok_or(LaunchError::ReleasedArgument(index))?);
            }
        }
        resources.extend(self.followed.iter().filter_map(Weak::upgrade));
        Ok(if range.is_empty() { Action::hold(resources) } else { Action::launch(launch, default_queue, resources) })
    }

    fn bindings(&self) -> impl Iterator<Item = (usize, &Binding)> {
        self.arguments.iter().enumerate().filter_map(|(index, argument)| match argument {
            Argument::Memory(binding) => Some((index, binding)),
            _ => None,
        })
    }

    pub(crate) fn prepare(&self, range: &NdRange, compute_units: u32) -> Result<Launch, LaunchError> {
        let local_size = self.local_size(range, compute_units)?;
        if self.local_bytes() > LOCAL_MEMORY_BYTES {
            return Err(LaunchError::TooMuchLocalMemory(self.local_bytes()));
        }
        let (mut block, mut local_argument_bytes) = (self.block.clone(), 0);
        for (argument, declared) in self.arguments.iter().zip(&self.code.info().arguments) {
            if let Argument::Local(bytes) = argument {
                block[declared.offset as usize / 8] = local_argument_bytes;
                local_argument_bytes += bytes.next_multiple_of(ARENA_ALIGNMENT as u64);
            }
        }
        self.write_extents(&mut block);
        let header = LaunchHeader {
            global_size: range.global,
            global_offset: range.offset,
            local_size,
            group_count: std::array::from_fn(|axis| range.global[axis].div_ceil(local_size[axis])),
            work_dim: range.dimensions,
            local_argument_bytes: local_argument_bytes as u32,
            globals: self.code.globals.as_ref().map_or(0, |storage| storage.address() as u64),
            host_call: services::host_call as *const () as u64,
            host_context: 0,
        };
        let footprint = self.bindings().map(|(_, binding)| binding.bytes.len() as u64).sum();
        Ok(Launch::new(self.code.clone(), header, block, self.memory_facts(), footprint))
    }

    /// Tells a checked kernel how far each argument's memory reaches.
    fn write_extents(&self, block: &mut Block) {
        let info = self.code.info();
        let Some(start) = info.extents_offset else { return };
        for (index, (argument, declared)) in self.arguments.iter().zip(&info.arguments).enumerate() {
            let extent = match argument {
                Argument::Local(bytes) => [0, *bytes],
                Argument::Memory(Binding { owner: None, .. }) => weft_abi::check::UNBOUNDED,
                Argument::Memory(Binding { bytes, .. }) => {
                    [block[declared.offset as usize / 8].wrapping_sub(bytes.start as u64), bytes.len() as u64]
                }
                Argument::Plain | Argument::Unset => [0, 0],
            };
            block[start as usize / 8 + 2 * index..][..2].copy_from_slice(&extent);
        }
    }

    fn memory_facts(&self) -> SmallVec<[MemoryFacts; 16]> {
        let has_system_pointers = self.follows_pointers || self.bindings().any(|(_, binding)| binding.owner.is_none());
        // A null pointer reaches nothing, so every fact holds for it.
        let mut facts = smallvec![MemoryFacts { small: true, exclusive: true }; self.arguments.len()];
        for (index, Binding { bytes, reach, owner }) in self.bindings() {
            let is_private = *reach == Reach::Arguments || (*reach == Reach::SystemPointers && !has_system_pointers);
            let is_shared = || self.bindings().any(|(other, binding)| other != index && overlap(bytes, &binding.bytes));
            let small = owner.is_some() && bytes.len() as u64 <= SMALL_MEMORY_BYTES;
            facts[index] = MemoryFacts { small, exclusive: is_private && !is_shared() };
        }
        facts
    }
}
