import importlib.util
import math
import sys

import numpy as np
import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.core.records import View
from sparring.envs.football import encoding
from sparring.envs.football.encoding import FUNCTIONS, SPEC
from tests.football import recorded, replay_engine
from tests.helpers import seeded_env

SEEN = [raw for steps in recorded().values() for step in steps for raw in step]
KICKS = {"long_pass", "high_pass", "short_pass"}
needs_engine = pytest.mark.skipif(
    not importlib.util.find_spec("gfootball"), reason="Run scripts/build_football.sh."
)


def plain_zone(x, y):
    tests = [x < -0.64 and abs(y) < 0.27, x < -0.2, abs(x) <= 0.2, x > 0.64 and abs(y) < 0.27, x > 0.2]
    return tests.index(True) if abs(x) <= 1 and abs(y) < 0.42 else 5


def plain_legal(raw):
    (x, y, _), mode, held, owner = (
        raw["ball"],
        raw["game_mode"],
        raw["sticky_actions"],
        raw["ball_owned_team"],
    )
    if (mode == 2 and x < -0.7) or (mode == 4 and x > 0.9):
        return {"idle"} | KICKS
    if mode == 6 and x > 0.6:
        return {"idle", "shot"}
    away = owner == 1 or (
        owner == -1 and mode == 0 and math.dist((x, y), raw["left_team"][raw["active"]]) > 0.03
    )
    barred = KICKS | {"shot", "dribble"} if away else {"slide"}
    barred |= {"slide"} if held[9] else {"release_dribble"}
    barred |= {
        name for name, on in [("release_sprint", held[8]), ("release_direction", sum(held[:8]))] if not on
    }
    barred |= {"shot"} if x < 0.64 or abs(y) > 0.27 else {"long_pass", "high_pass"} if x <= 1 else set()
    return set(FUNCTIONS) - barred


def plain_features(raw):
    me, (x, y, z), (dx, dy, dz) = raw["active"], raw["ball"], raw["ball_direction"]
    (px, py), (vx, vy) = raw["left_team"][me], raw["left_team_direction"][me]
    away, held = math.hypot(x - px, y - py), raw["sticky_actions"]
    values = [name in plain_legal(raw) for name in FUNCTIONS[2:]]
    values += [px, py, 100 * vx, 100 * vy, 100 * math.hypot(vx, vy), *np.eye(10)[raw["left_team_roles"][me]]]
    values += [away > 0.03, raw["left_team_tired_factor"][me], held[9], held[8]]
    values += [x, y, z, *np.eye(6)[plain_zone(x, y)], x - px, y - py, 20 * dx, 20 * dy, 20 * dz]
    values += [20 * math.hypot(dx, dy), away, raw["ball_owned_team"] >= 0, raw["ball_owned_team"] == 0]
    nearest = []
    for side, size in (("left_team", 10), ("right_team", 11)):
        rows = [
            [2 * a, 2 * b, 100 * u, 100 * v, 100 * math.hypot(u, v), 2 * math.hypot(a - px, b - py), tired]
            for (a, b), (u, v), tired in zip(
                raw[side], raw[f"{side}_direction"], raw[f"{side}_tired_factor"], strict=True
            )
        ]
        rows = rows[:me] + rows[me + 1 :] if size == 10 else rows
        values += [value for row in rows for value in row] + [0] * 7 * (size - len(rows))
        nearest += min(rows, key=lambda row: row[5])
    return values + nearest


def test_features_and_masks_of_recorded_observations_are_a_plain_transcriptions():
    penalty = {**SEEN[0], "game_mode": 6, "ball": [0.8, 0, 0]}
    goal_kick = {**SEEN[0], "game_mode": 2, "ball": [-0.9, 0, 0]}
    for raw in [*SEEN, penalty, goal_kick]:
        legal = encoding.legal_functions(raw, high_pass=False)
        assert set(np.array(FUNCTIONS)[legal]) == plain_legal(raw)
        np.testing.assert_allclose(encoding.features(raw, legal), plain_features(raw), atol=1e-5)
    assert len({frozenset(plain_legal(raw)) for raw in SEEN}) > 10
    assert len({plain_zone(*raw["ball"][:2]) for raw in SEEN}) >= 5


def test_the_reward_and_the_high_pass_variant():
    before = {**SEEN[0], "score": [0, 0], "ball": [0, 0, 0], "ball_owned_team": 0, "game_mode": 0}
    booked = [1, *before["right_team_yellow_card"][1:]]
    for change, expected in [
        ({"score": [1, 0]}, 5),
        ({"score": [0, 1], "steps_left": 0}, -5),
        ({"score": [1, 0], "steps_left": 0}, 10),
        ({"ball": [0.7, 0.1, 0]}, 0.006),
        ({"ball": [-0.7, 0.3, 0]}, -0.003),
        ({"right_team_yellow_card": booked}, 1),
    ]:
        assert encoding.shaped_reward(before, before | change, False) == pytest.approx(expected)
    assert encoding.shaped_reward(before, before | {"ball": [0.7, 0.1, 0]}, True) == pytest.approx(0.003)
    legal = encoding.legal_functions(before | {"ball": [0.9, 0.4, 0]}, high_pass=True)
    assert set(np.array(FUNCTIONS)[legal]) & {*KICKS, "shot", "dribble"} == {"high_pass"}


def test_a_missing_engine_and_an_unknown_scenario_are_explained(monkeypatch):
    replay_engine(monkeypatch)
    with pytest.raises(SparringError, match="Did you mean 'academy_corner'"):
        seeded_env("football:academy_korner", 1)
    monkeypatch.setitem(sys.modules, "gfootball", None)
    with pytest.raises(SparringError, match=r"run: scripts/build_football\.sh"):
        seeded_env("football:academy_corner", 1)


@needs_engine
def test_our_actions_are_the_engines():
    from gfootball.env.football_action_set import action_set_dict

    names = [str(action) for action in action_set_dict["default"]]
    assert [names[encoding.engine_action(n, 0)] for n in range(12)] == [
        {"move": "left", "slide": "sliding"}.get(name, name) for name in FUNCTIONS
    ]
    assert names[encoding.engine_action(1, 4)] == "right"


@needs_engine
@pytest.mark.slow
def test_on_the_real_engine_both_sides_attack_to_their_right_and_seeds_repeat():
    assert api.check("football:academy_empty_goal_close", games=2)["games"] >= 1
    env = seeded_env("football:11_vs_11_kaggle", 1)
    for _ in range(12):
        env.step(np.int32([[1, 4], [1, 4]]))
    seen = env.observe(View(SPEC.name), env.turns)["observation"]
    assert (seen[:, 12] > 0).all() and seen[0, 29] == pytest.approx(-seen[1, 29])
    assert env.render().shape[2] == 3
