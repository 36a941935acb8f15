"""This machine's yardstick: NumPy's float32 matrix product, 2,048 square, on all cores.

python -m benchmarks.machine
"""

import time

import numpy as np


def matmul_gflops() -> float:
    matrix = np.random.default_rng(0).random((2048, 2048), np.float32)
    seconds = []
    for _ in range(12):
        start = time.perf_counter()
        _ = matrix @ matrix
        seconds.append(time.perf_counter() - start)
    return 2 * 2048**3 / float(np.median(seconds)) / 1e9


if __name__ == "__main__":
    print(f"{matmul_gflops():.0f} GFLOP/s")
