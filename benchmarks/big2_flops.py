"""How much of the machine's matrix-product rate training reaches, with the original's network.

python -m benchmarks.big2_flops
"""

from benchmarks.machine import matmul_gflops
from benchmarks.timing import TWO_SHARDS, training_rate

BIG2_PPO_BATCHES = [
    "Run.tables = 2048",
    "Run.rollout_length = 32",
    "Shuffled.epochs = 1",
    "Shuffled.count = None",
    "Shuffled.size = 2048",
    *TWO_SHARDS,
]
LAYERS = [412 * 512, 512 * 256, 256 * 1695, 512 * 256, 256]
# A step is one forward pass to act, and one forward and two backward to learn; the input needs no gradient.
FLOPS_PER_STEP = 2 * (4 * sum(LAYERS) - LAYERS[0])

if __name__ == "__main__":
    before = matmul_gflops()
    rate = training_rate("big2_ppo_original", BIG2_PPO_BATCHES, seconds=30)
    limit, reached = (before + matmul_gflops()) / 2, rate * FLOPS_PER_STEP / 1e9
    print(f"{rate:,.0f} steps/s = {reached:.0f} GFLOP/s; NumPy {limit:.0f} GFLOP/s; {reached / limit:.0%}")
