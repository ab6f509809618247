"""PyOpenCL's array expressions, reductions, scans, sort and random numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import algorithm, clmath, clrandom, tools
from timing import measure, within

COUNT = 1 << 22
SORTED = 1 << 19

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
random = np.random.default_rng(1)
a, b = random.random((2, COUNT), np.float32)
n = random.integers(0, 256, COUNT, np.int32)
keys = random.integers(0, 1 << 31, SORTED, np.int32)
A, B, N, KEYS = (arrays.to_device(queue, host, allocator=pool) for host in (a, b, n, keys))


def row(name: str, compute: Callable[[], Any], check: Callable[[Any], None]) -> None:
    measure(name, lambda: (compute(), queue.finish())[0], lambda result: check(result.get()))


def selected() -> Any:
    chosen, count, _ = algorithm.copy_if(N, "ary[i] > 99")
    return chosen[: int(count.get())]


sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
generator = clrandom.PhiloxGenerator(context, seed=1)

row("expression", lambda: 2 * A + A * B, lambda result: within(result, 2 * a + a * b, 1e-6))
row("maths", lambda: clmath.exp(clmath.sin(A)), lambda result: within(result, np.exp(np.sin(a)), 1e-5))
row("sum", lambda: arrays.sum(N), lambda result: within(result, n.sum(), 0))
row("dot", lambda: arrays.dot(A, B), lambda result: within(result, a.astype(float) @ b, COUNT * 1e-5))
row("scan", lambda: arrays.cumsum(N), lambda result: within(result, n.cumsum(), 0))
row("copy_if", selected, lambda result: within(result, n[n > 99], 0))
row("sort", lambda: sort(KEYS, allocator=pool)[0][0], lambda result: within(result, np.sort(keys), 0))
row(
    "random",
    lambda: (generator.fill_normal(B), B)[1],
    lambda result: within([result.mean(), result.std()], [0, 1], 0.01),
)
