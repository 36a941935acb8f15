"""What all agents share: gradient steps by a schedule, rolling back, and storing."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import keras
import numpy as np
import tensorflow as tf

from ..core.bounds import Count, Like, between
from ..core.protocols import Contest, Game, LivePlayer, Policy
from ..core.records import Arrays, Progress, State, Weights
from ..core.specs import EncodingSpec
from ..networks.graphs import Batch
from ..networks.model import KerasModel, assign_all
from ..networks.value_model import KerasValueModel
from .optimizers import ClipGradients, ClippedOptimizer, Rollback, adam
from .schedules import CLOCKS, Scheduled, read_clocks, value_at
from .seeding import seeded
from .step_loop import StepLoop


@dataclass(eq=False)
class LearningAgent:
    """The keyword fields, a subclass's too, are its bindings.

    A subclass's `_build` makes its networks, lists their models in `_models`, and sets `explorer` and `bot`.
    """

    spec: EncodingSpec
    seed: int
    game: Game | None
    _: KW_ONLY
    clip_gradients: ClipGradients  # @GlobalNorm(), @TensorNorm() or @unclipped.
    optimizer: Annotated[Callable[..., keras.optimizers.Optimizer], Like("@adam")] = adam  # Or @soap or @sgd.
    learning_rate: Scheduled = 2.5e-4  # A number or a schedule.
    # Parts of each batch that run side by side, for ops too small to share cores.
    shards: Annotated[int, between(1, 64)] = 1
    max_rollbacks_in_a_row: Count = 5  # So many non-finite updates stop the run.

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng(self.seed)
        self._gradient_steps = 0
        self._models: list[KerasModel | KerasValueModel] = []  # Every copy of its network.
        self.explorer: LivePlayer
        self.bot: LivePlayer
        with seeded(self.seed):
            self._all_variables = self._build()
        self._rollback = Rollback(self._all_variables, self.max_rollbacks_in_a_row)

    def search_settings(self) -> Mapping[str, Any] | None:
        return None

    def contest(self) -> Contest | None:
        return None

    def start_from(self, weights: Weights) -> None:
        for model in self._models:
            assign_all(model.stored_variables, weights)
        self._rollback.keep()
        self._mark_changed()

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
        self._mark_changed()
        self._rng.bit_generator.state = state["rng"]
        self._gradient_steps = state["gradient_steps"]
        self._rollback.total = state["rollbacks"]

    # Short cuts to its players, for users' subclasses.

    @property
    def policy(self) -> Policy:
        return self.explorer.policy

    @property
    def evaluation_policy(self) -> Policy:
        return self.bot.policy

    def serve(self, inputs: Batch) -> Batch:
        return self.bot.model.serve(inputs)

    def bot_variables(self) -> list[tf.Variable]:
        return self.bot.model.stored_variables

    def weights(self) -> Weights:
        return self.explorer.model.weights()

    def load_weights(self, weights: Weights) -> None:
        self.explorer.model.load_weights(weights)

    def _build(self) -> list[tf.Variable]:
        """Returns every variable that a checkpoint stores and a rollback restores, always in one order."""
        raise NotImplementedError

    def _mark_changed(self) -> None:
        for model in self._models:
            model.mark_changed()

    def _new_loop(
        self, step: Callable[[Batch], Batch], model: KerasModel, optimizer: ClippedOptimizer, *parts: Any
    ) -> StepLoop | None:
        """None where it would be slower, or where a user's loss or part might average over its padding."""
        is_ours = all(getattr(each, "__module__", "").startswith("sparring.") for each in (self, *parts))
        if is_ours and model.twin and optimizer.compiles and self.shards == 1:
            return StepLoop(step, model.twin.num_weights)
        return None

    def _clocks(self, progress: Progress) -> np.ndarray:
        return read_clocks({**vars(progress), "gradient_steps": self._gradient_steps})

    def _next_clocks(self, progress: Progress, steps: int) -> np.ndarray:
        """(steps, clocks): the "clocks" of the next gradient steps' batches."""
        clocks = self._clocks(progress)[None].repeat(steps, 0)
        clocks[:, CLOCKS.index("gradient_steps")] += np.arange(steps)
        self._gradient_steps += steps
        return clocks

    def _split(self, index: np.ndarray) -> list[np.ndarray]:
        return np.array_split(index, min(self.shards, len(index)))

    def _minimize(
        self, optimizer: ClippedOptimizer, loss: Callable[[Batch], Batch], shards: Sequence[Batch]
    ) -> Batch:
        """One gradient step on the shards' mean loss."""
        learning_rate = value_at(self.learning_rate, shards[0]["clocks"])
        with tf.GradientTape() as tape:
            results = [loss(shard) for shard in shards]
            metrics = {name: tf.add_n([each[name] for each in results]) / len(results) for name in results[0]}
        norm = optimizer.step(tape, metrics["loss"], learning_rate)
        return {**metrics, "gradient_norm": norm, "learning_rate": learning_rate}

    def _finish_update(self, sums: Sequence[Arrays], steps: int, *, keep: bool = True) -> dict[str, float]:
        """Rolls back an update that went non-finite, or else gives the mean metrics of its `steps`.

        Only with `keep` do the weights become those that a later rollback returns to.
        """
        metrics = {name: sum(float(each[name]) for each in sums) / steps for name in sums[0]}
        is_finite = all(map(math.isfinite, metrics.values()))
        self._mark_changed()
        if keep or not is_finite:
            is_finite = self._rollback.keep_or_undo(is_finite)
        return {**(metrics if is_finite else {}), "rollbacks": self._rollback.total}


class ReplayingAgent(LearningAgent):
    """One whose `_build` also sets `replay`. Older checkpoints lose theirs."""

    replay: Any

    def state(self) -> State:
        return {**super().state(), "replay": self.replay.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        if "replay" in state:
            self.replay.restore(state["replay"])


def explained_variance(value: np.ndarray, target: np.ndarray) -> dict[str, float]:
    """1 - Var(target - value) / Var(target): 1 for a perfect value, 0 for a constant one."""
    with np.errstate(all="ignore"):
        share = float(1 - np.var(target - value) / np.var(target))
    return {"explained_variance": share} if math.isfinite(share) else {}
