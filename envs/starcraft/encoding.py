"""Between pysc2's observations and calls, and our arrays. Every size comes from pysc2's own specs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pysc2_evolved.lib import actions, features, point

from ...core.actions import Functions
from ...core.errors import SparringError, check_type, unknown
from ...core.records import Arrays
from ...core.specs import ArraySpec, EncodingSpec

Raw = Mapping[str, Any]

_PLANES: dict[str, Any] = {"screen": features.SCREEN_FEATURES, "minimap": features.MINIMAP_FEATURES}
_POINTS = (("screen", "screen"), ("minimap", "minimap"), ("screen2", "screen"))
# Our name for each vector, and pysc2's.
_VECTORS = {
    "player": "player",
    "selection": "multi_select",
    "control_groups": "control_groups",
    "score": "score_cumulative",
}
_LOG_DIVISOR = 5.0


class Codec:
    """`planes` names, for "screen" and "minimap", those to show. None shows all."""

    def __init__(self, interface: Any, planes: Mapping[str, Sequence[str] | None]) -> None:
        specs = features.Features(interface, map_size=point.Point(256, 256))
        shapes, self._valid = specs.observation_spec(), specs.action_spec()
        self._planes = {
            f"observation_{picture}_{plane.name}": (picture, plane)
            for picture, names in planes.items()
            for plane in _chosen(picture, names)
        }
        parts = {
            name: _plane_spec(picture, plane, shapes[f"feature_{picture}"][1:])
            for name, (picture, plane) in self._planes.items()
        }
        for name, theirs in _VECTORS.items():
            size = math.prod(side or 1 for side in shapes[theirs])
            scaling = {"divisor": _LOG_DIVISOR, "logarithmic": True}
            parts[f"observation_{name}"] = ArraySpec((size,), "int32", path=(name,), **scaling)
        types, functions = self._valid.types, self._valid.functions
        action = Functions(
            len(functions),
            tuple(each.name for each in types),
            tuple(math.prod(each.sizes) for each in types),
            tuple(tuple(argument.id for argument in function.args) for function in functions),
            _POINTS,
        )
        self.spec = EncodingSpec("features", 1, parts, action, masked=True)

    def rows(self, seen: Sequence[Raw]) -> Arrays:
        rows = {name: spec.zeros(len(seen)) for name, spec in self.spec.inputs.items()}
        pictures = {name: np.array([np.asarray(raw[f"feature_{name}"]) for raw in seen]) for name in _PLANES}
        for name, (picture, plane) in self._planes.items():
            # A later version of the game may bring new unit types, and hit points beyond pysc2's scale.
            highest = plane.scale - 1 if _is_categorical(plane) else np.iinfo(rows[name].dtype).max
            np.minimum(pictures[picture][:, plane.index], highest, out=rows[name], casting="unsafe")
        for row, raw in enumerate(seen):
            selected = [*np.asarray(raw["multi_select"]), *np.asarray(raw["single_select"]), 0]
            for name, theirs in _VECTORS.items():
                rows[f"observation_{name}"][row] = (
                    selected[0] if name == "selection" else np.ravel(raw[theirs])
                )
            rows["legal_mask"][row, np.asarray(raw["available_actions"])] = True
        return rows

    def call(self, action: Sequence[int]) -> Any:
        """pysc2's call for a function and every argument. A point is (x, y), though planes are [y, x]."""
        arguments = []
        for argument in self._valid.functions[action[0]].args:
            choice = action[1 + argument.id]
            arguments.append(
                [*divmod(choice, argument.sizes[0])][::-1] if len(argument.sizes) == 2 else [choice]
            )
        return actions.FunctionCall(action[0], arguments)


def _chosen(picture: str, names: Sequence[str] | None) -> list[Any]:
    known = {plane.name: plane for plane in _PLANES[picture]}
    if names is None:
        return list(known.values())
    check_type(f"game.{picture}_planes", names, (list, tuple), "('player_relative', 'selected')")
    if not names:
        raise SparringError(f"game.{picture}_planes needs at least one plane.")
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise unknown(f"{picture} plane", name, known)
    return [known[name] for name in names]


def _plane_spec(picture: str, plane: Any, shape: Sequence[int]) -> ArraySpec:
    reading: dict[str, Any] = {"divisor": float(plane.scale - 1)}
    if _is_categorical(plane):
        reading = {"binary": True} if plane.scale == 2 else {"counts": (int(plane.scale),), "starts": (0,)}
    dtype = "uint8" if plane.scale <= 256 else "int16"
    return ArraySpec(tuple(map(int, shape)), dtype, "plane", path=(picture, plane.name), **reading)


def _is_categorical(plane: Any) -> bool:
    return plane.type.name == "CATEGORICAL"
