"""Players that need no training: a random one, and a user's own."""

from typing import Any

import numpy as np

from ..core.actions import Discrete
from ..core.errors import SparringError
from ..core.protocols import Game
from ..core.records import Decision, Rows, View, copied
from ..core.specs import EncodingSpec


class RandomPlayer:
    """Uniform over the legal actions."""

    memory_size = 0
    skips_forced_moves = False  # Finding them costs as much as playing them.

    def __init__(self, spec: EncodingSpec) -> None:
        self.view = View(spec.name)
        self._spec = spec

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        mask = self._spec.legal_mask(rows)
        return Decision(self._spec.action.random(mask, rng), probabilities=mask)


class ChoosingPlayer:
    """Wraps a user's object whose `choose(game)` returns a move. Its copy has fresh chance and a new deal."""

    memory_size = 0
    skips_forced_moves = False

    def __init__(self, name: str, player: Any, game: Game | None) -> None:
        if game is None:
            raise SparringError(f"{name} has choose(game), and this game has no rules to copy: write act().")
        self._choose = game.chooser(player)
        game.check_redeal()
        self.view, self._name, self._game = View(game.encodings[0].spec.name, game_state=True), name, game

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        states = copied(rows.game_state)
        self._game.redeal(states, rows.seat, rng.bit_generator.random_raw(len(states)))
        actions = self._choose(states)
        for row in np.flatnonzero(~rows.legal_mask[np.arange(len(actions)), actions]):
            move = self._game.encodings[0].to_moves(states, actions)[row]
            raise SparringError(
                f"{self._name} chose {self._game.move_name(states[row], move)}, which is not legal."
            )
        return Decision(actions)


class PythonPlayer:
    """Wraps a user's object whose `act(observation, legal_mask)` returns one action.

    An observation of several parts comes as a dict, with the names that an export takes.
    """

    memory_size = 0
    skips_forced_moves = False

    def __init__(self, name: str, player: Any, spec: EncodingSpec) -> None:
        self.view = View(spec.name)
        self._name, self._player, self._spec = name, player, spec

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        masks = self._spec.legal_mask(rows)
        actions = []
        for row, mask in enumerate(masks):
            parts = {name: rows[name][row] for name in self._spec.observation}
            action = self._player.act(parts.get("observation", parts), mask.copy())
            flat = self._flat(action)
            if flat is None or not self._spec.action.allows(flat, mask):
                advice = ""
                if isinstance(self._spec.action, Discrete) and not self._spec.action.start:
                    advice = (
                        " act() must return an index at which legal_mask is true, such as "
                        f"{mask.argmax()}, not the move itself. A player with choose(game) returns a move."
                    )
                raise SparringError(f"{self._name} chose {action!r}, which is not a legal action.{advice}")
            actions.append(flat)
        return Decision(self._spec.action.from_game(np.array(actions)))

    def _flat(self, action: Any) -> np.ndarray | None:
        try:
            form = self._spec.form
            return form.flat(action) if form and form.is_nested else np.asarray(action)
        except (LookupError, TypeError, ValueError):
            return None
