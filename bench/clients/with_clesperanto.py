"""clEsperanto's microscopy filters on a volume, against SciPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyclesperanto as cle
from scipy import ndimage
from timing import measure, within

device = cle.select_device()
volume = ndimage.gaussian_filter(np.random.default_rng(1).random((32, 256, 256), np.float32), 1.5)
VOLUME = cle.push(volume)


def row(name: str, operation: Callable[[], Any], expected: Any, tolerance: float = 0) -> None:
    measure(name, lambda: cle.pull(operation()), lambda result: within(result, expected, tolerance))


def blobs() -> Any:
    return cle.maximum_of_all_pixels(cle.connected_component_labeling(VOLUME > 0.56, connectivity="sphere"))


blurred = ndimage.gaussian_filter(volume, 2, mode="nearest")
row("gaussian_blur", lambda: cle.gaussian_blur(VOLUME, sigma_x=2, sigma_y=2, sigma_z=2), blurred, 1e-4)
peaks = ndimage.maximum_filter(volume, 5, mode="nearest")
row("maximum", lambda: cle.maximum_filter(VOLUME, radius_x=2, radius_y=2, radius_z=2), peaks)
medians = ndimage.median_filter(volume, (1, 3, 3), mode="nearest")
row("median", lambda: cle.median(VOLUME, radius_x=1, radius_y=1, radius_z=0), medians)
measure("labels", blobs, lambda count: within(count, ndimage.label(volume > 0.56)[1], 0))
