"""Boost.Compute's sort, scan and partition, against NumPy."""

import ctypes
import os
from typing import Any

import numpy as np
from timing import measure, within

library = ctypes.CDLL(f"{os.environ['CLIENTS']}/templates.so")
numbers = np.random.default_rng(1).integers(0, 1000, 1 << 20, np.int32)


def row(name: str, expected: Any) -> None:
    def run() -> Any:
        values = numbers.copy()
        library[name](values.size, values.ctypes)
        return values

    measure(name, run, lambda result: within(result, expected, 0))


row("sort", np.sort(numbers))
row("scan", numbers.cumsum())
row("partition", np.concatenate([numbers[numbers < 100], numbers[numbers >= 100]]))
