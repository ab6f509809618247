#!/usr/bin/env python3
"""Checks and times real applications on a runtime, beside Intel's CPU runtime and PoCL. Run clients/install first."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import HERE, PEERS, Environment, runtimes

CLIENTS = Path(os.environ.get("CLIENTS", PEERS / "clients"))
LIMIT_S = 900
COLD = "cold start"


def run_client(script: Path, selection: Environment) -> dict[str, float]:
    """The seconds of each row that gave right results. If all did, their first runs add up to the cold start."""
    with tempfile.TemporaryDirectory() as cache:
        # Some clients keep compiled kernels under the home directory.
        empty_caches = {"HOME": cache, "XDG_CACHE_HOME": cache}
        env = os.environ | selection | empty_caches | {"CLIENTS": str(CLIENTS), "OPENBLAS_NUM_THREADS": "1"}
        command = ["timeout", str(LIMIT_S), str(CLIENTS / "venv/bin/python"), "-B", str(script)]
        done = subprocess.run(command, env=env, cwd=cache, capture_output=True, text=True)
    rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"row"')]
    times = {row["row"]: row["seconds"] for row in rows}
    if done.returncode:
        print(f"  {script.stem} exits with {done.returncode}: {done.stderr.strip()[-300:]}", file=sys.stderr)
        return times
    return times | {COLD: sum(row["first"] for row in rows)}


def report(client: str, times: dict[str, dict[str, float]]) -> dict[str, float]:
    """Prints a client's rows, and gives the ratio to the faster peer of each."""
    ratios = {}
    for row in dict.fromkeys(row for rows in times.values() for row in rows):
        cells = (f"{rows[row] * 1e3:11.2f}" if row in rows else f"{'fails':>11}" for rows in times.values())
        peers = [rows[row] for runtime, rows in times.items() if runtime != "weft" and row in rows]
        if peers and row in times["weft"]:
            ratios[row] = min(peers) / times["weft"][row]
        print(f"{client:14}{row:18}{''.join(cells)}" + (f"{ratios[row]:8.2f}x" if row in ratios else ""), flush=True)
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vendors", type=Path, required=True, help="a folder holding only Weft's .icd file")
    parser.add_argument("--only", default="", help="a regular expression over client names")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    args = parser.parse_args()

    selections = {name: env for name, env in runtimes(args.vendors).items() if name == "weft" or not args.alone}
    means, failed = {}, []
    print(f"{'milliseconds':32}" + "".join(f"{runtime:>11}" for runtime in selections))
    for script in sorted((HERE / "clients").glob("with_*.py")):
        client = script.stem.removeprefix("with_")
        if not re.search(args.only, client):
            continue
        times = {runtime: run_client(script, selection) for runtime, selection in selections.items()}
        if COLD not in times["weft"]:
            failed.append(client)
        if warm := [ratio for row, ratio in report(client, times).items() if row != COLD]:
            means[client] = statistics.geometric_mean(warm)
    if means:
        each = ", ".join(f"{client} {mean:.2f}x" for client, mean in means.items())
        print(f"{statistics.geometric_mean(means.values()):.2f}x the faster peer: {each}")
    print(f"failing: {failed}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
