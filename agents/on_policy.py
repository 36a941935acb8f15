"""What actor-critic agents share: advantages, sequences and minibatches."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
import tensorflow as tf

from ..core.bounds import Like, NonNegative, Positive, Share, between
from ..core.policies import ModelPolicy
from ..core.protocols import LivePlayer
from ..core.records import Arrays, Progress, Rollout, State
from ..networks.actor_critic import ActorCritic
from ..networks.distributions import distribution, uniform
from ..networks.graphs import Batch, Graph
from ..networks.heads import Gaussian
from ..networks.model import KerasModel
from ..networks.moments import RunningMoments
from .learning import LearningAgent, explained_variance
from .losses import ScaleAdvantages, standardized
from .minibatches import Minibatches, Shuffled
from .moving_average import MovingAverage
from .optimizers import ClippedOptimizer
from .returns import GAE, Advantages
from .schedules import Scheduled, value_at
from .sequences import cut_sequences, gather_sequences

_NOT_LEARNED_FROM = ("seat_rewards", "table", "version")
_MOST_RECOMPUTED_ROWS = 4096  # In one call, roughly.
_SMOOTHING, _CLONING_BATCH = 0.05, 512
_CLONED_ROWS, _MOST_CLONING_EPOCHS = 4096, 8  # A smaller rollout is gone over several times.
_MOST_TRACKED_BYTES = 64 << 20
_MOST_TRACKED_ROWS = 256  # Of a rollout, for the statistics of observations.


@dataclass(eq=False, kw_only=True)
class OnPolicyAgent(LearningAgent):
    """A subclass gives `loss`. Each shard of a batch scales its own advantages."""

    minibatches: Minibatches  # @Shuffled(), @WithReplacement() or @Consecutive().
    advantages: Advantages  # @GAE(), @NStep(), @VTrace() or @reward_ahead.
    value_targets: Advantages | None = None  # The value's target is V plus these. None: the advantages.
    # Recompute values before every update. Otherwise only stale rollouts and V-trace do.
    recompute_values: bool = False
    # The Keras model, or a subclass of it.
    network: Annotated[type[ActorCritic], Like("@ActorCritic")] = ActorCritic
    scale_advantages: ScaleAdvantages = standardized  # Or @unscaled.
    discount: Share = 0.99  # Of rewards, for each of a seat's own decisions.
    # Taken off the discount. A schedule that falls lengthens the horizon once the nearer goals are learned.
    impatience: Scheduled = 0.0
    # For learning. Logged scores and exported values stay in the game's units.
    reward_divisor: Positive = 1.0
    normalize_rewards: bool = False  # Also divides rewards by the root mean square of returns.
    # A recurrent network's gradients go back through this many decisions.
    sequence_length: Annotated[int, between(1, 256)] = 16
    value_weight: NonNegative = 0.5  # Of the value's loss.
    entropy_weight: Scheduled = 0.01  # A number or a schedule.
    skip_forced_moves: bool = True  # An only legal move is played without the network, and not learned from.
    # The bot that is evaluated and stored is a moving average of the weights, over about this share of the
    # updates so far. It smooths out the noise that makes self-play cycle. 0: the newest weights.
    averaged_share: Share = 0.0
    # A number or a schedule: what each decision costs, in scaled rewards. Where a loss can be put off, a bot
    # with no cost may stall for ever, and so never learn that the loss still comes.
    move_cost: Scheduled = 0.0

    num_optimizers: ClassVar[int] = 1

    def new_explorer(self) -> LivePlayer:
        return self._player(self._new_model(RunningMoments(())))

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        return self._learn(rollout, progress, self.minibatches, self._take_steps)

    def imitate(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        """No trust region holds it back, so it takes more and smaller steps."""
        epochs = min(_MOST_CLONING_EPOCHS, -(-_CLONED_ROWS // max(1, len(rollout.valid))))
        return self._learn(
            rollout,
            progress,
            Shuffled(epochs=epochs, size=_CLONING_BATCH),
            partial(self._step_through, self._cloning_step),
        )

    def _learn(
        self, rollout: Rollout, progress: Progress, draw: Minibatches, take_steps: Callable[..., list[Arrays]]
    ) -> dict[str, float]:
        if not rollout.valid.any():
            return {}
        rows = {name: array for name, array in rollout.rows.items() if name not in _NOT_LEARNED_FROM}
        is_stale = np.mean(rollout.rows.get("version", progress.updates)) < progress.updates - 0.5
        discount = max(0.0, self.discount - self._now(self.impatience, progress))
        recompute, cost = self.recompute_values or bool(is_stale), self._now(self.move_cost, progress)
        rows |= self._estimates(rollout, rows, discount, recompute, cost)
        sequences = self._sequences(rollout)
        chosen = draw(len(sequences), int(rollout.valid.sum()), self._rng)
        minibatches = [sequences[each] for each in chosen]
        self._sequences_seen += sum(map(len, minibatches))
        sums = take_steps(rows, minibatches, self._next_clocks(progress, len(minibatches)))

        if self.model.normalizes_observations:  # Only now, so that the update saw what the players saw.
            size = sum(rows[name].nbytes for name in self.spec.observation)
            stride = max(-(-len(rollout.valid) // _MOST_TRACKED_ROWS), size // _MOST_TRACKED_BYTES)
            self._track_observations({name: rows[name][::stride] for name in self.spec.observation})
        if self._average:
            self._average.average(self.averaged_share, progress.updates)
        return {
            **self._finish_update(sums, len(minibatches)),
            **explained_variance(rows["value"][rollout.valid], rows["target"][rollout.valid]),
            "step": self._sequences_seen,
            "non_finite_rows": self._policy.non_finite_rows,
        }

    def state(self) -> State:
        counts = {"sequences_seen": self._sequences_seen, "non_finite_rows": self._policy.non_finite_rows}
        return {**super().state(), **counts}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._sequences_seen, self._policy.non_finite_rows = state["sequences_seen"], state["non_finite_rows"]

    def loss(self, batch: Batch) -> Batch:
        """The "loss" of some rows, and other scalars to log. Beside what was recorded, the batch has
        "advantage", "target" (for the value) and "clocks" (for schedules)."""
        raise NotImplementedError

    def _build(self) -> list[tf.Variable]:
        self._returns, self._sequences_seen = RunningMoments(()), 0
        online = self._new_copy()
        self.model, self._average = online.network, None
        self._policy = ModelPolicy(online, skips_forced_moves=self.skip_forced_moves)
        self.explorer = self.bot = LivePlayer(online, self._policy)
        variables = list(online.variables)
        if self.averaged_share:
            averaged = self._new_copy()
            self._average, self.bot = MovingAverage(self.model, averaged.network), self._player(averaged)
            variables += self._average.variables
        self._optimizers = [
            ClippedOptimizer(self.optimizer(), self.model.trainable_weights, self.clip_gradients)
            for _ in range(self.num_optimizers)
        ]
        variables += [each for optimizer in self._optimizers for each in optimizer.variables]
        self._track_returns = Graph(self._tracked_reward_scale)
        self._track_observations = Graph(lambda inputs: self.model.reader.track(inputs))
        self._step, self._recompute = Graph(self._gradient_step), Graph(self._values_and_ratios)
        self._cloning_step = Graph(
            lambda *shards: self._minimize(self._optimizers[0], self._cloning_loss, shards)
        )
        self._loop = self._new_loop(self._gradient_step, online, self._optimizers[0], *self._loss_parts())
        return variables + self._build_helpers()

    def _build_helpers(self) -> list[tf.Variable]:
        """Builds what else a subclass trains with, and gives the variables to store and roll back."""
        return []

    def _loss_parts(self) -> list[Any]:
        """The bindings that `loss` calls with a batch's rows."""
        return [self.scale_advantages]

    def _new_model(self, returns: RunningMoments) -> KerasModel:
        statistics = [variable.value for variable in returns.variables]
        network = self.network(self.spec)
        return KerasModel(self.spec, network, self.shards, statistics, lambda: self._reward_scale(returns))

    def _new_copy(self) -> KerasModel:
        self._models.append(model := self._new_model(self._returns))
        return model

    def _player(self, model: KerasModel) -> LivePlayer:
        return LivePlayer(model, ModelPolicy(model, skips_forced_moves=self.skip_forced_moves))

    def _sequences(self, rollout: Rollout) -> np.ndarray:
        return cut_sequences(rollout, self.sequence_length if self.model.memory_size else 1)

    def _take_steps(self, rows: Arrays, minibatches: list[np.ndarray], clocks: np.ndarray) -> list[Arrays]:
        """Each minibatch is (N, L) sequences of row numbers. Gives sums of the steps' metrics."""
        if self._loop and (sums := self._loop(rows, [each[:, 0] for each in minibatches], clocks)):
            return sums
        return self._step_through(self._step, rows, minibatches, clocks)

    def _step_through(
        self, step: Graph, rows: Arrays, minibatches: list[np.ndarray], clocks: np.ndarray
    ) -> list[Arrays]:
        return [
            step(*({**self._gathered(rows, part), "clocks": now} for part in self._split(minibatch)))
            for minibatch, now in zip(minibatches, clocks, strict=True)
        ]

    def _gathered(self, rows: Arrays, sequences: np.ndarray) -> Arrays:
        return gather_sequences(rows, sequences, self.model.lists_moves)

    def _gradient_step(self, *shards: Batch) -> Batch:
        return self._minimize(self._optimizers[0], self.loss, shards)

    def _cloning_loss(self, batch: Batch) -> Batch:
        """-log policy(the teacher's action), with label smoothing so that self-play can still explore."""
        prediction = self.model(batch, training=True)
        parameters, smoothing = prediction.policy, _SMOOTHING
        if isinstance(parameters, Gaussian):  # A teacher with no noise would shrink its scale to nothing.
            parameters, smoothing = parameters._replace(log_scale=tf.stop_gradient(parameters.log_scale)), 0.0
        policy: Any = distribution(self.spec.action, parameters)
        even: Any = distribution(self.spec.action, uniform(parameters))
        copying = -tf.reduce_mean(policy.log_prob(batch["action"]))
        value = tf.add_n([tf.reduce_mean(tf.square(each - batch["target"])) for each in prediction.values])
        loss = copying + smoothing * tf.reduce_mean(even.kl_divergence(policy)) + self.value_weight * value
        return {"loss": loss, "imitation_loss": copying, "value_loss": value}

    def _now(self, setting: Scheduled, progress: Progress) -> float:
        return float(value_at(setting, tf.constant(self._clocks(progress)))) if setting else 0.0

    def _estimates(
        self, rollout: Rollout, rows: Arrays, discount: float, recompute: bool, cost: float = 0.0
    ) -> Arrays:
        """Each row's "value", "advantage" and "target"."""
        value, log_ratio = rows["value"], np.zeros_like(rollout.reward)
        estimators = [self.advantages, *filter(None, [self.value_targets])]
        uses_ratios = [getattr(each, "uses_ratios", False) for each in estimators]  # A function may be one.
        if recompute or any(uses_ratios):
            sequences = self._sequences(rollout._replace(valid=np.ones_like(rollout.valid)))
            value = value.copy()
            for part in np.array_split(sequences, -(-len(value) // _MOST_RECOMPUTED_ROWS)):
                now, index = self._recompute(self._gathered(rows, part)), part[part >= 0]
                value[index], log_ratio[index] = now["value"], now["log_ratio"]
        reward = self._scaled_rewards(rollout, discount) - np.float32(cost)
        terms = (reward, value, rollout.successor, rollout.valid, discount)
        estimates = [
            estimator(*terms, log_ratio) if off_policy else estimator(*terms)
            for estimator, off_policy in zip(estimators, uses_ratios, strict=True)
        ]
        return {"value": value, "advantage": estimates[0], "target": value + estimates[-1]}

    def _values_and_ratios(self, batch: Batch) -> Batch:
        prediction = self.model(batch)
        log_probability = distribution(self.spec.action, prediction.policy).log_prob(batch["action"])
        return {"value": prediction.values[-1], "log_ratio": log_probability - batch["log_probability"]}

    def _scaled_rewards(self, rollout: Rollout, discount: float) -> np.ndarray:
        if not self.normalize_rewards:
            return rollout.reward / np.float32(self.reward_divisor)
        no_values = np.zeros_like(rollout.reward)
        returns = GAE(lam=1)(rollout.reward, no_values, rollout.successor, rollout.valid, discount)
        return rollout.reward / self._track_returns({"returns": returns[rollout.valid]})["scale"]

    def _tracked_reward_scale(self, batch: Batch) -> Batch:
        self._returns.track(batch["returns"])
        return {"scale": self._reward_scale(self._returns)}

    def _reward_scale(self, returns: RunningMoments) -> tf.Tensor:
        """Includes the root mean square of all returns that were tracked, or 1 while there is none."""
        size = tf.sqrt(returns.variance + tf.square(returns.mean))
        return float(self.reward_divisor) * tf.where(size == 0, 1.0, size)
