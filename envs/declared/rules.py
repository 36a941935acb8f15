"""The class that a declared game subclasses."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .engine import Engine
from .plain import PlainRules
from .schema import Schema
from .states import request_of


class Rules:
    """Declare `num_seats`, `moves` and the fields, in the class or in `__init__`, whose parameters are the
    game's arguments. Then write `start`, `mover`, `legal_moves`, `play`, `is_over` and `scores`.

    docs/rules.md lists all that a class may have.
    """

    team_of: Sequence[int]  # Each seat's team.
    rng: Any  # The game's chance: a part of `random.Random`.
    _plain: PlainRules

    def __init__(self) -> None:
        """A game with arguments overrides this."""

    @classmethod
    def new_game(cls, seed: int = 0, **arguments: Any) -> Self:
        """A game at its start, in plain Python, for a test or a debugger."""
        engine = Engine(Schema(cls, arguments, cls.__name__))
        return engine.plain.over(engine.start(np.array([seed], np.uint64))[0])

    def make_move(self, move: Any) -> None:
        """Plays a legal move, or its name, as a table would, and lets chance move. It does not compile."""
        plain, states = self._plain, self._plain.array_of(self)[None]
        if not plain.engine.legal(states)[0, position := plain.position(self, move)]:
            raise ValueError(f"{move} is not legal now.")
        plain.engine.play(states, np.array([position]))

    def to_request(self) -> dict[str, Any]:
        """All that the seat to move knows, as `sparring move` takes it. It does not compile."""
        return request_of(self._plain.schema, self._plain.array_of(self), self.to_move())

    def to_move(self) -> int:
        """The seat that chooses now: the mover or, when EVERYONE moves, the one that is being asked."""
        return self._plain.to_move(self)

    def copy(self) -> Self:
        return self._plain.over(self._plain.array_of(self).copy())

    def redealt(self, seat: int) -> Self:
        """A copy with fresh chance, in which all that `seat` does not know is dealt anew."""
        return self._plain.engine.redealt(self, seat)
