"""What all agents share: gradient steps by a schedule, rolling back, and storing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import keras
import numpy as np
import tensorflow as tf

from ..core.errors import SparringError, check_callable, check_count
from ..core.protocols import Game
from ..core.records import Arrays, Progress, State, Weights
from ..core.specs import EncodingSpec
from ..networks.graphs import Batch
from .optimizers import ClipGradients, Descent, Rollback, adam
from .schedules import Schedule, check_scheduled, read_clocks, value_at


@dataclass(eq=False)
class LearningAgent:
    """The keyword fields, a subclass's too, are its bindings.

    A subclass makes its networks through `_built`, sets `variables` and `_served`, and calls `_guard`.
    """

    spec: EncodingSpec
    seed: int
    game: Game | None
    _: KW_ONLY
    clip_gradients: ClipGradients  # @GlobalNorm(), @TensorNorm() or @unclipped.
    optimizer: Callable[[], keras.optimizers.Optimizer] = adam  # Or @soap or @sgd.
    learning_rate: float | Schedule = 2.5e-4  # A number or a schedule.
    shards: int = 1  # Parts of each batch that run side by side, for ops too small to share cores.
    max_rollbacks_in_a_row: int = 5  # So many non-finite updates stop the run.

    def __post_init__(self) -> None:
        self._check_bindings(type(self).__name__)
        keras.utils.set_random_seed(self.seed)
        self._rng = np.random.default_rng(self.seed)
        self._gradient_steps = 0
        self.variables: list[tf.Variable] = []  # Those that its policies and `serve` read.
        self._networks: list[keras.Model] = []  # Every copy of its network,
        self._served: keras.Model  # and the one that `serve` calls.

    def bot_variables(self) -> list[tf.Variable]:
        return self._variables_of(self._served)

    def start_from(self, weights: Weights) -> None:
        for network in self._networks:
            assign_all(self._variables_of(network), weights)
        self._rollback.keep()

    def weights(self) -> Weights:
        return [each.numpy() for each in self.variables]

    def load_weights(self, weights: Weights) -> None:
        assign_all(self.variables, weights)

    def state(self) -> State:
        return {
            "variables": {str(index): each.numpy() for index, each in enumerate(self._all_variables)},
            "rng": self._rng.bit_generator.state,
            "gradient_steps": self._gradient_steps,
            "rollbacks": self._rollback.total,
        }

    def restore(self, state: State) -> None:
        assign_all(self._all_variables, list(state["variables"].values()))
        self._rollback.keep()
        self._rng.bit_generator.state = state["rng"]
        self._gradient_steps = state["gradient_steps"]
        self._rollback.total = state["rollbacks"]

    def _variables_of(self, network: keras.Model) -> list[tf.Variable]:
        return [variable.value for variable in network.variables]

    def _built(self, network: keras.Model, example: Arrays) -> keras.Model:
        """Gives a new copy of the network its weights."""
        network({name: tf.constant(array) for name, array in example.items()})
        self._networks.append(network)
        return network

    def _guard(self, variables: list[tf.Variable]) -> None:
        """Names all that is stored, and that is rolled back after a non-finite update."""
        self._all_variables = variables
        self._rollback = Rollback(variables, self.max_rollbacks_in_a_row)

    def _next_clocks(self, progress: Progress) -> np.ndarray:
        """The "clocks" of the next gradient step's batch."""
        self._gradient_steps += 1
        return read_clocks({**vars(progress), "gradient_steps": self._gradient_steps - 1})

    def _split(self, index: np.ndarray) -> list[np.ndarray]:
        return np.array_split(index, min(self.shards, len(index)))

    def _descend(self, descent: Descent, loss: Callable[[Batch], Batch], shards: Sequence[Batch]) -> Batch:
        learning_rate = value_at(self.learning_rate, shards[0]["clocks"])
        with tf.GradientTape() as tape:
            results = [loss(shard) for shard in shards]
            figures = {name: tf.add_n([each[name] for each in results]) / len(results) for name in results[0]}
        norm = descent.step(tape, figures["loss"], learning_rate)
        return {**figures, "gradient_norm": norm, "learning_rate": learning_rate}

    def _settle(self, results: Sequence[Arrays], *, keep: bool = True) -> dict[str, float]:
        """Undoes an update that went non-finite, or else gives its steps' mean figures.

        Only with `keep` do the weights become those that a later rollback returns to.
        """
        figures = {name: float(sum(each[name] for each in results)) / len(results) for name in results[0]}
        is_sound = all(map(math.isfinite, figures.values()))
        if keep or not is_sound:
            is_sound = self._rollback.settle(is_sound)
        return {**(figures if is_sound else {}), "rollbacks": self._rollback.total}

    def _check_bindings(self, agent: str) -> None:
        check_callable(f"{agent}.optimizer", self.optimizer, "@adam", instance=False)
        check_callable(f"{agent}.clip_gradients", self.clip_gradients, "@GlobalNorm()", instance=True)
        check_scheduled(f"{agent}.learning_rate", self.learning_rate)
        check_count(f"{agent}.shards", self.shards, high=64)
        check_count(f"{agent}.max_rollbacks_in_a_row", self.max_rollbacks_in_a_row)


def assign_all(variables: list[tf.Variable], values: list[np.ndarray]) -> None:
    if [tuple(variable.shape) for variable in variables] != [value.shape for value in values]:
        raise SparringError(
            "The stored weights do not fit the network and optimizer that this config builds."
        )
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
