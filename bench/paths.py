"""Times host-side paths as PyOpenCL takes them, in microseconds, on the first OpenCL platform."""

import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void add(global float *v, float s) { v[get_global_id(0)] += s; }"


def median(operation: Callable[[], Any]) -> float:
    warm_up = timeit.default_timer() + 0.3
    while timeit.default_timer() < warm_up:
        operation()
    return 1e6 * statistics.median(timeit.repeat(operation, number=1, repeat=101))


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    host = np.ones(1 << 22, np.float32)
    small, large = (cl.array.to_device(queue, host[:size]) for size in (1024, host.size))
    add = cl.Kernel(cl.Program(context, SOURCE).build(), "add")
    rows: dict[str, Callable[[], Any]] = {
        "launch_and_wait": lambda: add(queue, small.shape, None, small.data, np.float32(1)).wait(),
        "array_round_trip_4KiB": lambda: cl.array.to_device(queue, host[:1024]).get(),
        "array_expression_4KiB": lambda: (2 * small + small).finish(),
        "array_expression_16MiB": lambda: (2 * large + large).finish(),
        "array_sum_4KiB": lambda: cl.array.sum(small).get(),
    }
    for name, operation in rows.items():
        print(f"{name:26}{median(operation):10.2f}", flush=True)


if __name__ == "__main__":
    main()
