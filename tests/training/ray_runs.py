"""Trains on Ray, in a network namespace: python -m tests.training.ray_runs private|cluster FOLDER."""

import json
import os
import shutil
import sys
import threading
import time
from pathlib import Path

import psutil

from benchmarks.isolation import is_isolated, two_nodes, unroutable_attempts
from sparring import api
from tests.helpers import EXAMPLES


def train(folder, config, steps, *bindings):
    """The rules import a file beside them, and read another."""
    (folder / "rules").mkdir()
    example, name = {"ppo": ("whist.py", "Whist"), "td": ("azul.py", "Azul")}[config]
    shutil.copy(EXAMPLES / example, folder / "rules" / "my_cards.py")
    (folder / "rules" / "data.txt").write_text("1")
    reading = "import pathlib\nassert pathlib.Path(__file__).with_name('data.txt').read_text() == '1'\n"
    (folder / "rules" / "game.py").write_text(f"from my_cards import {name}\n{reading}")
    bindings = [
        "Run.actors = @Ray()",
        "Run.tables = 32",
        "Run.evaluation_games = 30",
        "Run.log_seconds = 0.01",
        *bindings,
    ]
    bindings += [
        "Run.players = ('learner', 'pool')",
        "Run.pool = @Pool()",
        "Pool.period = 1",
        "Pool.at_once = 2",
    ]
    return api.train(
        config,
        folder / "run",
        game=f"python:{folder}/rules/game.py:{name}",
        steps=steps,
        gin_bindings=bindings,
    )


def remove_a_node(cluster, folder):
    """Once both actors play. The user's files go too, as on a node with a disk of its own."""
    while not (folder / "run" / "metrics.jsonl").exists():
        time.sleep(0.05)
    shutil.rmtree(folder / "rules" / "__pycache__", ignore_errors=True)
    (folder / "rules" / "my_cards.py").unlink()
    cluster.remove_node(next(iter(cluster.worker_nodes)))


if __name__ == "__main__":
    assert is_isolated()
    os.environ["RAY_worker_niceness"] = "0"  # Or the other tests would starve its actors.  # noqa: SIM112
    kind, folder = sys.argv[1], Path(sys.argv[2])
    if kind == "private":
        result = train(folder, "td", 2000, "Ray.count = 1", "Run.evaluation_seconds = None")
    else:
        with two_nodes(cpus=3) as cluster:
            threading.Thread(target=remove_a_node, args=(cluster, folder), daemon=True).start()
            result = train(folder, "ppo", 60_000, f"Ray.address = {cluster.address!r}")
    _, left = psutil.wait_procs(psutil.Process().children(recursive=True), timeout=20)
    print(json.dumps({**result, "left": [each.name() for each in left], "attempts": unroutable_attempts()}))
