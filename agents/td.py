"""TD(lambda) on the positions that moves reach (TD-Gammon: Tesauro 1995; TDLeaf: Baxter et al. 2000)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import tensorflow as tf

from ..core.bounds import Count, Like, NonNegative, Positive, Share, between
from ..core.errors import SparringError
from ..core.memory import check_memory
from ..core.protocols import LivePlayer
from ..core.records import Arrays, Progress, Rollout
from ..core.stepper import Packing
from ..networks.graphs import Batch, Graph
from ..networks.levels import features_of
from ..networks.value_model import KerasValueModel
from ..networks.value_network import ValueNetwork
from ..search.deepening import MOST_DEPTH, Limits
from ..search.lookahead_policy import AFTERSTATE, Exploring, LookaheadPolicy
from ..search.players import warm_up_lookahead
from ..search.search import searchable
from ..search.survey import surveyed
from .learning import ReplayingAgent, explained_variance
from .optimizers import ClippedOptimizer
from .replay import Replay, row_bytes, turn_at_random
from .returns import GAE
from .step_loop import StepLoop

_MOST_EXPLORED_MOVES = 256  # Of a position with more, training tries so many.
_STEPS_AT_ONCE = 16


@dataclass(eq=False, kw_only=True)
class TD(ReplayingAgent):
    """loss = mean over seats of ((V - G) / a typical value)^2, where G is a look-ahead's lambda-return."""

    # The Keras model, or a subclass of it.
    network: Annotated[type[ValueNetwork], Like("@ValueNetwork")] = ValueNetwork
    lam: Share = 0.7  # TD(lambda), for each move: 0 uses the next look-ahead's value, 1 the game's result.
    nodes: Annotated[int, between(0, 1_000_000)] = 0  # Training looks deeper until it has seen so many.
    draws: Annotated[int, between(1, 10_000)] = 32  # Of chance inside `play`, for all of a position's moves.
    # Of the moves after which a seat moves again, training follows so many to the end of the turn.
    turn_width: Annotated[int, between(0, 64)] = 0
    exploring_share: Share = 0.1  # Of moves that are chosen with noise.
    exploring_noise: NonNegative = 0.1  # Its scale, as a share of a typical value.
    replay_size: Count = 50_000  # Positions that are kept.
    reuse: Positive = 4.0  # How often each is learned from, on average.
    batch_size: Annotated[int, between(1, 100_000)] = 256  # Positions in each gradient step.
    # L2, on the weights that one feature has alone. A small number of games cannot pin those down.
    penalty: NonNegative = 0.0
    symmetries: bool = True  # Shows each position in one of the game's symmetries, at random.

    def new_explorer(self) -> LivePlayer:
        return self._explorer(self._new_model())

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        if not rollout.valid.any():
            return {}
        examples, metrics = self._examples(rollout)
        if not (count := len(examples["target"])):
            return {}
        self.replay.add(examples)
        if not self._survey.traits.is_bounded:
            self._follow_scale(tf.constant(np.mean((examples["target"] - self._survey.traits.centre) ** 2)))
        steps, sums = math.ceil(self.reuse * count / self.batch_size), []
        for first in range(0, steps, _STEPS_AT_ONCE):
            sums += self._learn(min(_STEPS_AT_ONCE, steps - first), progress)
        return self._finish_update(sums, steps) | metrics | {"replay_size": len(self.replay)}

    def loss(self, batch: Batch) -> Batch:
        network = self.model.network
        errors = (network(batch, training=True) - batch["target"]) / network.reach
        loss = tf.reduce_sum(tf.reduce_mean(tf.square(errors), axis=1) * batch["share"])
        return {"loss": loss + self.penalty * network.unshared_size() if self.penalty else loss}

    def imitate(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        """Its search considered only the teacher's moves, so the usual update learns those."""
        return self.update(rollout, progress)

    def _build(self) -> list[tf.Variable]:
        if self.game and self.game.hidden_information:
            raise SparringError(
                f"{self.game.name} has hidden information, and looking ahead would peek at it. "
                "Use the config ppo, or auto."
            )
        try:
            self._rules, self._encoding = searchable(self.game, self.spec.name)
        except SparringError as error:
            raise SparringError(f"{error.message} The config ppo, or auto, trains on it as it is.") from None
        self._packing, self._survey = Packing(self.spec), surveyed(self._rules, self._encoding)
        self._features = features_of(self._packing, self._survey.entries)
        check_memory("The replay", self.replay_size * row_bytes(self._packing.parts), "TD.replay_size")
        self.replay = Replay(self.replay_size, None, self._packing.parts)

        self._models = [model := self._new_model()]
        self.model, self.explorer, network = model, self._explorer(model), model.network
        warm_up_lookahead(self._rules, self._encoding, model)  # Compiling should not come off the budget.
        policy = LookaheadPolicy(self._rules, self._encoding, model, Limits(), shards=self.shards)
        self.bot = LivePlayer(model, policy)
        optimizer = ClippedOptimizer(self.optimizer(), network.trainable_weights, self.clip_gradients)

        def step(batch: Batch) -> Batch:
            return self._minimize(optimizer, self.loss, [batch])

        self._step = Graph(step)
        self._loop = StepLoop(step, network.count_params() // 4, pads=False) if optimizer.compiles else None
        self._follow_scale = tf.function(
            lambda square: network.rescale(tf.sqrt(0.98 * network.reach**2 + 0.02 * square) + 1e-6),
            autograph=False,
        )
        return [*model.variables, *optimizer.variables]

    def _examples(self, rollout: Rollout) -> tuple[Arrays, dict[str, float]]:
        """G_t = best_t + lambda (r_t + G_t+1 - chosen_t). A move that explores adds only its TD error."""
        rows, (_, _, successor, valid) = rollout.rows, rollout
        best, chosen, returns = rows["best"], rows["chosen"], GAE(self.lam)
        errors = np.stack(
            [
                returns(reward + top - own, top.copy(), successor, valid, 1)
                for reward, top, own in zip(rows["seat_rewards"].T, best.T, chosen.T, strict=True)
            ],
            axis=1,
        )
        # The look-ahead never values what chance has just made of an afterstate, nor an unquiet position.
        stops, is_valued = rows["stops"] & valid, valid & ~rows["is_forcing"]
        is_valued[successor[stops & (successor >= 0)]] = False
        own, after = np.flatnonzero(is_valued), np.flatnonzero(stops)
        examples = {name: rows[name][own] for name in self._packing.parts}
        targets, seats = [(best + self.lam * errors)[own]], rows["viewer"][np.append(own, after)]
        if len(after):
            shown = self._packing.views(rows[AFTERSTATE][after])
            examples = {
                name: np.concatenate([each, shown[name].astype(each.dtype)])
                for name, each in examples.items()
            }
            targets.append((chosen + errors - rows["gain"])[after])
        order = (seats[:, None] + np.arange(best.shape[1])) % best.shape[1]
        examples["target"] = np.take_along_axis(np.concatenate(targets), order, axis=1).astype(np.float32)
        examples |= {"seat": seats, "before_chance": np.arange(len(seats)) >= len(own)}
        return examples, explained_variance(chosen[valid, 0], (chosen + errors)[valid, 0])

    def _learn(self, steps: int, progress: Progress) -> list[Arrays]:
        rows = self.replay.take(
            self.replay.oldest + self._rng.integers(len(self.replay), size=steps * self.batch_size)
        )
        turn_at_random(rows, self._encoding.symmetries if self.symmetries else (), self._rng)
        minibatches, clocks = (
            np.split(np.arange(steps * self.batch_size), steps),
            self._next_clocks(progress, steps),
        )
        if self._loop and (sums := self._loop(rows, minibatches, clocks)):
            return sums
        share = np.full(self.batch_size, 1 / self.batch_size, np.float32)
        return [
            self._step({name: array[own] for name, array in rows.items()} | {"share": share, "clocks": times})
            for own, times in zip(minibatches, clocks, strict=True)
        ]

    def _new_model(self) -> KerasValueModel:
        survey, seats = self._survey, self._rules.num_seats
        network = self.network(self._packing, self._features, survey.traits, seats, survey.seats_differ)
        return KerasValueModel(self.spec, network, self._features)

    def _explorer(self, model: KerasValueModel) -> LivePlayer:
        limits = Limits(moves=_MOST_EXPLORED_MOVES, draws=self.draws, turn_width=self.turn_width)
        if self.nodes:
            limits = limits._replace(depth=MOST_DEPTH, enough_nodes=self.nodes, nodes=8 * self.nodes)
        exploring = Exploring(self.exploring_share, self.exploring_noise)
        policy = LookaheadPolicy(
            self._rules, self._encoding, model, limits, exploring=exploring, shards=self.shards
        )
        return LivePlayer(model, policy)
