"""A look-ahead of two moves in NumPy, for rivals and no chance. It plays while the real one compiles."""

import numpy as np

from ..core.protocols import Encoding, Game, ValueModel
from ..core.records import Decision, Rows, View, copied
from ..core.sparse import LEAST, LOW, MOST, SLOPE, SQUASHED_REACH, SparseNetwork
from ..core.stepper import Packing


class ShallowPolicy:
    memory_size, skips_forced_moves = 0, True

    def __init__(self, game: Game, encoding: Encoding, model: ValueModel) -> None:
        self.view, self._game, self._encoding = View(encoding.spec.name, game_state=True), game, encoding
        self._network, self._packing = model.sparse(), Packing(encoding.spec)

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        values = self._move_values(rows.game_state, rows.seat, rows.get("allowed_mask", rows.legal_mask), 2)
        return Decision(values.argmax(axis=1).astype(np.int32), value=values.max(axis=1))

    def _move_values(self, states: np.ndarray, seats: np.ndarray, mask: np.ndarray, depth: int) -> np.ndarray:
        """(R, A), for each mover."""
        row, action = np.nonzero(mask)
        children = copied(states[row])
        outcome = self._game.play(children, self._encoding.to_moves(children, action.astype(np.int32)))
        worth, live = outcome.reward[np.arange(len(row)), seats[row]], np.flatnonzero(~outcome.terminated)
        if len(live):
            movers = self._game.mover(children := children[live])
            seen = self._encoding.observe(children, movers)
            if depth > 1:
                rest = self._move_values(children, movers, seen["legal_mask"], depth - 1).max(axis=1)
            else:
                rest = _values(self._network, self._packing.entries(seen), movers)
            worth[live] += np.where(movers == seats[row[live]], rest, -rest)
        values = np.full(mask.shape, -np.inf, np.float32)
        values[row, action] = worth
        return values


def _values(network: SparseNetwork, entries: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(R,) for the viewers of (R, E) entries."""
    terms, width = network.features.T, len(network.second) - 1
    if len(terms[LOW]) > entries.shape[1]:
        entries = entries.repeat(np.diff(network.firsts), axis=1)
    features = np.clip((entries - terms[LOW]) * terms[SLOPE], terms[LEAST], terms[MOST])
    sums = (features @ network.kernel)[seats % len(network.kernel), np.arange(len(seats))]
    sums += network.biases[seats, 0]
    units = np.maximum(sums[:, :width], 0)
    if network.second.size:
        units = np.maximum(units @ network.second[:-1] + network.second[-1], 0)
    output = units @ network.last[0] + sums[:, width]
    return network.traits.reach * (SQUASHED_REACH * np.tanh(output) if network.traits.is_bounded else output)
