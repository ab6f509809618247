"""A pipe between two single work-items, a packet at a time and in reserved batches."""

import numpy as np
import pyopencl as cl
from harness import Check, Job, same, workload

PACKETS = 1 << 20


def between_tasks(job: Job, suffix: str) -> Check:
    packets, out = job.integers(1 << 30, PACKETS), job.output(PACKETS, np.int32)
    pipe = cl.Pipe(job.context, cl.mem_flags.READ_WRITE, 4, PACKETS, ())
    job.build("pipe_tasks", "-cl-std=CL2.0")
    job.launch("produce" + suffix, (1,), (1,), job.buffer(packets), pipe, PACKETS)
    job.launch("consume" + suffix, (1,), (1,), pipe, out, PACKETS)
    return lambda: same(job.read(out, np.int32), packets)


@workload
def task_plain(job: Job) -> Check:
    return between_tasks(job, "")


@workload
def task_reserved(job: Job) -> Check:
    return between_tasks(job, "_reserved")
