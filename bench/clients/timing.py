"""How a client script reports its rows to applications.py."""

import json
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

WARM_UP_S = 1.0
MEASURE_S = 0.3


def report(row: str, first: float, seconds: float) -> None:
    print(json.dumps({"row": row, "first": first, "seconds": seconds}), flush=True)


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def repeat(run: Callable[[], Any], seconds: float) -> list[float]:
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        times.append(timed(run)[0])
    return times


def measure(row: str, run: Callable[[], Any], check: Callable[[Any], None]) -> None:
    """`run` waits for its work. `check` sees its result before and after the timed passes, which CHECK_ONLY skips."""
    first, result = timed(run)
    check(result)
    if os.environ.get("CHECK_ONLY"):
        return report(row, first, first)
    repeat(run, WARM_UP_S)
    seconds = statistics.median(repeat(run, MEASURE_S))
    check(run())
    report(row, first, seconds)


def within(actual: Any, expected: Any, tolerance: float, outliers: float = 0) -> None:
    """Fails if more than the share `outliers` of the elements differ by more than `tolerance`."""
    error = np.abs(np.asarray(actual) * 1.0 - expected)
    share = float(np.mean(~(error <= tolerance)))
    assert share <= outliers, f"wrong result: {share:.2%} differ, by up to {error.max():.3g}"
