"""Deep Q-learning (Mnih et al. 2015, Nature 518), for actions of one head or many."""

from collections.abc import Callable
from dataclasses import dataclass

import gin
import keras
import numpy as np
import tensorflow as tf

from ..core.actions import ILLEGAL
from ..core.errors import (
    check_count,
    check_function,
    check_number,
    check_positive,
    check_subclass,
    check_type,
)
from ..core.memory import check_memory
from ..core.records import Arrays, Progress, Rollout, State
from ..core.specs import EncodingSpec
from ..networks.graphs import Batch, Graph
from ..networks.q_network import QNetwork
from .learning import LearningAgent
from .losses import huber_penalty
from .optimizers import Descent
from .q_heads import Heads, Summed
from .q_policy import EpsilonGreedy
from .schedules import CLOCKS, Schedule, check_scheduled, value_at
from .trailing import Trailing
from .transitions import Transitions, transition_bytes

_LEAST_ERROR = 1e-3  # So that no transition's priority is 0.
_STEPS_AT_RISK = 128  # A rollback may undo this many gradient steps: keeping a copy costs several.


@gin.register
@dataclass(eq=False, kw_only=True)
class DQN(LearningAgent):
    """loss = penalty(Q(s, a) - (r_1 + ... + gamma^(n-1) r_n + gamma^n Q_target(s', the best legal a')))."""

    network: Callable[[EncodingSpec], keras.Model] = QNetwork  # The Keras model, or a subclass of it.
    heads: Summed  # @Summed() or @Separate(): how several heads make up a value.
    # Or @squared_penalty. Huber's takes a rare large error, such as CartPole's fall, for an outlier.
    penalty: Callable[[tf.Tensor], tf.Tensor] = huber_penalty
    discount: float = 0.99  # Of rewards, for each of a seat's own decisions.
    reward_divisor: float = 1.0  # For learning. Logged scores and exported values stay in the game's units.
    n_step: int = 1  # Rewards that are summed before the target network is asked.
    double: bool = False  # The learning network picks a' (van Hasselt et al. 2016, arXiv 1509.06461).
    epsilon: float | Schedule = 0.1  # A number or a schedule: each head's chance of a uniform legal choice.
    skip_forced_moves: bool = True  # An only legal move is played without the network, and not learned from.

    replay_size: int = 100_000  # Decisions that are kept.
    warm_up: int = 1000  # Nothing is learned until the replay holds this many.
    batch_size: int = 64  # Rows in a gradient step.
    replay_ratio: float = 0.25  # Gradient steps for each new transition; at least one an update.
    # Transitions are drawn by |error| to this power, and their losses are weighed by their chance to the
    # power of -`importance` (Schaul et al. 2016, arXiv 1511.05952). 0: all alike.
    priority: float = 0.0
    importance: float | Schedule = 0.5  # A number or a schedule: see `priority`.

    target_period: int = 250  # Gradient steps between moves of the target network.
    target_rate: float = 1.0  # The share of the way that it then moves. 1: a hard copy.

    def __post_init__(self) -> None:
        super().__post_init__()
        self.model, action = self._new_model(), self.spec.action
        self._heads = Heads(action)  # type: ignore[arg-type]
        needed = self.replay_size * transition_bytes(self.spec.inputs, len(self._heads.sizes))
        check_memory("The replay", needed, "DQN.replay_size")
        self.replay = Transitions(self.replay_size, self.spec.inputs)
        self.target = Trailing(self.model, self._new_model())
        self._epsilon = tf.Variable(
            value_at(self.epsilon, tf.zeros(len(CLOCKS), tf.float64)), trainable=False
        )
        self._served, self.variables = self.model, [*self._variables_of(self.model), self._epsilon]
        self._descent = Descent(self.optimizer(), self.model.trainable_weights, self.clip_gradients)
        self._guard([*self.variables, *self.target.variables, *self._descent.variables])
        self._step, best = Graph(self._gradient_step), Graph(self._choices)
        self._track = Graph(lambda inputs: self.model.reader.track(inputs))
        self.policy, self.evaluation_policy = (
            EpsilonGreedy(self.spec, best, self.skip_forced_moves, explores) for explores in (True, False)
        )

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        if not rollout.rows:
            return {}
        self.replay.add(rollout)
        count = max(1, round(self.replay_ratio * int(rollout.valid.sum())))
        is_due = -self._gradient_steps % _STEPS_AT_RISK < count
        if is_due and self.model.normalizes_observations:
            self._track({name: rollout.rows[name] for name in self.spec.observation})
        if len(self.replay) < min(self.warm_up, self.replay_size) or not self.replay.can_draw:
            return {"replay_size": len(self.replay)}
        if not self._gradient_steps:
            self.target.follow(1)  # The statistics of observations have moved.
        results = [self._learn(self._next_clocks(progress)) for _ in range(count)]
        return {**self._settle(results, keep=is_due), "replay_size": len(self.replay)}

    def serve(self, inputs: Batch) -> Batch:
        values = self.model(inputs) * float(self.reward_divisor)
        masked = self._heads.masked(values, inputs.get("legal_mask"))
        best = self.heads.best(self._heads, masked)
        return {
            "action": self._heads.to_game(best),
            "q_values": tf.concat(masked, axis=1),
            "value": self.heads.estimates(self._heads, values, best)[:, 0],
        }

    def state(self) -> State:
        return {**super().state(), "replay": self.replay.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        if "replay" in state:
            self.replay.restore(state["replay"])

    def _learn(self, clocks: np.ndarray) -> Arrays:
        sample = self.replay.draw(self.batch_size, self.n_step, float(self.discount), self._rng)
        batch = {name: sample.rows[name] for name in self.spec.observation}
        batch |= {f"next_{name}": array for name, array in sample.following.items()}
        batch |= {"action": sample.rows["action"].reshape(self.batch_size, -1), "discount": sample.discount}
        batch |= {"reward": sample.reward, "rarity": (sample.chance.min() / sample.chance).astype(np.float32)}
        shards = [batch] if self.shards == 1 else self._split_rows(batch)
        figures = self._step(*({**shard, "clocks": clocks} for shard in shards))
        errors = figures.pop("errors")
        if self.priority:
            self.replay.prioritize(sample.places, (errors + _LEAST_ERROR) ** self.priority)
        if self._gradient_steps % self.target_period == 0:
            self.target.follow(self.target_rate)
        return figures

    def _split_rows(self, batch: Arrays) -> list[Arrays]:
        parts = self._split(np.arange(self.batch_size))
        return [{name: array[part[0] : part[-1] + 1] for name, array in batch.items()} for part in parts]

    def _gradient_step(self, *shards: Batch) -> Batch:
        errors = []

        def loss(batch: Batch) -> Batch:
            estimates = self.heads.estimates(self._heads, self.model(batch, training=True), batch["action"])
            error, weights = estimates - batch["target"], self.heads.weights(self._heads, batch["action"])
            errors.append(tf.reduce_sum(tf.abs(error) * weights, axis=1) / tf.reduce_sum(weights, axis=1))
            if self.priority:
                weights *= batch["rarity"][:, None] ** value_at(self.importance, batch["clocks"])
            return {
                "loss": tf.reduce_mean(tf.reduce_sum(weights * self.penalty(error), axis=1)),
                "q": tf.reduce_mean(estimates[:, 0]) * float(self.reward_divisor),
            }

        figures = self._descend(
            self._descent, loss, [each | {"target": self._targets(each)} for each in shards]
        )
        epsilon = self._epsilon.assign(value_at(self.epsilon, shards[0]["clocks"]))
        return {**figures, "epsilon": tf.identity(epsilon), "errors": tf.concat(errors, axis=0)}

    def _targets(self, batch: Batch) -> tf.Tensor:
        following = {name: batch[f"next_{name}"] for name in self.spec.inputs}
        values = self.target.model(following)
        judged = self._heads.masked(
            self.model(following) if self.double else values, following.get("legal_mask")
        )
        ahead = self.heads.estimates(self._heads, values, self.heads.best(self._heads, judged))
        return batch["reward"][:, None] / float(self.reward_divisor) + batch["discount"][:, None] * ahead

    def _choices(self, inputs: Batch) -> Batch:
        values = self.model(inputs)
        finite = tf.where(tf.abs(values) < -ILLEGAL / 10, values, 0.0)  # Or an illegal choice might win.
        best = self.heads.best(self._heads, self._heads.masked(finite, inputs.get("legal_mask")))
        return {"choices": best, "epsilon": tf.identity(self._epsilon)}

    def _new_model(self) -> keras.Model:
        example = {name: part.zeros(1) for name, part in self.spec.observation.items()}
        return self._built(self.network(self.spec), example)

    def _check_bindings(self, agent: str) -> None:
        super()._check_bindings(agent)
        check_subclass(f"{agent}.network", self.network, QNetwork)
        check_type(f"{agent}.heads", self.heads, Summed, "@Summed()")
        check_function(f"{agent}.penalty", self.penalty, "@huber_penalty", arguments=1)
        for name in ("discount", "priority", "target_rate"):
            check_number(f"{agent}.{name}", getattr(self, name), high=1)
        for name in ("reward_divisor", "replay_ratio", "target_rate"):
            check_positive(f"{agent}.{name}", getattr(self, name))
        for name in ("n_step", "replay_size", "warm_up", "target_period"):
            check_count(f"{agent}.{name}", getattr(self, name))
        check_count(f"{agent}.batch_size", self.batch_size, high=1_000_000)
        for name in ("double", "skip_forced_moves"):
            check_type(f"{agent}.{name}", getattr(self, name), bool, "True")
        check_scheduled(f"{agent}.epsilon", self.epsilon, high=1)
        check_scheduled(f"{agent}.importance", self.importance, high=1)
