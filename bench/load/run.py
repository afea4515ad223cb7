"""Times load_npy against numpy.load on a 400 MB file in the page cache, on Linux. Fails if a target is missed.

usage: python3 bench/load/run.py [rounds]. CXX names the compiler.
"""
import os
import pathlib
import subprocess
import sys
import tempfile

import numpy as np

TIME_TARGET, MEMORY_TARGET = 1.1, 1.05
NUMPY_LOAD = """
import sys, time, numpy
start = time.perf_counter()
x = numpy.load(sys.argv[1])
print(time.perf_counter() - start, 0, x[-1, -1])
"""

here = pathlib.Path(__file__).resolve().parent
rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 15
with tempfile.TemporaryDirectory() as folder:
    program, path = f"{folder}/load", f"{folder}/x.npy"
    compiler = [os.environ.get("CXX", "g++"), "-std=c++20", "-O2", "-I", here.parents[1] / "include"]
    subprocess.run([*compiler, here / "load.cpp", "-o", program], check=True)
    x = (np.arange(100_000_000, dtype=np.int32) % 1009).astype(np.float32).reshape(10_000, 10_000)
    with open(path, "wb") as file:
        np.save(file, x)
        os.fsync(file.fileno())  # or writing back would overlap the timings
    size, last = x.nbytes, x[-1, -1]
    del x

    # Each load has a process of its own, and the two take turns to go first.
    commands = {"shapecast": [program, path], "numpy": [sys.executable, "-c", NUMPY_LOAD, path]}
    times, peak = {name: [] for name in commands}, 0
    for turn in range(rounds):
        for name in sorted(commands, reverse=turn % 2 == 1):
            seconds, memory, value = map(float, subprocess.check_output(commands[name]).split())
            if value != last:
                sys.exit(f"{name} read {value} where the file holds {last}")
            times[name].append(seconds)
            peak = max(peak, memory)

ratio = min(times["shapecast"]) / min(times["numpy"])
print(f"| load_npy, ms | NumPy {np.__version__}, ms | ratio | peak memory ÷ the array |\n|--:|--:|--:|--:|")
print(f"| {min(times['shapecast']) * 1e3:.1f} | {min(times['numpy']) * 1e3:.1f} | {ratio:.2f} | {peak / size:.3f} |")
sys.exit(0 if ratio <= TIME_TARGET and size <= peak <= MEMORY_TARGET * size else 1)
