"""Starts a new agent from a stored bot's weights."""

import dataclasses
import logging

import numpy as np
import tensorflow as tf

from ..core.errors import SparringError
from ..core.protocols import Agent, Env
from ..core.sampling import ILLEGAL
from ..core.specs import EncodingSpec
from ..envs.registry import share_bots
from ..networks.move_features import MoveFeatures
from ..networks.move_tables import identities
from ..serving.manifest import read_samples
from .players import Player
from .stored import open_saved_model
from .transfer import IDENTITIES, MOVE_FEATURES, carried_over, input_labels


def start_from(name: str, agent: Agent, env: Env) -> None:
    """Refuses a bot that the agent's network does not reproduce: equal shapes alone do not prove that."""
    player = dataclasses.replace(Player.trained(name), allow_changes=True)
    assert player.manifest
    then, now = player.manifest.labels, labels_of(agent.spec)
    is_relabelled = then and now and then != now and share_bots(player.manifest.game.name, env.spec.name)
    if not is_relabelled:
        player.check_fit(env)
    weights = open_saved_model(player.files).weights()
    shapes = [tuple(each.shape) for each in agent.bot.model.stored_variables]
    if then and now and is_relabelled:
        fresh = [each.numpy() for each in agent.bot.model.stored_variables]
        if carried := carried_over(weights, then, player.manifest.encoding, fresh, now, agent.spec):
            agent.start_from(carried)
            logging.getLogger("sparring").info(
                "The game has changed: %s keeps the weights that still have a meaning.", name
            )
            return
    elif player.manifest.encoding.name == agent.spec.name and [each.shape for each in weights] == shapes:
        agent.start_from(weights)
        samples = read_samples(player.files, player.manifest)
        theirs = player.signature(samples)
        ours = agent.bot.model.serve({name: tf.constant(each) for name, each in samples.items()})
        # The best action may differ at a tie, and values by `reward_divisor`.
        compared = theirs.keys() - {"action", "value"}
        if theirs.keys() == ours.keys() and all(_agree(k, ours[k].numpy(), theirs[k]) for k in compared):
            return
    raise SparringError(
        f"This run cannot start from {name}, which has another encoding or network. Its config was "
        f"{player.manifest.training.get('config')}, and its manifest.json lists the bindings."
    )


def labels_of(spec: EncodingSpec) -> dict[str, list[str]] | None:
    if not spec.layout:
        return None
    return input_labels(spec) | {
        MOVE_FEATURES: MoveFeatures(spec).labels,
        IDENTITIES: identities(spec.layout)[0],
    }


def _agree(name: str, ours: np.ndarray, theirs: np.ndarray) -> bool:
    if name == "q_values":
        legal = (np.where(each > ILLEGAL / 2, each, 0) for each in (ours, theirs))
        ours, theirs = (each / (np.abs(each).max() or 1) for each in legal)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-2, atol=1e-3)
