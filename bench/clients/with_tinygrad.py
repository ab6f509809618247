"""tinygrad's generated kernels for the layers of neural networks, against NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from timing import measure, within
from tinygrad import Device, Tensor, TinyJit

DEVICE = "CL"
random = np.random.default_rng(1)


def row(name: str, layer: Callable[..., Any], reference: Callable[..., Any], *shapes: tuple[int, ...]) -> None:
    inputs = [random.standard_normal(shape, np.float32) for shape in shapes]
    tensors = [Tensor(array, device=DEVICE).realize() for array in inputs]
    compiled, expected = TinyJit(lambda *arguments: layer(*arguments).realize()), reference(*inputs)
    measure(
        name,
        lambda: (compiled(*tensors), Device[DEVICE].synchronize())[0],
        lambda result: within(result.numpy(), expected, 1e-4 * np.abs(expected).max()),
    )


def convolution(x: Any, weights: Any) -> Any:
    return np.einsum("ncyxij,ocij->noyx", sliding_window_view(x, (3, 3), (2, 3)), weights, optimize=True).clip(0)


def attention(q: Any, k: Any, v: Any) -> Any:
    scores = np.exp(q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1]))
    return scores / scores.sum(-1, keepdims=True) @ v


def normalised(x: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


row("matmul", Tensor.matmul, np.matmul, (512, 512), (512, 512))
row("convolution", lambda x, weights: x.conv2d(weights).relu(), convolution, (4, 32, 66, 66), (32, 32, 3, 3))
row("attention", Tensor.scaled_dot_product_attention, attention, *[(1, 8, 256, 64)] * 3)
row("layer_norm", Tensor.layernorm, normalised, (1024, 1024))
