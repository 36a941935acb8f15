"""Starts a new agent from a stored bot's weights."""

import numpy as np
import tensorflow as tf

from ..core.errors import SparringError
from ..core.protocols import Agent, Env
from ..serving.manifest import read_samples
from .players import Player
from .stored import open_saved_model


def start_from(name: str, agent: Agent, env: Env) -> None:
    """Refuses a bot that the agent's network does not reproduce: equal shapes alone do not prove that."""
    player = Player.trained(name)
    assert player.folder and player.manifest
    player.check_fit(env)
    weights, shapes = (
        open_saved_model(player.folder).weights(),
        [tuple(each.shape) for each in agent.bot.model.stored_variables],
    )
    if player.manifest.encoding.name == agent.spec.name and [each.shape for each in weights] == shapes:
        agent.start_from(weights)
        samples = read_samples(player.folder, player.manifest)
        theirs, ours = (
            player.signature(samples),
            agent.bot.model.serve({k: tf.constant(v) for k, v in samples.items()}),
        )
        # The best action may differ at a tie, and the value by `reward_divisor`.
        compared = theirs.keys() - {"action", "value"}
        if theirs.keys() == ours.keys() and all(_agree(ours[k].numpy(), theirs[k]) for k in compared):
            return
    raise SparringError(
        f"This run cannot start from {name}, which has another encoding or network. Its config was "
        f"{player.manifest.training.get('config')}, and its manifest.json lists the bindings."
    )


def _agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-2, atol=1e-3)
