//! The kernel functions of a built program.

use std::slice;
use std::sync::Arc;

use weft_abi::kernel::KernelInfo;

use crate::memory::Storage;
use crate::pace::Pace;

/// What all kernel objects of one kernel function share.
pub struct KernelCode {
    pub(crate) compiled: Arc<weft_program::Kernel>,
    pub(crate) pace: Pace,
    pub(crate) globals: Option<Arc<Storage>>,
    /// The program's kernels that run enqueued blocks. Empty for those kernels themselves.
    pub(crate) blocks: Arc<[Arc<Self>]>,
}

impl KernelCode {
    /// The kernels of a program, with one fresh block of program-scope variables. `None` if memory has run out.
    pub fn of_program(program: &weft_program::Program) -> Option<Vec<Arc<Self>>> {
        let image = program.globals();
        let globals = if image.size == 0 {
            None
        } else {
            let storage = Storage::zeroed(image.size as usize, image.alignment as usize)?;
            // SAFETY: the storage is initialised, has this size and is not shared yet.
            image.initialise(unsafe { slice::from_raw_parts_mut(storage.address() as *mut u8, image.size as usize) });
            Some(Arc::new(storage))
        };
        let codes = |is_block: bool, blocks: Arc<[Arc<Self>]>| {
            let kernels = program.kernels().iter().filter(|compiled| compiled.info().is_block == is_block).cloned();
            let code =
                |compiled| Self { compiled, pace: Pace::default(), globals: globals.clone(), blocks: blocks.clone() };
            kernels.map(code).map(Arc::new).collect::<Vec<_>>()
        };
        Some(codes(false, codes(true, Arc::default()).into()))
    }

    /// Whether the kernel may call the built-in functions of device-side enqueue.
    pub fn may_enqueue(&self) -> bool {
        self.info().calls_host
    }

    pub fn info(&self) -> &KernelInfo {
        self.compiled.info()
    }

    pub fn max_group_size(&self) -> u64 {
        crate::range::max_group_size(self.info())
    }
}
