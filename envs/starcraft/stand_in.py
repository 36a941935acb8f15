"""A small game behind pysc2's interface: select the marine, then send it to one beacon after another.

It is not StarCraft II, and its scores say nothing of that game's.
"""

from typing import Any

import numpy as np
from pysc2_evolved.env import environment
from pysc2_evolved.lib import actions, features, point, units

from ...core.records import Decision, Rows, View

STEPS = 60  # Of a game.
_SPEED, _BEACON, _MARINE = 0.25, 0.1, 0.04  # A step's way and two radii. The screen is 1 x 1.
_F: Any = actions.FUNCTIONS
_ALWAYS = [
    int(each.id) for each in (_F.no_op, _F.move_camera, _F.select_point, _F.select_rect, _F.select_army)
]
_SENDING = [int(each.id) for each in (_F.Move_screen, _F.Attack_screen, _F.Smart_screen)]
_WHEN_SELECTED = [*_ALWAYS, *_SENDING, int(_F.Stop_quick.id), int(_F.HoldPosition_quick.id)]
_SELF, _NEUTRAL, _NEUTRAL_ID, _BEACON_TYPE = 1, 3, 16, 317
_PLAYER_ID, _ARMY_COUNT = 0, 8  # Entries of the vector "player".
_HEIGHT, _VISIBLE, _HIT_POINTS = 10, 2, 45


class StandIn(environment.Base):
    """Takes `SC2Env`'s arguments, and heeds the interface and the seed. A beacon that is reached pays 1."""

    def __init__(self, *, agent_interface_format: Any, random_seed: int | None = None, **unused: Any) -> None:
        specs = features.Features(agent_interface_format, map_size=point.Point(256, 256))
        self._shapes, self._valid = specs.observation_spec(), specs.action_spec()
        self._size = np.array(self._shapes["feature_screen"][:0:-1])  # Width, height.
        self._rng, self._steps = np.random.default_rng(random_seed), STEPS

    def observation_spec(self) -> Any:
        return (self._shapes,)

    def action_spec(self) -> Any:
        return (self._valid,)

    def reset(self) -> Any:
        self._marine = self._goal = self._rng.uniform(_BEACON, 1 - _BEACON, 2)
        self._is_selected, self._steps, self._score = False, 0, 0
        self._place_beacon()
        return (environment.TimeStep(environment.StepType.FIRST, 0.0, 0.0, self._observe()),)

    def step(self, actions: Any, step_mul: int | None = None) -> Any:  # type: ignore[override]
        if self._steps == STEPS:
            return self.reset()
        (call,) = actions
        self._obey(call.function, self._checked_arguments(call))
        way = self._goal - self._marine
        self._marine = self._marine + way * (_SPEED / max(_SPEED, np.hypot(*way)))
        if reward := int(np.hypot(*(self._marine - self._beacon)) < _BEACON):
            self._place_beacon()
        self._steps, self._score = self._steps + 1, self._score + reward
        kind = environment.StepType.LAST if self._steps == STEPS else environment.StepType.MID
        # No plane shows the clock, so the end is a time limit, and its discount stays 1.
        return (environment.TimeStep(kind, float(reward), 1.0, self._observe()),)

    def _checked_arguments(self, call: Any) -> dict[str, list[int]]:
        if call.function not in self._available():
            raise ValueError(f"Function {call.function} is currently not available.")
        types = self._valid.functions[call.function].args
        if [len(each) for each in call.arguments] != [len(each.sizes) for each in types]:
            raise ValueError(f"Wrong number of arguments or values: {call}.")
        for values, kind in zip(call.arguments, types, strict=True):
            if not all(0 <= value < size for value, size in zip(values, kind.sizes, strict=True)):
                raise ValueError(f"The argument {kind.name} is out of range: {call}.")
        return {kind.name: values for values, kind in zip(call.arguments, types, strict=True)}

    def _obey(self, function: int, arguments: dict[str, list[int]]) -> None:
        places = [
            (np.add(arguments[name], 0.5)) / self._size for name in ("screen", "screen2") if name in arguments
        ]
        if function == _F.select_army.id:
            self._is_selected = True
        elif function == _F.select_point.id:
            self._is_selected |= bool((abs(places[0] - self._marine) <= _MARINE + 0.5 / self._size).all())
        elif function == _F.select_rect.id:
            self._is_selected |= bool(((places[0] - self._marine) * (places[1] - self._marine) <= 0).all())
        elif function in _SENDING:
            self._goal = places[0]
        elif function not in _ALWAYS:
            self._goal = self._marine

    def _available(self) -> list[int]:
        return _WHEN_SELECTED if self._is_selected else _ALWAYS

    def _place_beacon(self) -> None:
        self._beacon = self._marine
        while np.hypot(*(self._beacon - self._marine)) < 2 * _BEACON:
            self._beacon = self._rng.uniform(_BEACON, 1 - _BEACON, 2)

    def _observe(self) -> dict[str, np.ndarray]:
        seen = {name: np.zeros(shape, np.int32) for name, shape in self._shapes.items()}
        self._draw(seen["feature_screen"], features.SCREEN_FEATURES)
        self._draw(seen["feature_minimap"], features.MINIMAP_FEATURES)
        seen["player"][[_PLAYER_ID, _ARMY_COUNT]] = 1
        seen["score_cumulative"][0], seen["game_loop"][0] = self._score, 8 * self._steps
        if self._is_selected:
            seen["single_select"] = np.array(
                [[units.Terran.Marine, _SELF, _HIT_POINTS, 0, 0, 0, 0]], np.int32
            )
        return seen | {"available_actions": np.array(self._available(), np.int32)}

    def _draw(self, picture: np.ndarray, planes: Any) -> None:
        picture[planes.height_map.index], picture[planes.visibility_map.index] = _HEIGHT, _VISIBLE
        y, x = ((np.arange(side) + 0.5) / side for side in picture.shape[1:])
        shown = [
            getattr(planes, name).index for name in ("player_relative", "player_id", "unit_type", "selected")
        ]
        for place, radius, values in [
            (self._beacon, _BEACON, (_NEUTRAL, _NEUTRAL_ID, _BEACON_TYPE, 0)),
            (self._marine, _MARINE, (_SELF, _SELF, units.Terran.Marine, self._is_selected)),
        ]:
            distance = np.hypot(x - place[0], y[:, None] - place[1])
            rows, columns = np.nonzero(distance <= max(radius, distance.min()))
            for index, value in zip(shown, values, strict=True):
                picture[index, rows, columns] = value


class BeaconSeeker:
    """Selects the army once, then sends it straight to the middle of each beacon that the screen shows."""

    view, memory_size, skips_forced_moves = View("features"), 0, False
    plane = "observation_screen_player_relative"

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        beacon = rows[self.plane] == _NEUTRAL
        cells = np.maximum(beacon.sum(axis=(1, 2)), 1)
        y, x = (np.rint((beacon * each).sum(axis=(1, 2)) / cells) for each in np.indices(beacon.shape[1:]))
        action = np.zeros((len(beacon), 1 + len(actions.TYPES)), np.int32)
        can_move = rows["legal_mask"][:, _F.Move_screen.id]
        action[:, 0] = np.where(can_move, _F.Move_screen.id, _F.select_army.id)
        action[:, 1 + actions.TYPES.screen.id] = can_move * (x + beacon.shape[2] * y)
        return Decision(action)
