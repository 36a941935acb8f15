"""What a tree needs of a model, made of one that gives less, or of none."""

import numpy as np

from ..core.compiling import njit
from ..core.protocols import Encoding, Game, Model
from ..core.records import Arrays, Output, View, copied
from ..core.sampling import ILLEGAL
from .budget import Clock
from .playouts import legal_mask, play_out, stakes_of

_Q_TEMPERATURE = 0.05  # Makes a policy of Q-values, as a share of the spread of scores.
_SHARPNESS, _DOUBT = 8.0, 30.0  # Of the play-outs' taste in moves, and the uses that half convince it.


class AllSeats:
    """Gives a logit for every action, and a value for every seat.

    A model that values only the mover's seat is taken to say of the others what random games suggest.
    """

    gives_q_values, version = False, 0  # A player's weights never change.

    def __init__(self, model: Model, game: Game, encoding: Encoding) -> None:
        self.spec, self.view, self.memory_size = model.spec, model.view, model.memory_size
        self._model, self._stakes = model, stakes_of(game, encoding)

    def __call__(self, rows: Arrays) -> Output:
        output = self._model(rows)
        scores, values = output.scores, output.values
        if output.moves is not None:
            scores = np.full((len(scores), self.spec.action.mask_size + 1), ILLEGAL, np.float32)
            np.put_along_axis(scores, output.moves, output.scores, 1)  # Padding lands in the last column.
            scores = np.ascontiguousarray(scores[:, :-1])
        if self._model.gives_q_values:
            values = scores.max(axis=1, keepdims=True)
            scores = np.maximum(scores, ILLEGAL * 1e-9) / np.float32(_Q_TEMPERATURE * self._stakes.spread)
        assert values is not None
        if values.shape[1] == 1:
            values = (self._stakes.offset + self._stakes.slope * values).astype(np.float32)
        return Output(scores, values, output.memory, best=output.best)


class RandomPlayouts:
    """A model with no training: it values a position by two random games from it.

    Within one search it comes to prefer the moves that did better of each two (the move-average sampling
    technique: Finnsson and Bjornsson 2008). That is its policy too.
    """

    memory_size, gives_q_values, version = 0, False, 0

    def __init__(self, game: Game, encoding: Encoding) -> None:
        self.spec, self.view = encoding.spec, View(encoding.spec.name, game_state=True)
        self._game, self._encoding, self.spread = game, encoding, stakes_of(game, encoding).spread
        self._has_chance = game.has_chance()
        self.begin(np.random.default_rng(0), Clock())

    def begin(self, rng: np.random.Generator, clock: Clock) -> None:
        self._rng, self._clock = rng, clock
        self._gains, self._uses = np.zeros((2, self._game.num_seats, self.spec.action.mask_size))

    def __call__(self, rows: Arrays) -> Output:
        game, states = self._game, copied(rows["game_state"].repeat(2, axis=0))
        seats, made = game.mover(states), []
        logits = (_SHARPNESS * self._gains / (self._uses + _DOUBT)).astype(np.float32)
        weights = np.exp(logits.clip(-10, 10))
        if self._has_chance:
            game.redeal(states, seats, self._rng.bit_generator.random_raw(len(states)))

        def choose(
            states: np.ndarray, live: np.ndarray, movers: np.ndarray, rewards: np.ndarray
        ) -> np.ndarray:
            mask = legal_mask(self._encoding, states, movers)
            made.append((live, movers, _draw(mask, weights, movers, self._rng.random(len(live)))))
            return made[-1][2]

        rewards = play_out(game, self._encoding, states, choose, self._clock)
        if rewards is None:
            raise TimeoutError
        pairs = rewards.reshape(-1, 2, game.num_seats)
        gains = ((pairs - pairs[:, ::-1]) / self.spread).reshape(rewards.shape)
        _credit(self._gains, self._uses, gains, *map(np.concatenate, zip(*made, strict=True)))
        from_mover = (seats[::2, None] + np.arange(game.num_seats)) % game.num_seats
        return Output(logits[seats[::2]], np.take_along_axis(pairs.mean(axis=1), from_mover, axis=1))


@njit(cache=True, nogil=True)
def _draw(mask: np.ndarray, weights: np.ndarray, seats: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """(R,) legal actions, each in proportion to its seat's (S, A) weight."""
    actions = np.zeros(len(mask), np.int32)
    for row in range(len(mask)):
        legal, own, total = mask[row], weights[seats[row]], 0.0
        for action in range(len(legal)):
            total += own[action] * legal[action]
        total *= draws[row]
        for action in range(len(legal)):
            if legal[action]:
                actions[row], total = action, total - own[action]
                if total < 0:
                    break
    return actions


@njit(cache=True, nogil=True)
def _credit(
    sums: np.ndarray,
    uses: np.ndarray,
    gains: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    actions: np.ndarray,
) -> None:
    for move in range(len(rows)):
        sums[seats[move], actions[move]] += gains[rows[move], seats[move]]
        uses[seats[move], actions[move]] += 1
