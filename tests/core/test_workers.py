import subprocess
import sys

KILLS_A_WORKER = """
from tqdm import tqdm
from sparring.core.workers import Workers

workers = Workers([lambda: tqdm(total=1, disable=True)])
workers.kill()
workers.close()
"""


def test_a_killed_worker_that_had_a_progress_bar_leaves_no_warning():
    done = subprocess.run([sys.executable, "-c", KILLS_A_WORKER], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
