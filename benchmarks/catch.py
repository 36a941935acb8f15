"""A picture task with Atari's frames, for seeing whether the Atari mirrors learn.

sparring train atari_ppo_original --game=gymnasium:benchmarks.catch:Catch-v0 --steps=100000 --run_dir=RUN
"""

from typing import Any

import gymnasium
import numpy as np

_CELLS = 7


class Catch(gymnasium.Env):
    """A ball falls down one of seven columns. Catching it scores 1, and missing it -1."""

    def __init__(self, size: int = 84, frames: int = 4, **emulator: Any) -> None:
        """The mirrors also bind the emulator's settings, which mean nothing here."""
        shape, self._cell_of = (frames, size, size), np.arange(size) * _CELLS // size
        self.observation_space = gymnasium.spaces.Box(0, 255, shape, np.uint8)
        self.action_space = gymnasium.spaces.Discrete(3)
        self._frames = np.zeros(shape, np.uint8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._row, self._column, self._paddle = 0, int(self.np_random.integers(_CELLS)), _CELLS // 2
        self._frames = np.zeros_like(self._frames)
        return self._shown(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._row, self._paddle = self._row + 1, min(max(self._paddle + int(action) - 1, 0), _CELLS - 1)
        has_landed = self._row == _CELLS - 1
        return (
            self._shown(),
            has_landed * (1.0 if self._paddle == self._column else -1.0),
            has_landed,
            False,
            {},
        )

    def _shown(self) -> np.ndarray:
        cells = np.zeros((_CELLS, _CELLS), np.uint8)
        cells[-1, self._paddle], cells[self._row, self._column] = 128, 255
        frame = cells[np.ix_(self._cell_of, self._cell_of)]
        self._frames = np.concatenate([self._frames[1:], frame[None]])
        return self._frames


gymnasium.register("Catch-v0", "benchmarks.catch:Catch")
