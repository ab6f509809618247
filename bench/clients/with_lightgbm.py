"""LightGBM's boosted trees, whose histograms use OpenCL, against its own CPU code."""

from typing import Any

import lightgbm
import numpy as np
from timing import measure, within

features = np.random.default_rng(1).random((100_000, 20))
targets = 3 * features[:, 0] + np.sin(5 * features[:, 1]) + features[:, 2] * features[:, 3]
SETTINGS = {"objective": "l2", "verbose": -1, "num_threads": 1, "max_bin": 63}
data = lightgbm.Dataset(features, targets, params=SETTINGS).construct()


def train(**device: Any) -> Any:
    return lightgbm.train(SETTINGS | device, data, 3).predict(features[:1000])


expected = train()
measure(
    "train",
    lambda: train(device_type="gpu", gpu_platform_id=0, gpu_device_id=0),
    lambda result: within(result, expected, 1e-4),
)
