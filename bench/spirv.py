"""Times a suite's kernels from their source and from SPIR-V, and applies the suite's own checks to both.

Start it with `WEFT_SCHEDULE=0 weftcl run -- python bench/spirv.py SUITE`, which keeps the tuner out of the comparison.
"""

import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import harness
import pyopencl as cl

ROUTES = SOURCE, SPIRV = "source", "SPIR-V"
ROUNDS = 7
ROUND_S = 0.05


class TwinJob(harness.Job):
    """Has each kernel from both routes, on the same buffers, whose placement can matter more than the code."""

    def __init__(self, context: cl.Context, kernel_dir: Path, clang: str, translator: str | None) -> None:
        super().__init__(context, kernel_dir)
        self.clang, self.translator, self.route = clang.split(), translator, SOURCE

    def build(self, name: str, options: str = "") -> None:
        super().build(name, options)
        target = ["--target=spir64", "-emit-llvm"] if self.translator else ["--target=spirv64"]
        source = self.kernel_dir / f"{name}.cl"
        module = subprocess.check_output([*self.clang, *target, *options.split(), "-w", "-c", source, "-o", "-"])
        if self.translator:
            module = subprocess.check_output([self.translator, "-", "-o", "-"], input=module)
        self.programs = {SOURCE: self.program, SPIRV: cl.Program(self.context, module).build()}

    def launch(self, name: str, global_size: harness.Size, local_size: harness.Size | None, *args: Any) -> None:
        launches = {}
        for route, program in self.programs.items():
            self.program = program
            super().launch(name, global_size, local_size, *args)
            launches[route] = self.commands.pop()
        self.commands.append(lambda: launches[self.route]())

    def median(self, route: str, seconds: float) -> float:
        self.route = route
        return statistics.median(self.repeat(seconds))

    def is_right(self, route: str, check: harness.Check) -> bool:
        self.route = route
        for erase in self.erasers:
            erase()
        self.run()
        try:
            check()
        except AssertionError:
            return False
        return True


def best_times(job: TwinJob) -> list[float]:
    """The routes take turns, so that a slow spell of the machine falls on both."""
    for route in ROUTES:
        job.median(route, harness.WARM_UP_S)
    rounds = [[job.median(route, ROUND_S) for route in ROUTES] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the path of a suite such as bench/classic.py")
    parser.add_argument("--only", default="", help="a regular expression over row names")
    parser.add_argument("--clang", default="clang-22 -O2", help="the compiler, with its options")
    parser.add_argument("--translator", help="Khronos's llvm-spirv, to use instead of clang's own SPIR-V back end")
    parser.add_argument("--worst", type=float, default=1.1, help="fail where SPIR-V takes more than this times as long")
    args = parser.parse_args()

    context, kernel_dir = cl.Context(cl.get_platforms()[0].get_devices()[:1]), args.suite.parent / "kernels"
    failed = []
    print(f"{'microseconds':22}{SOURCE:>12}{SPIRV:>12}")
    for name, workload in harness.load_suite(args.suite).items():
        if not re.search(args.only, name):
            continue
        job = TwinJob(context, kernel_dir, args.clang, args.translator)
        check = workload(job)
        source, spirv = best_times(job)
        wrong = "".join(f"  wrong from {route}" for route in ROUTES if not job.is_right(route, check))
        print(f"{name:22}{source * 1e6:12.2f}{spirv * 1e6:12.2f}{spirv / source:8.2f}x{wrong}", flush=True)
        if wrong or spirv > args.worst * source:
            failed.append(name)
    print(f"failing: {failed}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
