"""The Big 2 network that Henry Charlesworth released with arXiv 1808.10442, as a bot to be measured against.

Its weights are not ours to ship. They are read from the folder that SPARRING_REFERENCE_DATA names.

    python -m benchmarks.reference DIR
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

from sparring.assembly.runtime import start_tensorflow
from sparring.core.records import View
from sparring.core.specs import GameId
from sparring.envs.registry import make_env

NO_DATA = "SPARRING_REFERENCE_DATA does not name the folder with the reference data."


def data_folder() -> Path | None:
    folder = os.environ.get("SPARRING_REFERENCE_DATA")
    return Path(folder) if folder else None


def write_reference_bot(data: Path, folder: Path) -> Path:
    """Puts the released weights into `big2_ppo_original`'s network, and stores that as a bot."""
    start_tensorflow()
    from sparring.assembly.config import configured
    from sparring.serving.manifest import Manifest
    from sparring.serving.writer import BotWriter

    env = make_env(GameId("big2"), 1)
    with configured("big2_ppo_original", [], [], {}) as config:
        agent = config.run.agent(env.spec.encoding("slots_quirk"), 0, env.game)
    model = agent.model
    layers = {
        "shared": model.torso.stack[0],
        "policy_hidden": model.policy_tower.stack[0],
        "logits": model.policy_head.linear,
        "value_hidden": model.value_tower.stack[0],
        "value": model.value_head,
    }
    with np.load(data / "big2_reference_weights.npz") as weights:
        for name, layer in layers.items():
            layer.set_weights([weights[f"{name}_kernel"], weights[f"{name}_bias"]])
    writer = BotWriter(agent.bot.model, env.observe(View(agent.spec.name), env.turns))
    writer.write(folder, Manifest(GameId("big2"), agent.spec, 0, None, {}, {}))
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the bot")
    folder = parser.parse_args().folder
    print(write_reference_bot(data_folder() or sys.exit(NO_DATA), folder))
