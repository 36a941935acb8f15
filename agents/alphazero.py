"""AlphaZero (Silver et al. 2018, Science 362): a network learns to predict what search with it finds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import gin
import keras
import numpy as np
import tensorflow as tf

from ..core.actions import ILLEGAL
from ..core.errors import (
    check_callable,
    check_count,
    check_number,
    check_subclass,
    check_type,
)
from ..core.masks import list_legal
from ..core.memory import check_memory
from ..core.protocols import Contest
from ..core.records import Arrays, Progress, Rollout, State, Weights
from ..core.specs import EncodingSpec
from ..networks.graphs import Batch, Graph
from ..networks.policy_value import PolicyValue
from ..search.methods import Method
from ..search.policy import SearchPolicy
from ..search.search import Evaluate, searchable
from .learning import LearningAgent
from .minibatches import Minibatches
from .optimizers import Descent, copy_variables
from .replay import Replay, row_bytes
from .returns import GAE

_USUAL_MOVES = 64  # For the replay's size: the most that a position is expected to have.


@gin.register
@dataclass(eq=False, kw_only=True)
class AlphaZero(LearningAgent):
    """loss = cross-entropy(search's policy, network's) + value_weight x mean over seats of (V - G)^2.

    The contender learns. The best plays, and is exported. With no gate, it is always the contender's copy.
    """

    minibatches: Minibatches  # Drawn from the whole replay at each update.
    self_play: Method  # @Gumbel() or @PUCT(): the search in training.
    play: Method  # The search in matches, and for a stored bot.
    network: Callable[[EncodingSpec, int], keras.Model] = PolicyValue  # The Keras model, or a subclass of it.
    replay_size: int = 100_000  # Positions that are kept.
    replay_updates: int | None = None  # Positions from more updates ago are dropped, even if there is room.
    # G mixes later searches' values (0) with the result (1). A rollout's end cuts it, unless Run.whole_games.
    lam: float = 1.0
    value_weight: float = 1.0  # Of the values' loss.
    symmetries: bool = True  # Shows each position in one of the game's symmetries, at random.

    def __post_init__(self) -> None:
        super().__post_init__()
        game, encoding = searchable(self.game, self.spec.name)
        self._symmetries = encoding.symmetries if self.symmetries else ()
        moves = min(self.spec.action.mask_size, _USUAL_MOVES)
        size = row_bytes(self.spec.observation) + 6 * moves + 4 * game.num_seats
        check_memory("The replay", self.replay_size * size, "AlphaZero.replay_size")
        self.replay = Replay(self.replay_size, self.replay_updates, self.spec.observation)

        self.contender, self.best = (self._new_model(game.num_seats) for _ in range(2))
        learned, self.variables = self._variables_of(self.contender), self._variables_of(self.best)
        self._served = self.best
        self._copy_contender = tf.function(lambda: copy_variables(learned, self.variables), autograph=False)
        self._copy_contender()
        self._descent = Descent(self.optimizer(), self.contender.trainable_weights, self.clip_gradients)
        self._guard([*self.variables, *learned, *self._descent.variables])
        self._step = Graph(lambda *shards: self._descend(self._descent, self.loss, shards))

        player, best = (
            partial(SearchPolicy, game, self.spec.name, shards=self.shards),
            self._evaluator(self.best),
        )
        self.policy = player(best, self.self_play, self_play=True)
        self.evaluation_policy = player(best, self.play)
        self._contender_policy = player(self._evaluator(self.contender), self.play)
        self._is_gated = False

    def contest(self) -> Contest:
        self._is_gated = True
        return Contest(self._contender_policy, self.evaluation_policy, self._promote)

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        self._forget_trees()
        if not rollout.valid.any():
            return {}
        self.replay.add(self._examples(rollout))
        results = []
        for chosen in self.minibatches(len(self.replay), len(self.replay), self._rng):
            clocks = self._next_clocks(progress)
            results.append(
                self._step(*({**self._batch(part), "clocks": clocks} for part in self._split(chosen)))
            )
        figures = self._settle(results)
        if not self._is_gated:
            self._promote()
        return {**figures, "replay_size": len(self.replay)}

    def load_weights(self, weights: Weights) -> None:
        super().load_weights(weights)
        self._forget_trees()

    def serve(self, inputs: Batch) -> Batch:
        logits, values = self.best(inputs)
        if "legal_mask" in inputs:
            logits = tf.where(inputs["legal_mask"], logits, ILLEGAL)
        return {
            "action": tf.argmax(logits, axis=1, output_type=tf.int32),
            "probabilities": tf.nn.softmax(logits),
            "value": values[:, 0],
            "seat_values": values,
        }

    def state(self) -> State:
        return {**super().state(), "replay": self.replay.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        if "replay" in state:
            self.replay.restore(state["replay"])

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
        views = self._rng.integers(-1, len(self._symmetries), len(index))
        for number, symmetry in enumerate(self._symmetries):
            turned = np.flatnonzero(views == number)
            for name, order in symmetry.observation.items():
                flat = rows[name].reshape(len(index), -1)
                flat[turned] = flat[turned].take(order, axis=1)
            rows["moves"][turned] = np.append(0, symmetry.action + 1)[rows["moves"][turned]]
        return {**rows, "policy": rows["policy"].astype(np.float32)}

    def loss(self, batch: Batch) -> Batch:
        logits, values = self.contender(batch, training=True)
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
        self._forget_trees()

    def _forget_trees(self) -> None:
        for policy in (self.policy, self.evaluation_policy, self._contender_policy):
            policy.forget()

    def _new_model(self, seats: int) -> keras.Model:
        example = {name: part.zeros(1) for name, part in self.spec.observation.items()}
        return self._built(self.network(self.spec, seats), example)

    def _evaluator(self, model: keras.Model) -> Evaluate:
        graph = Graph(lambda inputs: dict(zip(("logits", "values"), model(inputs), strict=True)))

        def evaluate(rows: Arrays) -> tuple[np.ndarray, np.ndarray]:
            outputs = graph({name: rows[name] for name in self.spec.observation})
            return outputs["logits"], outputs["values"]

        return evaluate

    def _check_bindings(self, agent: str) -> None:
        super()._check_bindings(agent)
        check_callable(f"{agent}.minibatches", self.minibatches, "@Shuffled()", instance=True)
        check_type(f"{agent}.self_play", self.self_play, Method, "@Gumbel()")
        check_type(f"{agent}.play", self.play, Method, "@PUCT()")
        check_subclass(f"{agent}.network", self.network, PolicyValue)
        check_count(f"{agent}.replay_size", self.replay_size)
        if self.replay_updates is not None:
            check_count(f"{agent}.replay_updates", self.replay_updates)
        check_number(f"{agent}.lam", self.lam, high=1)
        check_number(f"{agent}.value_weight", self.value_weight)
        check_type(f"{agent}.symmetries", self.symmetries, bool, "True")
