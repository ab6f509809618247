"""FFmpeg's OpenCL filters on 720p video, against its software filters."""

import subprocess
from functools import partial
from typing import Any

import numpy as np
from timing import report, timed, within

WIDTH, HEIGHT, BORDER = 1280, 720, 16
SOURCE = f"testsrc2=size={WIDTH}x{HEIGHT},format=yuv420p,trim=end_frame=1"
SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"


def ffmpeg(filters: str, frames: int, sink: str) -> bytes:
    device = ["-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"]
    graph = ["-f", "lavfi", "-i", SOURCE, "-vf", f"loop=-1:1,{filters}", "-frames:v", str(frames)]
    return subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", *device, *graph, "-f", sink, "-"])


def luma(frame: bytes) -> Any:
    return np.frombuffer(frame, np.uint8, WIDTH * HEIGHT).reshape(HEIGHT, WIDTH)[BORDER:-BORDER, BORDER:-BORDER]


def row(name: str, options: str = "", frames: int = 300, software: str = "", outliers: float = 0) -> None:
    on_device = f"hwupload,{name}_opencl{options},hwdownload,format=yuv420p"
    first, frame = timed(lambda: ffmpeg(on_device, 1, "rawvideo"))
    within(luma(frame), luma(ffmpeg(software or name + options, 1, "rawvideo")), 1, outliers)
    start_up, whole = (timed(partial(ffmpeg, on_device, count, "null"))[0] for count in (1, frames + 1))
    report(name, first, (whole - start_up) / frames)


row("erosion")
row("sobel")
row("avgblur", "=3")
row("convolution", f"={SHARPEN}")
row("transpose")
# The software filters weigh their neighbours a little differently.
row("unsharp", frames=100, outliers=0.05)
row("nlmeans", "=s=3:p=5:r=5", frames=10, outliers=0.05)
