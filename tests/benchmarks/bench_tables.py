"""The time and peak memory of `portability estimate` on a large simulated CSV, and on a tenth of it."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def measure(path, rows, permutations):
    rng = np.random.default_rng(0)
    for start in range(0, rows, 50_000):
        size = min(50_000, rows - start)
        stake, rate = rng.integers(1, 7, size) * 10, rng.integers(1, 5, size) / 2
        share = np.clip(0.2 + rate / 5 + rng.normal(0, 0.2, size), 0, 1)
        story = np.char.add("story ", rng.integers(0, 24, size).astype(str))
        part = pd.DataFrame({"story": story, "stake": stake, "rate": rate, "share": share})
        part.to_csv(path, index=False, header=not start, mode="a" if start else "w")
    roles = ["--environment", "story", "--action", "share", "--features", "stake,rate"]
    command = [
        sys.executable,
        "-m",
        "portability",
        "estimate",
        path,
        *roles,
        f"--permutations={permutations}",
    ]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{rows:>10,} rows: {usage.ru_utime + usage.ru_stime:.1f} CPU-s, {megabytes:.0f} MB")
    return np.array([usage.ru_utime + usage.ru_stime, megabytes])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="rows")
    parser.add_argument("--permutations", type=int, default=19)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.csv"
        small, large = (measure(path, rows, given.permutations) for rows in (given.size // 10, given.size))
    print("Ten times the rows: {:.1f} times the time, {:.1f} times the memory".format(*large / small))


if __name__ == "__main__":
    main()
