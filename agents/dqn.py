"""Deep Q-learning (Mnih et al. 2015, Nature 518), for actions of one head or many."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import tensorflow as tf
from annotated_types import Interval

from ..core.bounds import Count, Like, Positive, Share, between
from ..core.errors import SparringError
from ..core.memory import check_memory
from ..core.policies import EpsilonGreedy, ModelPolicy
from ..core.protocols import LivePlayer
from ..core.records import Arrays, Progress, Rollout, State, take
from ..networks.graphs import Batch, Graph
from ..networks.q_network import QNetwork
from .learning import ReplayingAgent
from .losses import Penalty, batch_mean, huber_penalty
from .moving_average import MovingAverage
from .optimizers import ClippedOptimizer
from .q_heads import Summed
from .q_model import QModel
from .schedules import CLOCKS, Schedule, value_at
from .transitions import Transitions, transition_bytes

ScheduledShare = Share | Annotated[Schedule, Like("0.1 or @Linear()")]
_MOST_DRAWN_STEPS = 16  # Minibatches that are drawn at once.
_LEAST_ERROR = 1e-3  # So that no transition's priority is 0.
_STEPS_AT_RISK = 128  # A rollback may undo this many gradient steps: keeping a copy costs several.
_MARGIN = 0.8
_LARGE_REWARD = 20  # As a root mean square.


@dataclass
class _RewardSizes:
    squares: float = 0.0
    count: int = 0
    scale: float = 1.0


@dataclass(eq=False, kw_only=True)
class DQN(ReplayingAgent):
    """loss = penalty(Q(s, a) - (r_1 + ... + gamma^(n-1) r_n + gamma^n Q_target(s', the best legal a')))."""

    network: Annotated[type[QNetwork], Like("@QNetwork")] = QNetwork  # The Keras model, or a subclass of it.
    # @Summed() or @Separate(): how several heads make up a value.
    heads: Annotated[Summed, Like("@Summed()")]
    # Or @squared_penalty. Huber's takes a rare large error, such as CartPole's fall, for an outlier.
    penalty: Penalty = huber_penalty
    discount: Share = 0.99  # Of rewards, for each of a seat's own decisions.
    # For learning. Logged scores and exported values stay in the game's units.
    reward_divisor: Positive = 1.0
    follows_rewards: bool = False  # Raises that divisor tenfold while rewards are still large after it.
    n_step: Count = 1  # Rewards that are summed before bootstrapping from the target network.
    double: bool = False  # The online network picks a' (van Hasselt et al. 2016, arXiv 1509.06461).
    epsilon: ScheduledShare = 0.1  # A number or a schedule: each head's chance of a uniform legal choice.
    skip_forced_moves: bool = True  # An only legal move is played without the network, and not learned from.

    replay_size: Count = 100_000  # Decisions that are kept.
    warm_up: Count = 1000  # Nothing is learned until the replay holds this many.
    batch_size: Annotated[int, between(1, 1_000_000)] = 64  # Rows in a gradient step.
    replay_ratio: Positive = 0.25  # Gradient steps for each new transition; at least one an update.
    # Transitions are drawn by |TD error| to this power, and their losses are weighed by their chance to the
    # power of -`importance` (Schaul et al. 2016, arXiv 1511.05952). 0: all alike.
    priority: Share = 0.0
    importance: ScheduledShare = 0.5  # A number or a schedule: see `priority`.

    target_period: Count = 250  # Gradient steps between updates of the target network.
    # The share of the way that it then moves. 1: a hard copy.
    target_rate: Annotated[float, Interval(gt=0, le=1)] = 1.0

    def new_explorer(self) -> LivePlayer:
        return self._explorer_of(self._new_model())

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        if not rollout.rows:
            return {}
        self.replay.add(rollout)
        if self.follows_rewards:
            self._follow_rewards(rollout.reward[rollout.valid])
        count = max(1, round(self.replay_ratio * int(rollout.valid.sum())))
        is_due = -self._gradient_steps % _STEPS_AT_RISK < count
        if is_due and self.model.normalizes_observations:
            self._track({name: rollout.rows[name] for name in self.spec.observation})
            self._mark_changed()
        if len(self.replay) < min(self.warm_up, self.replay_size) or not self.replay.can_draw:
            return {"replay_size": len(self.replay)}
        if not self._gradient_steps:
            self.target.follow(1)  # The statistics of observations have moved.
        sums, end = [], self._gradient_steps + count
        while left := end - self._gradient_steps:
            until_target = self.target_period - self._gradient_steps % self.target_period
            steps = min(left, until_target, _MOST_DRAWN_STEPS if self._loop else 1)
            sums += self._take_steps(self._next_clocks(progress, steps))
            if steps == until_target:
                self.target.follow(self.target_rate)
        return {**self._finish_update(sums, count, keep=is_due), "replay_size": len(self.replay)}

    def imitate(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        """Also lifts the teacher's choices by a margin (Hester et al. 2018, arXiv 1704.03732)."""
        self._margin_weight.assign(1.0)
        try:
            return self.update(rollout, progress)
        finally:
            self._margin_weight.assign(0.0)

    def state(self) -> State:
        return {**super().state(), "reward_sizes": dataclasses.asdict(self._sizes)}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._sizes = _RewardSizes(**state.get("reward_sizes", {}))
        self._divisor.assign(self.reward_divisor * self._sizes.scale)

    def _follow_rewards(self, rewards: np.ndarray) -> None:
        """Adam moves a weight by about the learning rate, so values in the thousands would take an age."""
        sizes, finite = self._sizes, rewards[np.isfinite(rewards)] / np.float64(self.reward_divisor)
        sizes.squares, sizes.count = sizes.squares + float(finite @ finite), sizes.count + len(finite)
        while (
            sizes.count >= self.warm_up and sizes.squares > sizes.count * (_LARGE_REWARD * sizes.scale) ** 2
        ):
            sizes.scale *= 10
            self._divisor.assign(self.reward_divisor * sizes.scale)

    def _build(self) -> list[tf.Variable]:
        for name, value in {"epsilon": self.epsilon, "importance": self.importance}.items():
            if isinstance(value, Schedule) and value.start > 1:
                raise SparringError(
                    f"{type(self).__name__}.{name} must start from 0 to 1, not {value.start}."
                )
        self._models = [online := self._new_model(), target := self._new_model()]
        self.model, self._heads, self._epsilon = online.network, online.heads, online.epsilon_variable
        self._margin_weight = tf.Variable(tf.zeros(()), trainable=False)
        self._divisor, self._sizes = online.reward_divisor, _RewardSizes()
        needed = self.replay_size * transition_bytes(self.spec.inputs, len(self._heads.sizes))
        check_memory("The replay", needed, "DQN.replay_size")
        self.replay = Transitions(self.replay_size, self.spec.inputs)
        self.target = MovingAverage(self.model, target.network)
        self.explorer = self._explorer_of(online)
        self.bot = LivePlayer(online, ModelPolicy(online, skips_forced_moves=self.skip_forced_moves))
        self._optimizer = ClippedOptimizer(
            self.optimizer(), self.model.trainable_weights, self.clip_gradients
        )
        self._step, self._track = (
            Graph(self._gradient_step),
            Graph(lambda each: self.model.reader.track(each)),
        )
        self._loop = None  # With priorities, each step changes what the next one draws.
        if not self.priority:
            self._loop = self._new_loop(
                self._gradient_step, online, self._optimizer, self.penalty, self.heads
            )
        return [*online.variables, *self.target.variables, *self._optimizer.variables]

    def _new_model(self) -> QModel:
        epsilon = value_at(self.epsilon, tf.zeros(len(CLOCKS), tf.float64))
        return QModel(self.spec, self.network(self.spec), self.heads, self.reward_divisor, epsilon)

    def _explorer_of(self, model: QModel) -> LivePlayer:
        return LivePlayer(model, EpsilonGreedy(model, model.epsilon, self.skip_forced_moves))

    def _take_steps(self, clocks: np.ndarray) -> list[Arrays]:
        """A gradient step for each row of `clocks`. Gives sums of their metrics."""
        count = len(clocks) * self.batch_size
        sample = self.replay.draw(count, self.n_step, float(self.discount), self._rng)
        rows = {name: sample.rows[name] for name in self.spec.observation}
        rows |= {f"next_{name}": array for name, array in sample.following.items()}
        rows |= {"action": sample.rows["action"].reshape(count, -1)}
        rows |= {"reward": sample.reward, "discount": sample.discount}
        minibatches = list(np.arange(count).reshape(len(clocks), -1))
        if self._loop and (sums := self._loop(rows, minibatches, clocks)):
            return sums
        if self.priority:
            rows["rarity"] = (sample.chance.min() / sample.chance).astype(np.float32)
        sums = [
            self._step(*({**take(rows, part), "clocks": now} for part in self._split(minibatch)))
            for minibatch, now in zip(minibatches, clocks, strict=True)
        ]
        if self.priority:
            self.replay.prioritize(sample.places, (sums[0].pop("td_errors") + _LEAST_ERROR) ** self.priority)
        return sums

    def _gradient_step(self, *shards: Batch) -> Batch:
        sizes = []  # Of each shard's TD errors.

        def loss(batch: Batch) -> Batch:
            q_values = self.model(batch, training=True).policy.logits
            estimates = self.heads.estimates(self._heads, q_values, batch["action"])
            td_error, weights = estimates - batch["target"], self.heads.weights(self._heads, batch["action"])
            if self.priority:
                sizes.append(
                    tf.reduce_sum(tf.abs(td_error) * weights, axis=1) / tf.reduce_sum(weights, axis=1)
                )
                weights *= batch["rarity"][:, None] ** value_at(self.importance, batch["clocks"])
            shortfall = self._margin_weight * self._heads.shortfall(q_values, batch["action"], _MARGIN)
            return {
                "loss": batch_mean(
                    tf.reduce_sum(weights * self.penalty(td_error), axis=1) + shortfall, batch
                ),
                "q": batch_mean(estimates[:, 0], batch) * self._divisor,
            }

        with_targets = [each | {"target": self._targets(each)} for each in shards]
        metrics = self._minimize(self._optimizer, loss, with_targets)
        metrics["epsilon"] = tf.identity(self._epsilon.assign(value_at(self.epsilon, shards[0]["clocks"])))
        return {**metrics, "td_errors": tf.concat(sizes, axis=0)} if sizes else metrics

    def _targets(self, batch: Batch) -> tf.Tensor:
        following = {name: batch[f"next_{name}"] for name in self.spec.inputs}
        q_values = self.target.model(following).policy.logits
        choosing = self.model(following).policy.logits if self.double else q_values
        best = self.heads.best(self._heads, self._heads.masked(choosing, following.get("legal_mask")))
        bootstrap = self.heads.estimates(self._heads, q_values, best)
        return batch["reward"][:, None] / self._divisor + batch["discount"][:, None] * bootstrap
