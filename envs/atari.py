"""Atari 2600 games, on ale-py's vector environment, which steps its games in threads of its own."""

from typing import Any

import ale_py
import numpy as np
from ale_py import roms
from ale_py.vector_env import AtariVectorEnv
from gymnasium.vector import AutoresetMode

from ..core.errors import SparringError, check_count, check_number, check_type, unknown
from ..core.records import Outcome
from .gymnasium.vector import VectorAdapter, vector_seed

_SCREEN = {"img_height": 210, "img_width": 160, "grayscale": False, "stack_num": 1}


class AtariEnv(VectorAdapter):
    """Observations are (frames, size, size) grey uint8. Life loss and clipping shape only what is learned
    from: scores are always those of whole games."""

    def __init__(
        self,
        rom: str,
        num_tables: int,
        pictures: bool,
        move_limit: int | None,
        threads: int,
        /,
        size: int = 84,
        frames: int = 4,
        frame_skip: int = 4,
        max_pool: bool = True,
        max_no_ops: int = 30,
        fire_at_start: bool = True,
        sticky_actions: float = 0.0,
        life_loss_ends_episode: bool = False,
        clip_rewards: bool = True,
        max_frames: int = 108_000,
    ) -> None:
        if rom not in roms.get_all_rom_ids():
            raise unknown("Atari game", rom, roms.get_all_rom_ids())
        if not ale_py.ALEInterface.isSupportedROM(str(roms.get_rom_path(rom))):
            raise SparringError(f"ale-py has the ROM of {rom}, but cannot run it for one player.")
        check_count("game.size", size, low=8, high=160)
        check_count("game.frames", frames, high=size - 1)
        check_count("game.frame_skip", frame_skip, high=60)
        check_count("game.max_no_ops", max_no_ops, low=0, high=10_000)
        check_count("game.max_frames", max_frames, high=2**31 - 1)
        check_number("game.sticky_actions", sticky_actions, high=1)
        for switch in (max_pool, fire_at_start, life_loss_ends_episode, clip_rewards):
            check_type("Each of Atari's switches", switch, bool, "True")
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        shared: dict[str, Any] = {
            "num_threads": threads,
            "autoreset_mode": AutoresetMode.SAME_STEP,
            "frameskip": frame_skip,
            "maxpool": max_pool and frame_skip > 1,  # Or ale-py would pool with a stale frame.
            "noop_max": max_no_ops,
            "use_fire_reset": fire_at_start,
            "repeat_action_probability": float(sticky_actions),
            "max_num_frames_per_episode": min(max_frames, (move_limit or max_frames) * frame_skip),
            "reward_clipping": False,
        }
        self._ends_at_life_loss, self._clips = life_loss_ends_episode, clip_rewards
        self._lives = np.zeros(num_tables, np.int32)
        # The emulator shows only the shrunken frames, so a second one plays along in full colour.
        self._mirror = AtariVectorEnv(rom, 1, **shared, **_SCREEN) if pictures else None
        self._screen = np.zeros((0, 0, 3), np.uint8)
        vector = AtariVectorEnv(rom, num_tables, **shared, img_height=size, img_width=size, stack_num=frames)
        vector.metadata = dict(vector.metadata)  # ale-py keeps its mode in a dict that all vector envs share.
        super().__init__(f"atari:{rom}", vector, match_tables=16)

    def reset(self, seeds: np.ndarray) -> None:
        super().reset(seeds)
        self._lives[:] = 0
        if self._mirror:
            self._screen = self._mirror.reset(seed=vector_seed(seeds))[0][0, 0]

    def step(self, moves: np.ndarray) -> Outcome:
        (score, over, cut, *_), info = self._step(moves)
        if self._mirror:
            self._screen = self._mirror.step(moves[:1])[0][0, 0]
        lost_life = (info["lives"] < self._lives) & ~(over | cut) & self._ends_at_life_loss
        self._lives[:] = np.where(over | cut, 0, info["lives"])
        return Outcome(np.sign(score) if self._clips else score, over | lost_life, cut, score, lost_life)

    def render(self) -> str | np.ndarray:
        return self._screen
