//! Finds a device's concurrency by experiment.

use anyhow::{Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::{context::Context, device::Device, program::Program, types::CL_BLOCKING};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Long enough to hide the cost of a launch, and short enough for a GPU that also drives a display.
const ONE_ITEM: Duration = Duration::from_millis(2);
const ALL_ITEMS: Duration = Duration::from_millis(80);
const REPEATS: usize = 5;

const SOURCE: &str = "
float chain(float x, int steps) {
    for (int step = 0; step < steps; step++) x = (((x * x + 0.1f) * x + 0.1f) * x + 0.1f) * x + 0.1f;
    return x;
}
kernel void work(global int *counts, int steps) {
    if (chain(get_global_id(0) % 8 * 0.01f, steps) < 0) counts[0] = 0;
}
kernel void census(global int *counts, int steps) {
    int before = atomic_inc(counts);
    atomic_max(counts + 1, before + 1);
    atomic_sub(counts, chain(before % 8 * 0.01f, steps) < 0 ? 0 : 1);
}";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Measured {
    /// The most work-items that had started and not finished.
    #[serde(rename = "work_items_in_progress")]
    pub in_progress: u32,
    /// The work-items done in the time that a single one takes. Pipelining makes it more than the lanes.
    #[serde(rename = "work_items_in_the_time_of_one")]
    pub speed_up: f64,
}

pub fn concurrency(device: &Device) -> Result<Measured> {
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "").map_err(|log| anyhow!(log))?;
    let (work, census) = (Kernel::create(&program, "work")?, Kernel::create(&program, "census")?);
    let mut counts = [0u32; 2];
    // SAFETY: the buffer holds as much as `counts`, and the write blocks.
    let buffer = unsafe {
        let mut buffer = Buffer::<u32>::create(&context, CL_MEM_READ_WRITE, counts.len(), std::ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &counts, &[])?;
        buffer
    };
    let largest_group = device.max_work_group_size()?.min(256);
    let best_time = |kernel: &Kernel, items: usize, steps: i32| {
        (0..REPEATS).try_fold(Duration::MAX, |best, _| -> Result<Duration> {
            let start = Instant::now();
            let mut launch = ExecuteKernel::new(kernel);
            launch.set_global_work_size(items).set_local_work_size(items.min(1 << largest_group.ilog2()));
            // SAFETY: both kernels take these arguments.
            unsafe { launch.set_arg(&buffer).set_arg(&steps).enqueue_nd_range(&queue) }?.wait()?;
            Ok(best.min(start.elapsed()))
        })
    };
    let mut steps = 1024;
    while steps < 1 << 28 && best_time(&work, 1, steps)? < ONE_ITEM {
        steps *= 2;
    }
    let (alone, mut items, mut speed_up) = (best_time(&work, 1, steps)?, 1, 1f64);
    while items < 1 << 28 {
        items *= 2;
        let together = best_time(&work, items, steps)?;
        speed_up = speed_up.max(items as f64 * alone.div_duration_f64(together));
        if together > ALL_ITEMS {
            break;
        }
    }
    best_time(&census, items, steps)?;
    // SAFETY: as for the write.
    unsafe { queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut counts, &[]) }?;
    Ok(Measured { in_progress: counts[1], speed_up: speed_up.round() })
}
