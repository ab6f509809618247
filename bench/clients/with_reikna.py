"""Reikna's fast Fourier transforms, against NumPy."""

from functools import cache
from typing import Any

import numpy as np
import pyopencl as cl
from reikna import cluda
from reikna.fft import FFT
from timing import measure, within

thread = cluda.ocl_api().Thread(cl.get_platforms()[0].get_devices()[0])
random = np.random.default_rng(1)


def row(name: str, shape: tuple[int, ...], axes: tuple[int, ...], dtype: Any) -> None:
    signal = (random.standard_normal(shape) + 1j * random.standard_normal(shape)).astype(dtype)
    source, spectrum, expected = thread.to_device(signal), thread.empty_like(signal), np.fft.fftn(signal, axes=axes)
    plan = cache(lambda: FFT(signal, axes).compile(thread))
    measure(
        name,
        lambda: (plan()(spectrum, source), thread.synchronize()),
        lambda _: within(spectrum.get(), expected, 1000 * np.finfo(dtype).eps * np.abs(expected).max()),
    )


row("fft_batch", (1024, 1024), (1,), np.complex64)
row("fft_2d", (1024, 1024), (0, 1), np.complex64)
row("fft_3d_double", (64, 64, 64), (0, 1, 2), np.complex128)
