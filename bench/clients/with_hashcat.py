"""hashcat's benchmark, which starts with a self-test. A row is the time of a million hashes."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from timing import report, timed

MODES = {"md5": 0, "sha256": 1400, "sha512": 1700}

# hashcat keeps compiled kernels beside its program, so a cold start needs a fresh copy.
shutil.copytree(Path(os.environ["CLIENTS"]) / "hashcat", "hashcat", symlinks=True)
for name, mode in MODES.items():
    command = f"hashcat/hashcat --benchmark --machine-readable --quiet -D 1 -m {mode}".split()
    first, done = timed(partial(subprocess.run, command, capture_output=True, text=True, check=True))
    assert "self-test" not in done.stdout + done.stderr, done.stderr
    report(name, first, 1e6 / float(done.stdout.split(":")[-1]))
