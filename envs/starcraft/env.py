"""pysc2's environment as an Env: a mini-game, a full game against the built-in side, or the stand-in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags
from pysc2_evolved import maps, run_configs
from pysc2_evolved.env import sc2_env
from pysc2_evolved.lib import features, sc_process

from ...core.errors import NotInstalled, check_count, check_type, unknown
from ...core.protocols import Env, Policy
from ...core.records import Arrays, Outcome, Turns, View
from ...core.specs import EnvSpec
from ..chance import next_seeds
from .encoding import Codec, Raw
from .stand_in import BeaconSeeker, StandIn

_STAND_IN = "stand_in"
_HOW_TO_INSTALL = (
    "Install StarCraft II and its maps as https://github.com/google-deepmind/pysc2#get-starcraft-ii says, in "
    f"~/StarCraftII or where SC2PATH points. starcraft:{_STAND_IN} needs no game."
)
_MOST_SIDE = 256


class StarcraftEnv(Env):
    """`screen` and `minimap` are a side, or (width, height). Each table runs its own copy of the game.

    A won game's replay goes to `replay_dir`, which unless it is absolute lies in the game's own Replays.
    """

    game = None

    def __init__(
        self,
        name: str,
        num_tables: int,
        pictures: bool,
        move_limit: int | None,
        /,
        screen: int | Sequence[int] = 64,
        minimap: int | Sequence[int] = 64,
        screen_planes: Sequence[str] | None = None,
        minimap_planes: Sequence[str] | None = None,
        race: str = "terran",
        bot_race: str = "random",
        difficulty: str = "very_easy",
        step_mul: int | None = None,
        visualize: bool = False,
        replay_dir: str | None = "victory",
    ) -> None:
        check_count("game.step_mul", 1 if step_mul is None else step_mul)
        check_type("game.visualize", visualize, bool, "True")
        check_type("game.replay_dir", replay_dir, (str, type(None)), "'victory'")
        sizes = sc2_env.Dimensions(_checked_size("screen", screen), _checked_size("minimap", minimap))
        interface = sc2_env.AgentInterfaceFormat(feature_dimensions=sizes)
        self._codec = Codec(interface, {"minimap": minimap_planes, "screen": screen_planes})
        agent = sc2_env.Agent(_member("game.race", race, sc2_env.Race))
        bot = sc2_env.Bot(
            _member("game.bot_race", bot_race, sc2_env.Race),
            _member("game.difficulty", difficulty, sc2_env.Difficulty),
        )
        found = None if name == _STAND_IN else _find_map(name)
        self._is_match = found is not None and found.players > 1
        self._arguments = {
            "map_name": found and found.name,
            "players": [agent, bot] if self._is_match else [agent],
            "agent_interface_format": interface,
            "step_mul": step_mul,
            "visualize": visualize,
        }
        tables, wins_above = (1 if found else 32), (0 if self._is_match else None)
        self.spec = EnvSpec(f"starcraft:{name}", 1, (self._codec.spec,), tables, wins_above=wins_above)
        can_seek = not found and BeaconSeeker.plane in self._codec.spec.observation
        self.baselines: Mapping[str, Policy] = {"scripted": BeaconSeeker()} if can_seek else {}
        self.num_tables, self.turns = num_tables, Turns(np.arange(num_tables), np.zeros(num_tables, int))
        self._move_limit, self._replay_dir = move_limit or np.inf, replay_dir
        self._engines: list[Any] = []  # The game takes long to start, so it waits for `reset`.

    def reset(self, seeds: np.ndarray) -> None:
        self.close()  # An engine takes its seed only as it starts.
        self._seeds = seeds.copy()
        for seed in seeds.tolist():
            self._engines.append(self._launch(seed % 2**31))
        self._seen: list[Raw] = [engine.reset()[0].observation for engine in self._engines]
        self._final, self._moves = list(self._seen), np.zeros(self.num_tables, int)

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        return self._codec.rows([(self._final if final else self._seen)[table] for table in turns.table])

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        return actions

    def step(self, moves: np.ndarray) -> Outcome:
        reward, (over, cut) = np.zeros((self.num_tables, 1), np.float32), np.zeros((2, self.num_tables), bool)
        self._moves += 1
        for table, (engine, move) in enumerate(zip(self._engines, moves.tolist(), strict=True)):
            (step,) = engine.step([self._codec.call(move)])
            reward[table], over[table] = step.reward, step.last() and step.discount == 0
            cut[table] = not over[table] and (step.last() or self._moves[table] >= self._move_limit)
            self._seen[table] = self._final[table] = step.observation
            if self._is_match and over[table] and step.reward > 0 and self._replay_dir:
                # The fork would take a relative path from the current folder.
                engine.save_replay(str(Path(run_configs.get().replay_dir, self._replay_dir)))
            if over[table] or cut[table]:
                self._seeds[table : table + 1] = next_seeds(self._seeds[table : table + 1])
                engine._random_seed = int(self._seeds[table]) % 2**31  # Or pysc2 deals each match alike.
                self._seen[table], self._moves[table] = engine.reset()[0].observation, 0
        return Outcome(reward, over, cut)

    def render(self) -> np.ndarray:
        plane: Any = features.SCREEN_FEATURES.player_relative
        colours = plane.color(np.asarray(self._seen[0]["feature_screen"])[plane.index]).astype(np.uint8)
        zoom = max(1, _MOST_SIDE // max(colours.shape))
        return colours.repeat(zoom, axis=0).repeat(zoom, axis=1)

    def close(self) -> None:
        while self._engines:
            self._engines.pop().close()

    def _launch(self, seed: int) -> Any:
        if not self._arguments["map_name"]:
            return StandIn(**self._arguments, random_seed=seed)
        if not flags.FLAGS.is_parsed():  # pysc2 reads flags of its own, which only a command has parsed.
            flags.FLAGS.mark_as_parsed()
        try:
            run_configs.get()
        except (OSError, sc_process.SC2LaunchError) as error:
            raise NotInstalled(f"StarCraft II was not found ({error}). {_HOW_TO_INSTALL}") from None
        try:
            return sc2_env.SC2Env(**self._arguments, random_seed=seed)
        except (OSError, ValueError, sc_process.SC2LaunchError) as error:  # A missing map is a ValueError.
            raise NotInstalled(f"StarCraft II did not start ({error}). {_HOW_TO_INSTALL}") from None


def _find_map(name: str) -> Any:
    known = {each.lower(): each for each in maps.get_maps()}
    if name not in known:
        raise unknown("StarCraft II map", name, [*known.values(), _STAND_IN])
    return maps.get(known[name])


def _member(binding: str, name: Any, choices: Any) -> Any:
    check_type(binding, name, str, repr(next(iter(choices)).name))
    if name.strip().lower() not in choices.__members__:
        raise unknown(binding, name, choices.__members__)
    return choices[name.strip().lower()]


def _checked_size(picture: str, size: Any) -> Any:
    for side in size if isinstance(size, list | tuple) and len(size) == 2 else [size]:
        check_count(f"game.{picture}, or each of its width and height,", side, low=8, high=_MOST_SIDE)
    return size
