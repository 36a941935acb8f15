"""AlphaZero (Silver et al. 2018, Science 362): a network learns to predict what search with it finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import tensorflow as tf

from ..core.bounds import Count, Like, NonNegative, Share
from ..core.masks import list_legal
from ..core.memory import check_memory
from ..core.protocols import Contest, LivePlayer
from ..core.records import Arrays, Progress, Rollout
from ..core.sampling import ILLEGAL
from ..networks.graphs import Batch, Graph
from ..networks.model import KerasModel
from ..networks.policy_value import PolicyValue
from ..search.methods import Method
from ..search.policy import SearchPolicy
from ..search.search import searchable
from .learning import ReplayingAgent, explained_variance
from .minibatches import Minibatches
from .optimizers import ClippedOptimizer, copy_variables
from .replay import Replay, row_bytes, turn_at_random
from .returns import GAE

_USUAL_MOVES = 64  # For the replay's size: the most that a position is expected to have.


@dataclass(eq=False, kw_only=True)
class AlphaZero(ReplayingAgent):
    """loss = cross-entropy(search's policy, network's) + value_weight x mean over seats of (V - G)^2.

    The contender learns. The best plays, and is exported. With no gate, it is always the contender's copy.
    """

    minibatches: Minibatches  # Drawn from the whole replay at each update.
    self_play: Annotated[Method, Like("@Gumbel()")]  # @Gumbel() or @PUCT(): the search in training.
    play: Annotated[Method, Like("@PUCT()")]  # The search in matches, and for a stored bot.
    # The Keras model, or a subclass of it.
    network: Annotated[type[PolicyValue], Like("@PolicyValue")] = PolicyValue
    replay_size: Count = 100_000  # Positions that are kept.
    replay_updates: Count | None = None  # Positions from more updates ago are dropped, even if there is room.
    # TD(lambda) for the value target: 0 uses the next search's value, 1 the game's result. It bootstraps at
    # a rollout's end, unless Run.whole_games.
    lam: Share = 1.0
    value_weight: NonNegative = 1.0  # Of the values' loss.
    symmetries: bool = True  # Shows each position in one of the game's symmetries, at random.

    def new_explorer(self) -> LivePlayer:
        return self._player(self._new_model(), self_play=True)

    def search_settings(self) -> Mapping[str, Any]:
        return self.play.to_json()

    def contest(self) -> Contest:
        self._is_gated = True
        return Contest(self._player(self._contending).policy, self.bot.policy, self._promote)

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        self._mark_changed()  # This drops the search trees, so that a checkpoint needs none.
        if not rollout.valid.any():
            return {}
        self.replay.add(examples := self._examples(rollout))
        sums = []
        for chosen in self.minibatches(len(self.replay), len(self.replay), self._rng):
            (clocks,), parts = self._next_clocks(progress, 1), self._split(chosen)
            sums.append(self._step(*({**self._batch(part), "clocks": clocks} for part in parts)))
        metrics = self._finish_update(sums, len(sums))
        if not self._is_gated:
            self._promote()
        metrics |= explained_variance(rollout.rows["seat_values"][rollout.valid, 0], examples["target"][:, 0])
        return {**metrics, "replay_size": len(self.replay)}

    def imitate(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        """Its search considered only the teacher's moves, so the usual update learns those."""
        return self.update(rollout, progress)

    def _build(self) -> list[tf.Variable]:
        self._rules, encoding = searchable(self.game, self.spec.name)
        self._symmetries = encoding.symmetries if self.symmetries else ()
        moves = min(self.spec.action.mask_size, _USUAL_MOVES)
        size = row_bytes(self.spec.observation) + 6 * moves + 4 * self._rules.num_seats
        check_memory("The replay", self.replay_size * size, "AlphaZero.replay_size")
        self.replay = Replay(self.replay_size, self.replay_updates, self.spec.observation)

        self._models = [contender := self._new_model(), best := self._new_model()]
        self.contender, self.best, self._is_gated = contender.network, best.network, False
        self._contending = contender
        self._copy_contender = tf.function(
            lambda: copy_variables(contender.variables, best.variables), autograph=False
        )
        self._copy_contender()
        self.explorer, self.bot = self._player(best, self_play=True), self._player(best)
        optimizer = ClippedOptimizer(self.optimizer(), self.contender.trainable_weights, self.clip_gradients)
        self._step = Graph(lambda *shards: self._minimize(optimizer, self.loss, shards))
        return [*best.variables, *contender.variables, *optimizer.variables]

    def _examples(self, rollout: Rollout) -> Arrays:
        """Each valid row's observation, its legal "moves" (from 1; 0 pads), their "policy", and "target"."""
        rows, kept, returns = rollout.rows, np.flatnonzero(rollout.valid), GAE(self.lam)
        targets = [
            value + returns(reward.copy(), value.copy(), rollout.successor, rollout.valid, 1)
            for reward, value in zip(rows["seat_rewards"].T, rows["seat_values"].T, strict=True)
        ]
        row, action = list_legal(self.spec.legal_mask(rows), kept).T
        column = np.arange(len(row)) - np.searchsorted(row, row)
        most = 32 * (column.max() // 32 + 1)  # Each new width traces the step again.
        width = min(self.spec.action.mask_size, most)
        moves, policy = (np.zeros((len(kept), width), kind) for kind in (np.int32, np.float16))
        moves[row, column], policy[row, column] = action + 1, rows["probabilities"][kept[row], action]
        seen = {name: rows[name][kept] for name in self.spec.observation}
        return {**seen, "moves": moves, "policy": policy, "target": np.stack(targets, axis=1)[kept]}

    def _batch(self, index: np.ndarray) -> Arrays:
        rows = self.replay.take(self.replay.oldest + index)
        views = turn_at_random(rows, self._symmetries, self._rng)
        for number, symmetry in enumerate(self._symmetries):
            turned = np.flatnonzero(views == number)
            rows["moves"][turned] = np.append(0, symmetry.action + 1)[rows["moves"][turned]]
        return {**rows, "policy": rows["policy"].astype(np.float32)}

    def loss(self, batch: Batch) -> Batch:
        prediction = self.contender(batch, training=True)
        logits, values = prediction.policy.logits, prediction.seat_values
        legal = tf.gather(logits, tf.maximum(batch["moves"] - 1, 0), axis=1, batch_dims=1)
        log_policy = tf.nn.log_softmax(tf.where(batch["moves"] > 0, legal, ILLEGAL))
        policy_loss = -tf.reduce_mean(tf.reduce_sum(batch["policy"] * log_policy, axis=1))
        value_loss = tf.reduce_mean(tf.square(values - batch["target"]))
        return {
            "loss": policy_loss + self.value_weight * value_loss,
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": -tf.reduce_mean(tf.reduce_sum(tf.exp(log_policy) * log_policy, axis=1)),
        }

    def _promote(self) -> None:
        self._copy_contender()
        self._rollback.keep()
        self._mark_changed()

    def _new_model(self) -> KerasModel:
        return KerasModel(self.spec, self.network(self.spec, self._rules.num_seats))

    def _player(self, model: KerasModel, *, self_play: bool = False) -> LivePlayer:
        method = self.self_play if self_play else self.play
        return LivePlayer(
            model, SearchPolicy(self._rules, model, method, self_play=self_play, shards=self.shards)
        )
