"""The football engine as an Env. Each seat controls its side's active player, and both move at once."""

import importlib
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.errors import check_count, check_number, check_type, unknown
from ...core.protocols import Env, Game, Policy
from ...core.quiet import held_stderr
from ...core.records import Arrays, Outcome, Turns, View
from ...core.specs import EnvSpec
from ..chance import next_seeds
from . import encoding
from .encoding import Raw
from .pitch import draw_pitch

_SELF_PLAY = "11_vs_11_kaggle"  # Its two sides are alike.
_MATCH_TABLES = 8  # Each engine takes 57 MiB.


class FootballEnv(Env):
    """With one seat, the right side is the engine's own. Scores are goal differences.

    `approach` pays for each unit that the ball comes nearer their goal, and takes it back when it goes away.
    """

    game: Game | None = None

    def __init__(
        self,
        scenario: str,
        num_tables: int,
        pictures: bool,
        move_limit: int | None,
        /,
        seats: int | None = None,
        high_pass: bool = False,
        approach: float = 0.0,
    ) -> None:
        seats = 1 + (scenario == _SELF_PLAY) if seats is None else seats
        check_count("game.seats", seats, high=2)
        check_type("game.high_pass", high_pass, bool, "True")
        check_number("game.approach", approach)
        with held_stderr(shown_on_failure=True):  # gym warns that it is old.
            football: Any = importlib.import_module("gfootball.env")
        known = [name for name in football.scenario_builder.all_scenarios() if not name.startswith("test")]
        if scenario not in known:
            raise unknown("football scenario", scenario, known)
        self.spec = EnvSpec(
            f"football:{scenario}",
            seats,
            (encoding.SPEC,),
            _MATCH_TABLES,
            seats > 1,
            wins_above=0 if seats == 1 else None,
        )
        self.num_tables, self._move_limit, self._high_pass, self._approach = (
            num_tables,
            move_limit,
            high_pass,
            approach,
        )
        self.baselines: Mapping[str, Policy] = {}
        self.turns = Turns(*np.divmod(np.arange(num_tables * seats), seats))
        with warnings.catch_warnings(action="ignore"):  # gym also warns that the engine's wrappers are old.
            self._engines = [
                football.create_environment(
                    scenario, representation="raw", number_of_right_players_agent_controls=seats - 1
                )
                for _ in range(num_tables)
            ]

    def reset(self, seeds: np.ndarray) -> None:
        self._seeds, self._moves = seeds.copy(), np.zeros(self.num_tables, int)
        self._seen = [self._start(table) for table in range(self.num_tables)]  # By table and seat.
        self._final = list(self._seen)

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        seen = [
            (self._final if final else self._seen)[table][seat] for table, seat in zip(*turns, strict=True)
        ]
        masks = [encoding.legal_functions(raw, self._high_pass) for raw in seen]
        return {
            "observation": np.array([*map(encoding.features, seen, masks)]),
            "legal_mask": np.array(masks),
        }

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        return actions

    def step(self, moves: np.ndarray) -> Outcome:
        seats = self.spec.num_seats
        reward, score = np.zeros((2, self.num_tables, seats), np.float32)
        over, cut = np.zeros((2, self.num_tables), bool)
        self._moves += seats
        for table, own in enumerate(moves.reshape(self.num_tables, seats, 2).tolist()):
            seen, _, over[table], _ = self._engines[table].step(
                [encoding.engine_action(*move) for move in own]
            )
            for seat, (before, after) in enumerate(zip(self._seen[table], seen, strict=True)):
                score[table, seat] = encoding.lead(after) - encoding.lead(before)
                reward[table, seat] = encoding.shaped_reward(before, after, self._high_pass)
                reward[table, seat] += self._approach * (_from_goal(before) - _from_goal(after))
            cut[table] = not over[table] and self._moves[table] >= (self._move_limit or np.inf)
            self._seen[table] = self._final[table] = seen
            if over[table] or cut[table]:
                self._seeds[table : table + 1], self._moves[table] = (
                    next_seeds(self._seeds[table : table + 1]),
                    0,
                )
                self._seen[table] = self._start(table)
        return Outcome(reward, over, cut, score)

    def render(self) -> np.ndarray:
        return draw_pitch(self._seen[0][0])

    def close(self) -> None:
        for engine in self._engines:
            engine.close()

    def _start(self, table: int) -> list[Raw]:
        engine, seed = self._engines[table], int(self._seeds[table]) % 2_000_000_000
        config = engine.unwrapped._config  # There is no public way to seed a game.
        config["game_engine_random_seed"], config["reverse_team_processing"] = seed, bool(seed % 2)
        return engine.reset()


def _from_goal(raw: Raw) -> float:
    return float(np.hypot(raw["ball"][0] - 1, raw["ball"][1]))
