"""ViennaCL's sparse matrix products and conjugate gradients on a Poisson problem, against SciPy."""

import ctypes
import os
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from timing import measure, within

SIDE, STEPS = 400, 30

library = ctypes.CDLL(f"{os.environ['CLIENTS']}/templates.so")
line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE, SIDE))
matrix = sparse.kronsum(line, line, "csr")
start = np.random.default_rng(1).random(SIDE * SIDE)


def row(name: str, solve: bool, expected: Any) -> None:
    def run() -> Any:
        x = start.copy()
        rows = (array.ctypes for array in (matrix.indptr, matrix.indices, matrix.data))
        library.sparse(solve, x.size, matrix.nnz, *rows, STEPS, x.ctypes)
        return x

    measure(name, run, lambda result: within(result, expected, 1e-9 * np.abs(expected).max()))


power = start
for _ in range(STEPS):
    power = matrix @ power
row("product", False, power)
row("solve", True, cg(matrix, start, rtol=0, maxiter=STEPS)[0])
