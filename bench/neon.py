"""Compiles a suite's kernels for AArch64 NEON, runs them under qemu-user, and applies the suite's own checks.

Start it with `weftcl run -- python bench/neon.py SUITE [PATTERN]`. Weft on the host still fills and reads the buffers.
It needs the Debian packages qemu-user, lld-22, libc6-dev-arm64-cross and libgcc-12-dev-arm64-cross.
"""

import math
import mmap
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness
import numpy as np
import pyopencl as cl

WEFTCL = Path(os.environ["OCL_ICD_VENDORS"]).with_name("weftcl")
LINK = ["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static", "-x", "assembler", "-", "-x", "c"]
BASE = 1 << 36
MEMORY_BYTES = 1 << 32
ALIGNMENT = 128
ARENA_SLACK = 1024
PIPE_HEADER_BYTES = 384


class Unsupported(Exception):
    """Code is compiled for the formats of its images, and `weftcl explain` cannot be told them."""


class NeonJob(harness.Job):
    """Keeps every buffer in one file, which each launch maps."""

    def __init__(self, context: cl.Context, kernel_dir: Path, directory: Path) -> None:
        super().__init__(context, kernel_dir)
        self.directory, self.used = directory, 0
        self.offsets: dict[int, int] = {}
        self.runners: dict[Any, tuple[Path, bool, int]] = {}
        with (directory / "memory").open("w+b") as file:
            file.truncate(MEMORY_BYTES)
            self.memory = memoryview(mmap.mmap(file.fileno(), MEMORY_BYTES))

    def place(self, contents: bytes) -> int:
        start, self.used = self.used, aligned(self.used + len(contents))
        self.memory[start : start + len(contents)] = contents
        return start

    def buffer(self, array: Any) -> cl.Buffer:
        start = self.place(array.tobytes())
        buffer = cl.Buffer(self.context, cl.mem_flags.USE_HOST_PTR, hostbuf=self.memory[start : start + array.nbytes])
        self.offsets[buffer.int_ptr] = start
        self.arguments.append(buffer)
        return buffer

    def pipe_offset(self, pipe: cl.Pipe) -> int:
        """Where the emulated kernels' own ring for `pipe` is. It has the layout of crates/abi/src/pipe.rs."""
        if pipe.int_ptr not in self.offsets:
            size, packets = map(pipe.get_pipe_info, (cl.pipe_info.PACKET_SIZE, cl.pipe_info.MAX_PACKETS))
            slots = 1 << (packets - 1).bit_length()
            header = struct.pack("3I", packets, slots - 1, size).ljust(PIPE_HEADER_BYTES, b"\0")
            self.offsets[pipe.int_ptr] = self.place(header + bytes(slots * size))
        return self.offsets[pipe.int_ptr]

    def build(self, name: str, options: str = "") -> None:
        self.source = (str(self.kernel_dir / f"{name}.cl"), "--", *options.split())

    def runner(self, kernel: str, local: list[int]) -> tuple[Path, bool, int]:
        """The executable, whether its boxes count groups, and its bytes of scratch memory."""
        words = ("--neon", "--emit=asm", f"--kernel={kernel}", f"--local={','.join(map(str, local))}", *self.source)
        if words not in self.runners:
            assembly = subprocess.check_output([WEFTCL, "explain", *words], text=True)
            program = self.directory / f"runner{len(self.runners)}"
            main = Path(__file__).with_suffix(".c")
            subprocess.run([*LINK, main, "-lm", "-o", program], input=assembly, text=True, check=True)
            [(unit, scratch)] = re.findall(r"in units of (\S+), with (\d+) bytes", assembly)
            self.runners[words] = (program, unit == "groups", int(scratch))
        return self.runners[words]

    def launch(self, name: str, global_size: harness.Size, local_size: harness.Size | None, *args: Any) -> None:
        sizes = [*global_size, 1, 1][:3]
        local = [*(local_size or [math.gcd(size, 16) for size in global_size]), 1, 1][:3]
        groups = [size // part for size, part in zip(sizes, local, strict=True)]
        arguments, local_bytes = b"", 0
        for argument in args:
            if isinstance(argument, cl.LocalMemory):
                value, local_bytes = struct.pack("Q", local_bytes), aligned(local_bytes + argument.size)
            elif isinstance(argument, cl.Buffer):
                value = struct.pack("Q", BASE + self.offsets[argument.int_ptr])
            elif isinstance(argument, cl.Pipe):
                value = struct.pack("Q", BASE + self.pipe_offset(argument))
            elif isinstance(argument, cl.MemoryObjectHolder | cl.Sampler):
                raise Unsupported
            else:
                value = np.array(argument, {int: "i4", float: "f4"}.get(type(argument))).tobytes()
            arguments += value + bytes(-len(value) % 8)
        program, by_groups, scratch = self.runner(name, local)
        # The layouts of LaunchHeader and WorkBox, in crates/abi/src/launch.rs.
        header = struct.pack("12Q2I3Q", *sizes, 0, 0, 0, *local, *groups, len(global_size), local_bytes, 0, 0, 0)
        box = struct.pack("6Q", 0, 0, 0, *(groups if by_groups else sizes))
        offsets = [self.place(part) for part in (header + arguments, box, bytes(scratch + local_bytes + ARENA_SLACK))]
        command = [
            str(word) for word in ("qemu-aarch64", program, self.directory / "memory", MEMORY_BYTES, BASE, *offsets)
        ]
        self.commands += [self.queue.finish, lambda: subprocess.run(command, check=True)]


def aligned(size: int) -> int:
    return size + -size % ALIGNMENT


def main(suite: str, pattern: str = "") -> int:
    context, wrong = cl.Context(cl.get_platforms()[0].get_devices()), 0
    for name, workload in harness.load_suite(Path(suite)).items():
        if not re.search(pattern, name):
            continue
        with tempfile.TemporaryDirectory() as directory:
            job = NeonJob(context, Path(suite).parent / "kernels", Path(directory))
            try:
                check = workload(job)
                job.run()
                check()
                verdict = "right"
            except Unsupported:
                verdict = "not run: it uses images"
            except (AssertionError, subprocess.CalledProcessError) as error:
                verdict, wrong = f"FAILED: {error}", wrong + 1
        print(f"{name:<20}{verdict}", flush=True)
    return min(wrong, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
