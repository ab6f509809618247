"""The most used maths functions, each applied to an array that fits the cache. Run with `compare maths.py`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Job, workload

COUNT = 1 << 19
CHECKED = slice(None, None, 101)
TOLERANCE_ULP = 16

Check = Callable[[], None]

# Each function's reference, and the range of each of its arguments.
FUNCTIONS: dict[str, tuple[Callable[..., Any], list[tuple[float, float]]]] = {
    "exp": (np.exp, [(-20, 20)]),
    "log": (np.log, [(0.001, 1000)]),
    "pow": (np.power, [(0.1, 10), (-5, 5)]),
    "sin": (np.sin, [(-100, 100)]),
    "cos": (np.cos, [(-100, 100)]),
    "tan": (np.tan, [(-100, 100)]),
    "asin": (np.arcsin, [(-1, 1)]),
    "acos": (np.arccos, [(-1, 1)]),
    "atan": (np.arctan, [(-10, 10)]),
    "atan2": (np.arctan2, [(-10, 10), (-10, 10)]),
    "tanh": (np.tanh, [(-5, 5)]),
    "erf": (np.vectorize(math.erf), [(-3, 3)]),
    "sqrt": (np.sqrt, [(0, 1000)]),
    "rsqrt": (lambda x: x**-0.5, [(0.001, 1000)]),
    "hypot": (np.hypot, [(-100, 100), (-100, 100)]),
    "fmod": (np.fmod, [(-1000, 1000), (0.5, 10)]),
}


def apply(job: Job, function: str, c_type: str) -> Check:
    reference, ranges = FUNCTIONS[function]
    dtype = np.float32 if c_type == "float" else np.float64
    arguments = [job.random.uniform(low, high, COUNT).astype(dtype) for low, high in ranges]
    out = job.output(COUNT, dtype)
    job.build("function", f"-DT={c_type} -DFUNCTION={function} -DARGUMENTS={len(arguments)}")
    job.launch("apply", (COUNT,), None, out, *map(job.buffer, arguments))
    expected = reference(*(argument[CHECKED].astype(np.float64) for argument in arguments))

    def check() -> None:
        np.testing.assert_allclose(job.read(out, dtype)[CHECKED], expected, TOLERANCE_ULP * float(np.finfo(dtype).eps))

    return check


@workload
def exp_float(job: Job) -> Check:
    return apply(job, "exp", "float")


@workload
def log_float(job: Job) -> Check:
    return apply(job, "log", "float")


@workload
def pow_float(job: Job) -> Check:
    return apply(job, "pow", "float")


@workload
def sin_float(job: Job) -> Check:
    return apply(job, "sin", "float")


@workload
def cos_float(job: Job) -> Check:
    return apply(job, "cos", "float")


@workload
def tan_float(job: Job) -> Check:
    return apply(job, "tan", "float")


@workload
def asin_float(job: Job) -> Check:
    return apply(job, "asin", "float")


@workload
def acos_float(job: Job) -> Check:
    return apply(job, "acos", "float")


@workload
def atan_float(job: Job) -> Check:
    return apply(job, "atan", "float")


@workload
def atan2_float(job: Job) -> Check:
    return apply(job, "atan2", "float")


@workload
def tanh_float(job: Job) -> Check:
    return apply(job, "tanh", "float")


@workload
def erf_float(job: Job) -> Check:
    return apply(job, "erf", "float")


@workload
def sqrt_float(job: Job) -> Check:
    return apply(job, "sqrt", "float")


@workload
def rsqrt_float(job: Job) -> Check:
    return apply(job, "rsqrt", "float")


@workload
def hypot_float(job: Job) -> Check:
    return apply(job, "hypot", "float")


@workload
def fmod_float(job: Job) -> Check:
    return apply(job, "fmod", "float")


@workload
def exp_double(job: Job) -> Check:
    return apply(job, "exp", "double")


@workload
def log_double(job: Job) -> Check:
    return apply(job, "log", "double")


@workload
def pow_double(job: Job) -> Check:
    return apply(job, "pow", "double")


@workload
def sin_double(job: Job) -> Check:
    return apply(job, "sin", "double")


@workload
def cos_double(job: Job) -> Check:
    return apply(job, "cos", "double")


@workload
def tan_double(job: Job) -> Check:
    return apply(job, "tan", "double")


@workload
def asin_double(job: Job) -> Check:
    return apply(job, "asin", "double")


@workload
def acos_double(job: Job) -> Check:
    return apply(job, "acos", "double")


@workload
def atan_double(job: Job) -> Check:
    return apply(job, "atan", "double")


@workload
def atan2_double(job: Job) -> Check:
    return apply(job, "atan2", "double")


@workload
def tanh_double(job: Job) -> Check:
    return apply(job, "tanh", "double")


@workload
def erf_double(job: Job) -> Check:
    return apply(job, "erf", "double")


@workload
def sqrt_double(job: Job) -> Check:
    return apply(job, "sqrt", "double")


@workload
def rsqrt_double(job: Job) -> Check:
    return apply(job, "rsqrt", "double")


@workload
def hypot_double(job: Job) -> Check:
    return apply(job, "hypot", "double")


@workload
def fmod_double(job: Job) -> Check:
    return apply(job, "fmod", "double")
