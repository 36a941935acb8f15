"""What actor-critic agents share: acting, advantages, sequences and serving."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from ..core.errors import (
    check_callable,
    check_count,
    check_function,
    check_number,
    check_positive,
    check_subclass,
    check_type,
)
from ..core.records import Arrays, Progress, Rollout, State
from ..core.specs import ArraySpec, EncodingSpec
from ..networks.actor_critic import ActorCritic
from ..networks.distributions import distribution, finite_or_uniform
from ..networks.graphs import Batch, Graph, network_inputs, served_inputs
from ..networks.moments import RunningMoments
from .learning import LearningAgent
from .losses import standardized
from .minibatches import Minibatches
from .network_policy import NetworkPolicy
from .optimizers import Descent
from .returns import GAE, Advantages, VTrace
from .schedules import Schedule, check_scheduled
from .sequences import cut_sequences, gather_sequences
from .trailing import Trailing

_NOT_LEARNED_FROM = ("seat_rewards", "table", "version")
_MOST_REASSESSED_ROWS = 4096  # In one call, roughly.
_MOST_TRACKED_ROWS = 256  # Of a rollout, for the statistics of observations.


@dataclass(eq=False, kw_only=True)
class OnPolicyAgent(LearningAgent):
    """A subclass gives `loss`. Each shard of a batch scales its own advantages."""

    minibatches: Minibatches  # @Shuffled(), @WithReplacement() or @Consecutive().
    advantages: Advantages  # @GAE(), @NStep(), @VTrace() or @reward_ahead.
    value_targets: Advantages | None = None  # The value learns V plus these. None: the advantages.
    recompute_values: bool = False  # Values a rollout anew always, not only if stale or for V-trace.
    network: Callable[[EncodingSpec], keras.Model] = ActorCritic  # The Keras model, or a subclass of it.
    scale_advantages: Callable[[tf.Tensor], tf.Tensor] = standardized  # Or @unscaled.
    discount: float = 0.99  # Of rewards, for each of a seat's own decisions.
    reward_divisor: float = 1.0  # For learning. Logged scores and exported values stay in the game's units.
    normalize_rewards: bool = False  # Also divides rewards by the typical size of a return.
    sequence_length: int = 16  # A recurrent network's gradients go back through this many decisions.
    value_weight: float = 0.5  # Of the value's loss.
    entropy_weight: float | Schedule = 0.01  # A number or a schedule.
    skip_forced_moves: bool = True  # An only legal move is played without the network, and not learned from.
    # The bot that is evaluated and stored is a moving average of the weights, over about this share of the
    # updates so far. It smooths out the noise that makes self-play circle. 0: the newest weights.
    averaged_share: float = 0.0

    num_optimizers: ClassVar[int] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.model = self._new_model()
        self._returns = RunningMoments(())
        self.variables = self._variables_of(self.model)
        self.policy = NetworkPolicy(self.spec, self.model, self.skip_forced_moves, self.shards)
        self.evaluation_policy, self._served, self._average = self.policy, self.model, None
        if self.averaged_share:
            self._average = Trailing(self.model, self._new_model())
            self._served, self.variables = self._average.model, self.variables + self._average.variables
            self.evaluation_policy = NetworkPolicy(
                self.spec, self._served, self.skip_forced_moves, self.shards
            )
        self._descents = [
            Descent(self.optimizer(), self.model.trainable_weights, self.clip_gradients)
            for _ in range(self.num_optimizers)
        ]
        optimizer_variables = [each for descent in self._descents for each in descent.variables]
        self._guard([*self.variables, *optimizer_variables, *self._build_helpers()])
        self._track_returns = Graph(self._tracked_reward_scale)
        self._track_observations = Graph(lambda inputs: self.model.reader.track(inputs))
        self._step, self._reassess = Graph(self._gradient_step), Graph(self._assessment)
        self._sequences_seen = 0

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        if not rollout.valid.any():
            return {}
        rows = {name: array for name, array in rollout.rows.items() if name not in _NOT_LEARNED_FROM}
        is_stale = np.mean(rollout.rows.get("version", progress.updates)) < progress.updates - 0.5
        rows |= self._estimates(rollout, rows, self.recompute_values or bool(is_stale))
        sequences = cut_sequences(rollout, self.sequence_length if self.policy.memory_size else 1)

        results = []
        for chosen in self.minibatches(len(sequences), int(rollout.valid.sum()), self._rng):
            self._sequences_seen += len(chosen)
            clocks, parts = self._next_clocks(progress), self._split(sequences[chosen])
            results.append(
                self._step(*({**gather_sequences(rows, part), "clocks": clocks} for part in parts))
            )
        if self.model.normalizes_observations:  # Only now, so that the update saw what the players saw.
            stride = -(-len(rollout.valid) // _MOST_TRACKED_ROWS)
            self._track_observations({name: rows[name][::stride] for name in self.spec.observation})
        if self._average:
            self._average.average(self.averaged_share, progress.updates)
        counts = {"step": self._sequences_seen, "non_finite_rows": self.policy.non_finite_rows}
        return {**self._settle(results), **counts}

    def serve(self, inputs: Batch) -> Batch:
        prediction = self._served(served_inputs(inputs))
        parameters, _ = finite_or_uniform(prediction.policy)
        outputs = distribution(self.spec.action, parameters).outputs()
        return {**outputs, "value": prediction.values[0] * self._reward_scale(), **prediction.memory}

    def state(self) -> State:
        counts = {"sequences_seen": self._sequences_seen, "non_finite_rows": self.policy.non_finite_rows}
        return {**super().state(), **counts}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._sequences_seen, self.policy.non_finite_rows = state["sequences_seen"], state["non_finite_rows"]

    def loss(self, batch: Batch) -> Batch:
        """The "loss" of some rows, and other scalars to log. Beside what was recorded, the batch has
        "advantage", "target" (for the value) and "clocks" (for schedules)."""
        raise NotImplementedError

    def _gradient_step(self, *shards: Batch) -> Batch:
        return self._descend(self._descents[0], self.loss, shards)

    def _estimates(self, rollout: Rollout, rows: Arrays, recompute: bool) -> Arrays:
        """Each row's "value", "advantage" and "target"."""
        value, log_ratio = rows["value"], np.zeros_like(rollout.reward)
        if recompute or any(isinstance(each, VTrace) for each in (self.advantages, self.value_targets)):
            everything = rollout._replace(valid=np.ones_like(rollout.valid))
            sequences = cut_sequences(everything, self.sequence_length if self.policy.memory_size else 1)
            value = value.copy()
            for part in np.array_split(sequences, -(-len(value) // _MOST_REASSESSED_ROWS)):
                now, index = self._reassess(gather_sequences(rows, part)), part[part >= 0]
                value[index], log_ratio[index] = now["value"], now["log_ratio"]
        terms = (self._scaled_rewards(rollout), value, rollout.successor, rollout.valid, self.discount)

        def estimate(method: Advantages) -> np.ndarray:
            return method(*terms, log_ratio) if isinstance(method, VTrace) else method(*terms)

        advantage = estimate(self.advantages)
        target = value + (estimate(self.value_targets) if self.value_targets else advantage)
        return {"value": value, "advantage": advantage, "target": target}

    def _assessment(self, batch: Batch) -> Batch:
        prediction = self.model(batch)
        log_probability = distribution(self.spec.action, prediction.policy).log_prob(batch["action"])
        return {"value": prediction.values[-1], "log_ratio": log_probability - batch["log_probability"]}

    def _scaled_rewards(self, rollout: Rollout) -> np.ndarray:
        if not self.normalize_rewards:
            return rollout.reward / np.float32(self.reward_divisor)
        no_values = np.zeros_like(rollout.reward)
        returns = GAE(lam=1)(rollout.reward, no_values, rollout.successor, rollout.valid, self.discount)
        return rollout.reward / self._track_returns({"returns": returns[rollout.valid]})["scale"]

    def _tracked_reward_scale(self, batch: Batch) -> Batch:
        self._returns.track(batch["returns"])
        return {"scale": self._reward_scale()}

    def _reward_scale(self) -> tf.Tensor:
        """Includes the root mean square of all returns that were tracked, or 1 while there is none."""
        size = tf.sqrt(self._returns.variance + tf.square(self._returns.mean))
        return float(self.reward_divisor) * tf.where(size == 0, 1.0, size)

    def _new_model(self) -> keras.Model:
        model = self.network(self.spec)
        specs: dict[str, Any] = dict(self.spec.inputs)
        if model.wants_critic_view:
            specs["critic_view"] = self.spec.critic_view
        if model.memory_size:
            specs["state"] = ArraySpec((model.memory_size,), "float32")
        example = {name: np.ones_like(spec.zeros(1)) for name, spec in specs.items()}
        return self._built(model, network_inputs(example))

    def _variables_of(self, network: keras.Model) -> list[tf.Variable]:
        """Its values mean nothing without the scale of returns."""
        return [variable.value for variable in [*network.variables, *self._returns.variables]]

    def _build_helpers(self) -> list[tf.Variable]:
        """Builds what else a subclass trains with, and gives the variables to store and roll back."""
        return []

    def _check_bindings(self, agent: str) -> None:
        check_subclass(f"{agent}.network", self.network, ActorCritic)
        super()._check_bindings(agent)
        check_callable(f"{agent}.minibatches", self.minibatches, "@Shuffled()", instance=True)
        check_callable(f"{agent}.advantages", self.advantages, "@GAE()", instance=True)
        if self.value_targets is not None:
            check_callable(f"{agent}.value_targets", self.value_targets, "@NStep()", instance=True)
        check_type(f"{agent}.recompute_values", self.recompute_values, bool, "True")
        check_function(f"{agent}.scale_advantages", self.scale_advantages, "@standardized", arguments=1)
        check_scheduled(f"{agent}.entropy_weight", self.entropy_weight)
        check_number(f"{agent}.discount", self.discount, high=1)
        check_positive(f"{agent}.reward_divisor", self.reward_divisor)
        check_type(f"{agent}.normalize_rewards", self.normalize_rewards, bool, "True")
        check_count(f"{agent}.sequence_length", self.sequence_length, high=256)
        check_number(f"{agent}.averaged_share", self.averaged_share, high=1)
        check_number(f"{agent}.value_weight", self.value_weight)
        check_type(f"{agent}.skip_forced_moves", self.skip_forced_moves, bool, "True")
