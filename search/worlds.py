"""Search where something is hidden: the likeliest moves are played out in many deals, held near the policy.

Each seat of a play-out sees only its own view, and all moves meet the same deals. The result is one step of
mirror descent, pi(a) exp(Q(a) / tau) (Sokota et al. 2024, "The Update-Equivalence Framework").
Shapes name R roots and K moves that are tried at each.
"""

from dataclasses import dataclass

import numpy as np

from ..core.masks import count_legal, nth_legal, random_legal, sample_weighted
from ..core.protocols import Encoding, Game, Model
from ..core.records import Arrays, Decision, Rows, View, copied, take
from ..core.sampling import ILLEGAL, softmax
from .budget import Budget, Clock
from .playouts import legal_mask, play_out

_ROOTS_AT_ONCE, _PLAYOUTS_AT_ONCE = 64, 1024
_MOST_UNTRAINED_MOVES = 64
_LEAST_DEALS = 8  # Before a move is dropped.


@dataclass(frozen=True)
class Settings:
    moves: int = 5  # The most that are tried,
    least_share: float = 0.005  # and the least probability of one, as a share of the likeliest's.
    pull: float = 0.5  # tau, in standard errors of the difference between two moves' values.
    drop: float = 2.0  # A move so many standard errors behind is tried no more.
    lam: float = 0.85  # TD(lambda) over the searching seat's own values. 1 plays every game to its end.
    least_weight: float = 0.15  # A play-out ends once the rest of it would count for less.


class WorldSearch:
    """A player. With no `model`, it tries every move, and plays out at random."""

    def __init__(
        self,
        game: Game,
        encoding: Encoding,
        model: Model | None,
        budget: Budget,
        greedy: bool,
        settings: Settings | None = None,
    ) -> None:
        self.view = View(encoding.spec.name, game_state=True)
        self.memory_size = model.memory_size if model else 0
        self.skips_forced_moves = not self.memory_size
        self._game, self._encoding, self._model, self._budget = game, encoding, model, budget
        self._is_greedy, self._settings = greedy or not model, settings or Settings()
        self._seconds_each = 0.0  # What a play-out last took, by which the next round is sized.

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        count = len(rows.seat)
        clock, parts = Clock(self._budget.seconds * count), []
        for first in range(0, count, _ROOTS_AT_ONCE):
            own = np.arange(first, min(count, first + _ROOTS_AT_ONCE))
            parts.append(self._decide(take(rows, own), rng, clock.share(len(own) / (count - first))))
        return Decision._make(
            None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True)
        )

    def _decide(self, rows: Rows, rng: np.random.Generator, clock: Clock) -> Decision:
        mask = self._encoding.spec.legal_mask(rows)
        if self._model:
            output = self._model(rows)
            assert output.values is not None
            prior = softmax(np.where(mask, output.scores, np.float32(ILLEGAL)), np.array([mask.shape[1]]))
            width, value, memory = self._settings.moves, output.values[:, 0], output.memory
        else:
            prior = mask * (1 + 1e-6 * rng.random(mask.shape))  # In no order of ours.
            width, value, memory = _MOST_UNTRAINED_MOVES, np.full(len(mask), np.nan), None
        moves = np.argsort(-prior, axis=1, kind="stable")[:, : min(width, count_legal(mask).max())]
        race = _Race(np.take_along_axis(prior, moves, axis=1), self._settings)
        while deals := self._deals_to_play(race, clock):
            before, roots = clock.spent, np.flatnonzero(race.is_open)
            returns = self._returns(rows, memory, roots, moves, race.alive, deals, rng, clock)
            played = deals * int(race.alive[roots].sum())
            if returns is None:
                self._seconds_each = 2 * max(self._seconds_each, (clock.spent - before) / played)
                break
            self._seconds_each = (clock.spent - before) / played
            race.add(roots, returns, self._budget.simulations)

        values, shares = np.full(mask.shape, np.nan, np.float32), race.policy()
        np.put_along_axis(values, moves, race.values(), axis=1)
        policy = np.zeros(mask.shape, np.float32)
        np.put_along_axis(policy, moves, shares, axis=1)
        policy[race.deals == 0] = (prior / prior.sum(axis=1, keepdims=True))[race.deals == 0]
        action = policy.argmax(axis=1).astype(np.int32)
        if not self._is_greedy:
            action = sample_weighted(policy, rng.random(len(policy)))
        chosen = values[np.arange(len(action)), action]
        value = np.where(np.isnan(chosen), value, chosen)
        return Decision(action, memory, value, probabilities=policy, move_values=values)

    def _deals_to_play(self, race: "_Race", clock: Clock) -> int:
        """For each open root, in the next round. Early rounds are short, so that poor moves drop out soon."""
        width = int(race.alive[race.is_open].sum())
        if not width or (left := clock.left) <= 0:
            return 0
        most = max(1, _PLAYOUTS_AT_ONCE // width)
        if limit := self._budget.simulations:
            room = (limit - race.playouts[race.is_open]) // race.alive[race.is_open].sum(axis=1)
            most = min(most, int(room.min()), max(_LEAST_DEALS, int(race.deals.max())))
        if not self._budget.seconds:
            return most
        if not self._seconds_each:
            return 1
        share = 0.85 if race.deals.any() else 0.3
        return min(most, max(int(share * left / (self._seconds_each * width)), int(not race.deals.any())))

    def _returns(
        self,
        rows: Rows,
        memory: np.ndarray | None,
        roots: np.ndarray,
        moves: np.ndarray,
        alive: np.ndarray,
        deals: int,
        rng: np.random.Generator,
        clock: Clock,
    ) -> np.ndarray | None:
        """(roots, deals, K): what each move that is alive brought its seat in each deal."""
        origins = roots.repeat(deals)
        worlds = copied(rows.game_state.take(origins, axis=0))
        self._game.redeal(worlds, rows.seat[origins], rng.bit_generator.random_raw(len(origins)))
        world, column = np.nonzero(alive[origins])
        root = origins[world]
        player = _Playout(
            self._encoding, self._model, self._settings, rows.seat[root], moves[root, column], rng
        )
        if memory is not None:  # What the others remember is not known, so they start afresh.
            player.memory = np.zeros((len(root), self._game.num_seats, memory.shape[1]), np.float32)
            player.memory[np.arange(len(root)), rows.seat[root]] = memory[root]
        rewards = play_out(
            self._game, self._encoding, copied(worlds.take(world, axis=0)), player.choose, clock
        )
        if rewards is None:
            return None
        returns = np.zeros((len(origins), moves.shape[1]))
        returns[world, column] = (
            player.returns + player.weight * rewards[np.arange(len(root)), rows.seat[root]]
        )
        return returns.reshape(len(roots), deals, -1)


class _Playout:
    """Makes each play-out's `first` move, then the model's best for every seat. It sums lambda-returns."""

    def __init__(
        self,
        encoding: Encoding,
        model: Model | None,
        settings: Settings,
        seats: np.ndarray,
        first: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._encoding, self._model, self._settings = encoding, model, settings
        self._seats, self._rng = seats, rng
        self._first: np.ndarray | None = first.astype(np.int32)
        self.returns, self.weight = np.zeros(len(seats)), np.ones(len(seats))  # Of what is still to come.
        self.memory: np.ndarray | None = None  # (R, S, M)

    def choose(
        self, states: np.ndarray, live: np.ndarray, movers: np.ndarray, rewards: np.ndarray
    ) -> np.ndarray:
        if self._first is not None:
            first, self._first = self._first, None
            return first
        if not self._model:
            return random_legal(legal_mask(self._encoding, states, movers), self._rng.random(len(live)))
        rows: Arrays = self._encoding.observe(states, movers)
        mask = self._encoding.spec.legal_mask(rows)
        actions = nth_legal(mask, np.zeros(len(mask), np.int64))
        asked = np.flatnonzero(count_legal(mask) > (self.memory is None))
        if not len(asked):
            return actions
        rows, live, movers = take(rows, asked), live[asked], movers[asked]
        if self.memory is not None:
            rows["state"] = self.memory[live, movers]
        output = self._model(rows)
        assert output.values is not None
        if self.memory is not None:
            self.memory[live, movers] = output.memory
        actions[asked] = output.scores.argmax(axis=1) if output.best is None else output.best

        own = np.flatnonzero(movers == self._seats[live])
        live, weight = live[own], self.weight[live[own]]
        rest = weight * self._settings.lam
        rest[rest < self._settings.least_weight] = 0
        self.returns[live] += (weight - rest) * (
            rewards[live, movers[own]] + np.nan_to_num(output.values[own, 0])
        )
        self.weight[live], actions[asked[own[rest == 0]]] = rest, -1
        return actions


class _Race:
    """Sums the returns of R roots' moves, and drops those that fall behind. The rest share their deals."""

    def __init__(self, prior: np.ndarray, settings: Settings) -> None:
        self._settings, self.alive = settings, prior > settings.least_share * prior[:, :1]
        self._log_prior = np.log(np.maximum(prior, 1e-30))
        self.is_open = self.alive.sum(axis=1) > 1
        self.deals, self.playouts = np.zeros((2, len(prior)), int)
        self._sums = np.zeros(prior.shape)
        self._products = np.zeros((*prior.shape, prior.shape[1]))
        self._values = np.full(prior.shape, np.nan)

    def add(self, roots: np.ndarray, returns: np.ndarray, most_playouts: int) -> None:
        """`returns` is (roots, deals, K)."""
        self.deals[roots] += returns.shape[1]
        self.playouts[roots] += returns.shape[1] * self.alive[roots].sum(axis=1)
        self._sums[roots] += returns.sum(axis=1)
        self._products[roots] += returns.transpose(0, 2, 1) @ returns
        means = self._sums / np.maximum(self.deals, 1)[:, None]
        before, is_measured = self._values, self.alive & (self.deals > 0)[:, None]
        # A move that has dropped out keeps its distance from the others.
        shift = np.nan_to_num(np.where(is_measured, means - before, 0).sum(axis=1) / self.alive.sum(axis=1))
        self._values = np.where(is_measured, means, before + shift[:, None])
        merit, error = self._merits()
        is_behind = merit < merit.max(axis=1, keepdims=True) - self._settings.drop * error
        self.alive &= ~(is_behind & (self.deals >= _LEAST_DEALS)[:, None])
        width = self.alive.sum(axis=1)
        is_idle = (error.max(axis=1) < 1e-6) & (self.deals >= 8 * _LEAST_DEALS)  # Its moves are all alike.
        self.is_open &= (width > 1) & ~is_idle & (self.playouts + width <= (most_playouts or np.inf))

    def values(self) -> np.ndarray:
        return self._values

    def policy(self) -> np.ndarray:
        merit, error = self._merits()
        shares = np.exp((merit - merit.max(axis=1, keepdims=True)) / (self._settings.pull * error))
        return shares / shares.sum(axis=1, keepdims=True)

    def _merits(self) -> tuple[np.ndarray, np.ndarray]:
        """(R, K) Q + tau log pi, and the (R, 1) standard error of a difference between two moves' Q."""
        deals, width = np.maximum(self.deals, 1)[:, None], self.alive.sum(axis=1, keepdims=True)
        means = self._sums / deals
        covariance = self._products / deals[:, :, None] - means[:, :, None] * means[:, None]
        variance = np.einsum("rkk->rk", covariance)
        pairs = (variance[:, :, None] + variance[:, None] - 2 * covariance) * (
            self.alive[:, :, None] & self.alive[:, None]
        )
        spread = pairs.sum(axis=(1, 2))[:, None] / np.maximum(width * (width - 1), 1)
        # Few deals may agree by luck, so the gap between the moves counts as one more.
        own = np.where(self.alive, means, np.nan)
        gap = (np.nanmax(own, axis=1) - np.nanmin(own, axis=1))[:, None]
        error = np.sqrt((np.maximum(spread, 0) + 4 * gap**2 / deals) / deals) + 1e-9
        return np.where(self.alive, means + self._settings.pull * error * self._log_prior, -np.inf), error
