"""CLBlast's matrix product, matrix-vector product and dot product."""

import ctypes
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from timing import measure, within

ROW_MAJOR, PLAIN = ctypes.c_int(101), ctypes.c_int(111)
ONE, ZERO = ctypes.c_float(1), ctypes.c_float(0)

library = ctypes.CDLL("libclblast.so.1")
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)


def call(routine: str, result: Any, *arguments: Any) -> Any:
    """Arrays go with a zero offset, and Python's integers as `size_t`."""
    words: list[Any] = []
    for argument in arguments:
        if isinstance(argument, arrays.Array):
            words += [ctypes.c_void_p(argument.base_data.int_ptr), ctypes.c_size_t(0)]
        else:
            words.append(ctypes.c_size_t(argument) if isinstance(argument, int) else argument)
    status = library[f"CLBlast{routine}"](*words, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
    assert status == 0, f"{routine} gives {status}"
    queue.finish()
    return result


def operands(*shapes: Any) -> list[Any]:
    return [arrays.to_device(queue, random.random(shape, np.float32)) for shape in shapes]


def sgemm(n: int) -> None:
    a, b, c = operands((n, n), (n, n), (n, n))
    measure(
        f"sgemm_{n}",
        lambda: call("Sgemm", c, ROW_MAJOR, PLAIN, PLAIN, n, n, n, ONE, a, n, b, n, ZERO, c, n),
        lambda result: within(result.get(), a.get() @ b.get(), n * 1e-5),
    )


def sgemv(n: int) -> None:
    a, x, y = operands((n, n), n, n)
    measure(
        "sgemv",
        lambda: call("Sgemv", y, ROW_MAJOR, PLAIN, n, n, ONE, a, n, x, 1, ZERO, y, 1),
        lambda result: within(result.get(), a.get() @ x.get(), n * 1e-5),
    )


def sdot(n: int) -> None:
    x, y, dot = operands(n, n, 1)
    measure(
        "sdot",
        lambda: call("Sdot", dot, n, dot, x, 1, y, 1),
        lambda result: within(result.get(), x.get().astype(float) @ y.get(), n * 1e-5),
    )


sgemm(256)
sgemm(1024)
sgemv(2048)
sdot(1 << 22)
