"""Features, masks and rewards from the engine's raw observation, in which every side attacks toward +x."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.actions import Functions
from ...core.specs import ArraySpec, EncodingSpec

Raw = Mapping[str, Any]

FUNCTIONS = (
    "idle", "move", "long_pass", "high_pass", "short_pass", "shot",
    "sprint", "release_direction", "release_sprint", "slide", "dribble", "release_dribble",
)  # fmt: skip
IDLE, MOVE, LONG, HIGH, SHORT, SHOT, SPRINT, STOP, STOP_SPRINT, SLIDE, DRIBBLE, STOP_DRIBBLE = range(12)
ROW = 7  # Features of each other player.
# The observation's parts, in order. A smaller team is padded with rows of zeros.
PARTS = {
    "player": 29,
    "ball": 18,
    "team": 10 * ROW,
    "opponents": 11 * ROW,
    "nearest_mate": ROW,
    "nearest_opponent": ROW,
}
SPEC = EncodingSpec(
    "features",
    1,
    {"observation": ArraySpec((sum(PARTS.values()),), "float32")},
    Functions(len(FUNCTIONS), ("direction",), (8,), tuple((0,) * (name == "move") for name in FUNCTIONS)),
    masked=True,
)
_BOX_X, _BOX_Y, _MIDDLE_X, _SIDELINE, _REACH = 0.64, 0.27, 0.2, 0.42, 0.03
_NORMAL, _GOAL_KICK, _CORNER, _PENALTY = 0, 2, 4, 6
_SPRINTING, _DRIBBLING = 8, 9  # Among the sticky actions, after the eight directions.
_ZONE_VALUES = {False: (-2, -1, 0, 2, 1, 0), True: (-1, -1, 0, 1, 1, 0)}  # By `high_pass`.


def engine_action(function: int, direction: int) -> int:
    return 0 if function == IDLE else 1 + direction if function == MOVE else function + 7


def zone(x: float, y: float) -> int:
    """Own box, own side, the middle, their box, their side, or out of play."""
    if abs(y) >= _SIDELINE or abs(x) > 1:
        return 5
    if abs(x) <= _MIDDLE_X:
        return 2
    return 3 * (x > 0) + (not (abs(x) > _BOX_X and abs(y) < _BOX_Y))


def legal_functions(raw: Raw, high_pass: bool) -> np.ndarray:
    """With `high_pass`, a ball near their corner flags may only be crossed."""
    (x, y, _), mode, held, owner = (
        raw["ball"],
        raw["game_mode"],
        raw["sticky_actions"],
        raw["ball_owned_team"],
    )
    legal = np.zeros(len(FUNCTIONS), bool)
    if (mode == _GOAL_KICK and x < -0.7) or (mode == _CORNER and x > 0.9):
        legal[[IDLE, LONG, HIGH, SHORT]] = True
        return legal
    if mode == _PENALTY and x > 0.6:
        legal[[IDLE, SHOT]] = True
        return legal
    is_far = math.dist((x, y), raw["left_team"][raw["active"]]) > _REACH
    has_ball = not (owner == 1 or (owner == -1 and is_far and mode == _NORMAL))
    legal[[IDLE, MOVE, SPRINT]], legal[[LONG, HIGH, SHORT, SHOT, DRIBBLE]] = True, has_ball
    legal[SLIDE] = not has_ball and not held[_DRIBBLING]
    legal[[STOP, STOP_SPRINT, STOP_DRIBBLE]] = any(held[:8]), held[_SPRINTING], held[_DRIBBLING]
    if x < _BOX_X or abs(y) > _BOX_Y:
        legal[SHOT] = False
    elif x <= 1:
        legal[[LONG, HIGH]] = False
    if high_pass and x > 0.85 and abs(y) > 0.34:
        legal[[LONG, SHORT, SHOT, DRIBBLE]] = False
    return legal


def features(raw: Raw, legal: np.ndarray) -> np.ndarray:
    active, held, owner = raw["active"], raw["sticky_actions"], raw["ball_owned_team"]
    place, ball, flight = (
        np.array(raw["left_team"][active]),
        np.array(raw["ball"]),
        np.array(raw["ball_direction"]),
    )
    ours, theirs = _team(raw, "left_team", place), _team(raw, "right_team", place)
    mates, distance = np.delete(ours, active, axis=0), math.dist(ball[:2], place)
    parts = [
        legal[LONG:],
        place,
        ours[active, 2:5],
        np.arange(10) == raw["left_team_roles"][active],
        [distance > _REACH, ours[active, 6], held[_DRIBBLING], held[_SPRINTING]],
        ball,
        np.arange(6) == zone(ball[0], ball[1]),
        ball[:2] - place,
        20 * flight,
        [20 * math.hypot(flight[0], flight[1]), distance, owner != -1, owner == 0],
        mates.ravel(),
        np.zeros(PARTS["team"] - mates.size),
        theirs.ravel(),
        np.zeros(PARTS["opponents"] - theirs.size),
        *(team[team[:, 5].argmin()] if len(team) else np.zeros(ROW) for team in (mates, theirs)),
    ]
    return np.concatenate(parts, dtype=np.float32)


def shaped_reward(before: Raw, after: Raw, high_pass: bool) -> float:
    """5 a goal, 5 for leading at full time, a little for the ball's zone, and 1 for each yellow card."""
    wins = after["steps_left"] == 0 and lead(after) > 0
    cards = [
        np.sum(each["right_team_yellow_card"]) - np.sum(each["left_team_yellow_card"])
        for each in (before, after)
    ]
    position = _ZONE_VALUES[high_pass][zone(*after["ball"][:2])]
    return 5 * (lead(after) - lead(before)) + 5 * wins + 0.003 * position + float(cards[1] - cards[0])


def lead(raw: Raw) -> int:
    return raw["score"][0] - raw["score"][1]


def _team(raw: Raw, side: str, place: np.ndarray) -> np.ndarray:
    """(players, ROW): position, velocity, speed, distance from `place`, and tiredness."""
    positions, velocities = np.array(raw[side]), 100 * np.array(raw[f"{side}_direction"])
    speeds, distances = np.hypot(*velocities.T), np.hypot(*(positions - place).T)
    return np.column_stack([2 * positions, velocities, speeds, 2 * distances, raw[f"{side}_tired_factor"]])
