"""A stored bot as a player, alone or with search."""

from collections.abc import Callable

import numpy as np

from ..core.protocols import Game
from ..core.records import Arrays, Decision, View
from ..search.methods import method_from_json
from ..search.policy import SearchPolicy
from .manifest import Manifest


class SavedPolicy:
    """Samples from a model's distribution or, if `greedy`, plays its best action. So does a Q network."""

    def __init__(self, model: Callable[[Arrays], Arrays], manifest: Manifest, greedy: bool) -> None:
        self.view = View(manifest.encoding.name)
        self.memory_size = manifest.state_size
        self.skips_forced_moves = not self.memory_size
        self._model, self._actions, self._greedy = model, manifest.encoding.action, greedy

    def act(self, rows: Arrays, rng: np.random.Generator) -> Decision:
        outputs = self._model(rows)
        best, memory = self._actions.from_game(outputs.pop("action")), outputs.pop("state", None)
        is_certain = self._greedy or "q_values" in outputs
        return Decision(best if is_certain else self._actions.sample(outputs, rng), outputs, memory)


def saved_search(
    model: Callable[[Arrays], Arrays], manifest: Manifest, game: Game | None, simulations: int, greedy: bool
) -> SearchPolicy:
    """Search as the bot's config set it for play. If `greedy`, it always makes its best move."""

    def evaluate(rows: Arrays) -> tuple[np.ndarray, np.ndarray]:
        outputs = model(rows)
        return np.log(outputs["probabilities"] + np.float32(1e-30)), outputs["seat_values"]

    changes = {"simulations": simulations} | ({"temperatures": ((0, 0.0),)} if greedy else {})
    return SearchPolicy(
        game, manifest.encoding.name, evaluate, method_from_json(manifest.search or {}, **changes)
    )
