"""OpenCV's transparent API on a full HD picture, against its own CPU code."""

import os
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from timing import measure, within

os.environ |= {"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_OPENCL_RAISE_ERROR": "1"}
assert cv2.ocl.useOpenCL(), "OpenCV found no device"

SIZE = (1920, 1080)
coarse = np.random.default_rng(1).integers(0, 256, (SIZE[1] // 12, SIZE[0] // 12, 3), np.uint8)
colour = cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
turn = cv2.getRotationMatrix2D((960, 540), 20, 1.1)
tilt = np.vstack([turn, [1e-4, 2e-5, 1]])


def row(name: str, picture: Any, operation: Callable[[Any], Any], tolerance: float = 1, outliers: float = 0) -> None:
    on_device, expected = cv2.UMat(picture), operation(picture)
    measure(
        name,
        lambda: (operation(on_device), cv2.ocl.finish())[0],
        lambda result: within(result.get().squeeze(), expected.squeeze(), tolerance, outliers),
    )


row("to_grey", colour, lambda p: cv2.cvtColor(p, cv2.COLOR_BGR2GRAY))
row("to_hsv", colour, lambda p: cv2.cvtColor(p, cv2.COLOR_BGR2HSV))
row("box_blur", grey, lambda p: cv2.blur(p, (5, 5)))
row("gaussian_blur", colour, lambda p: cv2.GaussianBlur(p, (7, 7), 1.5), 2)
row("sobel", grey, lambda p: cv2.Sobel(p, cv2.CV_16S, 1, 0))
row("resize", colour, lambda p: cv2.resize(p, (1280, 720)))
# OpenCV's kernels round positions more coarsely than its CPU code, which shows at sharp edges.
row("warp_affine", colour, lambda p: cv2.warpAffine(p, turn, SIZE), 2, 0.005)
row("warp_perspective", grey, lambda p: cv2.warpPerspective(p, tilt, SIZE), 2, 0.005)
row("canny", grey, lambda p: cv2.Canny(p, 50, 150), 0, 0.005)
row("erode", grey, lambda p: cv2.erode(p, np.ones((5, 5), np.uint8)), 0)
row("median", grey, lambda p: cv2.medianBlur(p, 5), 0)
row("histogram", grey, cv2.equalizeHist)
row("integral", grey, cv2.integral, 0)
