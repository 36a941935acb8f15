"""What actor-critic agents share: acting, advantages, minibatches, rollback, storing and serving."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from ..core.errors import SparringError, check_callable, check_count, check_number, check_positive, check_type
from ..core.records import Progress, Rollout, State
from ..core.specs import ArraySpec, EncodingSpec
from ..networks.actor_critic import ActorCritic
from ..networks.moments import RunningMoments
from .distributions import distribution, finite_or_uniform
from .graphs import Batch, Graph, network_inputs, served_inputs
from .losses import standardized
from .minibatches import Minibatches
from .network_policy import NetworkPolicy
from .optimizers import ClipGradients, Descent, Rollback, adam
from .returns import GAE, Advantages
from .schedules import Schedule, check_scheduled, read_clocks, value_at
from .sequences import cut_sequences, gather_sequences

_MOST_TRACKED_ROWS = 256  # Of a rollout, for the statistics of observations.


@dataclass(eq=False)
class OnPolicyAgent:
    """A subclass gives `_loss`. The keyword fields are its bindings."""

    spec: EncodingSpec
    seed: int
    _: KW_ONLY
    advantages: Advantages
    minibatches: Minibatches
    clip_gradients: ClipGradients
    network: Callable[[EncodingSpec], keras.Model] = ActorCritic
    optimizer: Callable[[], keras.optimizers.Optimizer] = adam
    learning_rate: float | Schedule = 2.5e-4
    scale_advantages: Callable[[tf.Tensor], tf.Tensor] = standardized
    discount: float = 0.99  # For each of a seat's own decisions.
    reward_divisor: float = 1.0  # Logged scores and exported values stay in the game's units.
    normalize_rewards: bool = False  # Also divides them by the typical size of a return.
    sequence_length: int = 16  # A recurrent network's gradients go back through this many decisions.
    value_weight: float = 0.5
    entropy_weight: float | Schedule = 0.01
    skip_forced_moves: bool = True
    shards: int = 1  # Parts of each batch that run side by side. Each scales its own advantages.
    most_rollbacks_in_a_row: int = 5

    num_optimizers: ClassVar[int] = 1

    def __post_init__(self) -> None:
        self._check_bindings(type(self).__name__)
        keras.utils.set_random_seed(self.seed)
        self.model = self._new_model()
        self._returns = RunningMoments(())
        self.variables = [variable.value for variable in [*self.model.variables, *self._returns.variables]]
        self.policy = NetworkPolicy(self.spec, self.model, self.skip_forced_moves, self.shards)
        self._descents = [
            Descent(self.optimizer(), self.model.trainable_weights, self.clip_gradients)
            for _ in range(self.num_optimizers)
        ]
        optimizer_variables = [each for descent in self._descents for each in descent.variables]
        self._all_variables = [*self.variables, *optimizer_variables, *self._build_helpers()]
        self._track_returns = Graph(self._tracked_reward_scale)
        self._track_observations = Graph(self.model.track)
        self._rollback = Rollback(self._all_variables, self.most_rollbacks_in_a_row)
        self._step = Graph(self._gradient_step)
        self._rng = np.random.default_rng(self.seed)
        self._gradient_steps = 0

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        if not rollout.valid.any():
            return {}
        value, reward = rollout.rows["value"], self._scaled_rewards(rollout)
        advantage = self.advantages(reward, value, rollout.successor, rollout.valid, self.discount)
        rows = {**rollout.rows, "advantage": advantage, "target": advantage + value}
        sequences = cut_sequences(rollout, self.sequence_length if self.policy.memory_size else 1)

        results = []
        readings = dataclasses.asdict(progress)
        for chosen in self.minibatches(len(sequences), int(rollout.valid.sum()), self._rng):
            clocks = read_clocks({**readings, "gradient_steps": self._gradient_steps})
            parts = np.array_split(sequences[chosen], min(self.shards, len(chosen)))
            results.append(
                self._step(*({**gather_sequences(rows, part), "clocks": clocks} for part in parts))
            )
            self._gradient_steps += 1
        if self.model.normalizes_observations:  # Only now, so that the update saw what the players saw.
            stride = -(-len(value) // _MOST_TRACKED_ROWS)
            self._track_observations({name: rows[name][::stride] for name in self.spec.observation})

        figures = {name: float(np.mean([result[name] for result in results])) for name in results[0]}
        kept = self._rollback.settle(bool(np.isfinite(list(figures.values())).all()))
        counts = {"rollbacks": self._rollback.total, "non_finite_rows": self.policy.non_finite_rows}
        return {**(figures if kept else {}), **counts}

    def serve(self, inputs: Batch) -> Batch:
        prediction = self.model(served_inputs(inputs))
        parameters, _ = finite_or_uniform(prediction.policy)
        outputs = distribution(self.spec.action, parameters).outputs()
        return {**outputs, "value": prediction.values[0] * self._reward_scale(), **prediction.memory}

    def state(self) -> State:
        return {
            "variables": {str(index): each.numpy() for index, each in enumerate(self._all_variables)},
            "rng": self._rng.bit_generator.state,
            "gradient_steps": self._gradient_steps,
            "rollbacks": self._rollback.total,
            "non_finite_rows": self.policy.non_finite_rows,
        }

    def restore(self, state: State) -> None:
        assign_all(self._all_variables, list(state["variables"].values()))
        self._rollback.keep()
        self._rng.bit_generator.state = state["rng"]
        self._gradient_steps = state["gradient_steps"]
        self._rollback.total = state["rollbacks"]
        self.policy.non_finite_rows = state["non_finite_rows"]

    def _loss(self, batch: Batch) -> Batch:
        """The "loss" of some rows, and other scalars to log. Beside what was recorded, the batch has
        "advantage", "target" (for the value) and "clocks" (for schedules)."""
        raise NotImplementedError

    def _gradient_step(self, *shards: Batch) -> Batch:
        return self._descend(self._descents[0], self._loss, shards)

    def _descend(self, descent: Descent, loss: Callable[[Batch], Batch], shards: Sequence[Batch]) -> Batch:
        learning_rate = value_at(self.learning_rate, shards[0]["clocks"])
        with tf.GradientTape() as tape:
            results = [loss(shard) for shard in shards]
            figures = {name: tf.add_n([each[name] for each in results]) / len(results) for name in results[0]}
        norm = descent.step(tape, figures["loss"], learning_rate)
        return {**figures, "gradient_norm": norm, "learning_rate": learning_rate}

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
        rows = network_inputs({name: np.ones_like(spec.zeros(1)) for name, spec in specs.items()})
        model({name: tf.constant(array) for name, array in rows.items()})  # Builds its weights.
        return model

    def _build_helpers(self) -> list[tf.Variable]:
        """Builds what else a subclass trains with, and gives the variables to store and roll back."""
        return []

    def _check_bindings(self, agent: str) -> None:
        check_callable(f"{agent}.network", self.network, "@ActorCritic", instance=False)
        check_callable(f"{agent}.optimizer", self.optimizer, "@adam", instance=False)
        check_callable(f"{agent}.clip_gradients", self.clip_gradients, "@GlobalNorm()", instance=True)
        check_callable(f"{agent}.minibatches", self.minibatches, "@Shuffled()", instance=True)
        check_callable(f"{agent}.advantages", self.advantages, "@GAE()", instance=True)
        check_callable(f"{agent}.scale_advantages", self.scale_advantages, "@standardized", instance=False)
        check_scheduled(f"{agent}.learning_rate", self.learning_rate)
        check_scheduled(f"{agent}.entropy_weight", self.entropy_weight)
        check_number(f"{agent}.discount", self.discount, high=1)
        check_positive(f"{agent}.reward_divisor", self.reward_divisor)
        check_type(f"{agent}.normalize_rewards", self.normalize_rewards, bool, "True")
        check_count(f"{agent}.sequence_length", self.sequence_length, high=256)
        check_number(f"{agent}.value_weight", self.value_weight)
        check_type(f"{agent}.skip_forced_moves", self.skip_forced_moves, bool, "True")
        check_count(f"{agent}.shards", self.shards, high=64)
        check_count(f"{agent}.most_rollbacks_in_a_row", self.most_rollbacks_in_a_row)


def assign_all(variables: list[tf.Variable], values: list[np.ndarray]) -> None:
    if [tuple(variable.shape) for variable in variables] != [value.shape for value in values]:
        raise SparringError(
            "The stored weights do not fit the network and optimizer that this config builds."
        )
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
