"""Observations that were recorded from the football engine, and a stand-in for it that replays them.

To record them anew, with the engine installed: python -m tests.football
"""

import gzip
import json
import sys
from functools import cache
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sparring.envs.football import encoding

FILE = Path(__file__).with_name("football_observations.json.gz")
SCENARIOS = ("11_vs_11_kaggle", "11_vs_11_hard_stochastic", "academy_3_vs_1_with_keeper", "academy_corner")


@cache
def recorded():
    """By scenario, a list of steps, each with every seat's raw observation."""
    return json.loads(gzip.decompress(FILE.read_bytes()))


class Replayed:
    """Ignores its actions, and ends a game at every 40th step."""

    def __init__(self, scenario, representation, number_of_right_players_agent_controls):
        self._steps, self._count = cycle(recorded().get(scenario, recorded()["11_vs_11_hard_stochastic"])), 0
        self.unwrapped = SimpleNamespace(_config={})

    def reset(self):
        return next(self._steps)

    def step(self, actions):
        self._count += 1
        return next(self._steps), 0, self._count % 40 == 0, {}

    def close(self):
        pass


def replay_engine(monkeypatch):
    scenarios = SimpleNamespace(all_scenarios=lambda: [*SCENARIOS, "11_vs_11_easy_stochastic"])
    monkeypatch.setitem(sys.modules, "gfootball", SimpleNamespace())
    monkeypatch.setitem(
        sys.modules, "gfootball.env", SimpleNamespace(create_environment=Replayed, scenario_builder=scenarios)
    )


def record(scenario):
    """Random play, of which the first step of each new situation is kept."""
    from sparring.core.specs import GameId
    from sparring.envs.registry import make_env

    env, rng, kept = make_env(GameId(f"football:{scenario}"), 1), np.random.default_rng(0), {}
    env.reset(np.ones(1, np.uint64))
    for _ in range(1500 if "11" in scenario else 300):
        masks = np.array([encoding.legal_functions(raw, False) for raw in env._seen[0]])
        raw = env._seen[0][0]
        situation = (
            raw["game_mode"],
            raw["ball_owned_team"],
            encoding.zone(*raw["ball"][:2]),
            *masks[0, 7:9],
        )
        kept.setdefault(situation, env._seen[0])
        env.step(encoding.SPEC.action.random(masks, rng))
    return [
        [{name: np.round(1 * np.asarray(value), 4).tolist() for name, value in raw.items()} for raw in step]
        for step in kept.values()
    ]


if __name__ == "__main__":
    steps = {scenario: record(scenario) for scenario in SCENARIOS}
    FILE.write_bytes(gzip.compress(json.dumps(steps).encode(), mtime=0))
