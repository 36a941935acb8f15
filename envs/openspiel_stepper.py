"""OpenSpiel's games for a look-ahead. They show their steps of chance, and each outcome's probability."""

import hashlib
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from ..core.protocols import Encoding
from ..core.stepper import BEFORE_CHANCE, DREW, OVER, PythonStepper
from .chance import next_share

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)  # type: ignore[attr-defined]


class OpenSpielStepper(PythonStepper):
    """It holds OpenSpiel's own states, since every call in Python counts."""

    can_stop = True

    def __init__(self, game: Any, encoding: Encoding) -> None:
        super().__init__(encoding.spec, game.num_seats)
        self._shown: Any = make_observation(game.rules)
        entries, size = self.observation[0].view(np.float32), self._shown.tensor.size
        self._tensor, self._seat_part = entries[:size], entries[size : self.packing.num_entries]
        self._seat_features, self._seat = np.array(game.seat_features, np.float32), -1
        self._stops, self._seed, self._asked, self._actions = False, 0, None, []

    def stop_before_chance(self) -> None:
        self._stops = True

    def load(self, states: np.ndarray) -> np.ndarray:
        self._asked = None  # A root may have been played on since.
        self._paid = {id(each.state): (each.paid, each.seed) for each in states}
        return super().load([each.state for each in states])

    def root(self, state: Any, argument: int, seed: int, child: int) -> int:
        self.scores[:], self._seed = self._paid[id(state)]
        return state.current_player()

    def legal(self, state: Any, argument: int, seed: int, child: int) -> int:
        actions = self._legal(state)
        self.listed[: len(actions)] = actions
        return len(actions)

    def play(self, state: Any, action: int, seed: int, child: int) -> int:
        self.held[child] = state = state.child(action)
        mover = state.current_player()
        if mover == _CHANCE and not self._stops:
            return self._settled(state, seed or self._seed) | DREW
        self.scores[:] = state.returns()
        return mover if mover >= 0 else OVER if mover == _TERMINAL else BEFORE_CHANCE

    def outcomes(self, state: Any, action: int, most: int, child: int) -> int:
        if action >= 0 or len(outcomes := state.chance_outcomes()) > most:
            return 0
        self.chances[: len(outcomes)] = [probability for _, probability in outcomes]
        return len(outcomes)

    def draw(self, state: Any, argument: int, seed: int, child: int) -> int:
        state = state.clone() if argument < 0 else state.child(state.chance_outcomes()[argument][0])
        self.held[child] = state
        return self._settled(state, seed)

    def observe(self, state: Any, seat: int, seed: int, child: int) -> int:
        self._shown.set_from(state, seat)
        self._tensor[:] = self._shown.tensor
        if seat != self._seat:
            self._seat_part[:], self._seat = self._seat_features[seat], seat
        return 0

    def key(self, state: Any, argument: int, seed: int, child: int) -> int:
        # Its own text may omit a counter, or a die.
        text = f"{state.current_player()} {state.move_number()} {self._legal(state)} {state}"
        digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
        return int.from_bytes(digest) >> 1

    def _legal(self, state: Any) -> list[int]:
        """A position's are asked for up to three times in a row, and may be slow to find."""
        if state is not self._asked:
            self._asked, self._actions = state, state.legal_actions()
        return self._actions

    def _settled(self, state: Any, seed: int) -> int:
        settle(state, seed)
        self.scores[:] = state.returns()
        return OVER if state.is_terminal() else state.current_player()


def settle(state: Any, seed: int) -> int:
    """Lets chance move until a seat is to. Gives the seed to go on with."""
    while state.is_chance_node():
        seed, draw = next_share(seed)
        for action, probability in state.chance_outcomes():  # noqa: B007
            if (draw := draw - probability) < 0:
                break
        state.apply_action(action)  # type: ignore[possibly-unbound]
    return seed
