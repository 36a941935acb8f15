"""Recorded positions, for an app to test its encoder against and for the package's page to show."""

import contextlib
import json
from typing import Any

import numpy as np

from ...core.protocols import Game, encoding_of
from ...core.records import Arrays, Rows, copied, take
from ...core.specs import MOVE_FEATURES, EncodingSpec
from ...envs.declared.game import DeclaredGame
from ...envs.declared.states import written
from ..manifest import Manifest

_POSITIONS, _MOST_ENTRIES, _DRAWS = 12, 100_000, 4


def examples_of(
    manifest: Manifest, game: Game | None, rows: Rows, moves: list[list[Any]], by_fields: bool
) -> list[dict[str, Any]]:
    """Each has a "request" for `move`, and what the game can say of the position."""
    inputs, spec, examples = manifest.inputs_of(rows), manifest.encoding, []
    size = sum(array[0].size for array in inputs.values()) * (20 if manifest.values_only else 1)
    total = len(next(iter(inputs.values())))
    for row in np.linspace(0, total - 1, min(total, _POSITIONS, max(2, _MOST_ENTRIES // size))).astype(int):
        own = take(rows, np.array([row]))
        example = {"seat": int(own.seat[0]), "moves": moves[row]} if moves else {}
        example |= _own_form(game, own) if game else {}
        example["request"] = request_of(spec, game, own, by_fields, manifest.values_only)
        examples.append(example)
    return examples


def request_of(
    spec: EncodingSpec, game: Game | None, rows: Rows, by_fields: bool, values_only: bool
) -> dict[str, Any]:
    """What an app would pass for one row."""
    request = _position(spec, game, rows, by_fields)
    if not (game and (by_fields or values_only)):
        return request | (
            {"legalMask": rows.legal_mask[0].astype(int).tolist()} if spec.masked and not values_only else {}
        )
    actions = np.flatnonzero(spec.legal_mask(rows)[0]).astype(np.int32)
    moves = encoding_of(game, spec.name).to_moves(rows.game_state.repeat(len(actions), axis=0), actions)
    names = [game.move_name(rows.game_state[0], move) for move in moves]
    if values_only:
        after = [_outcomes(spec, game, rows, move, by_fields) for move in moves]
        return request | {
            "legalMoves": [{"move": name, **each} for name, each in zip(names, after, strict=True)]
        }
    features = rows.get(f"observation_{MOVE_FEATURES}")
    return (
        request
        | {"legalMoves": names}
        | ({} if features is None else {"moveFeatures": features[0, : len(names)].tolist()})
    )


def _position(spec: EncodingSpec, game: Game | None, rows: Rows, by_fields: bool) -> dict[str, Any]:
    seat = {"seat": int(rows.seat[0])} if "seat" in rows else {}
    if not (by_fields and isinstance(game, DeclaredGame)):
        return seat | {"observation": _nested(spec, rows)}
    features = (
        {"features": rows["observation_features"][0].tolist()} if "observation_features" in rows else {}
    )
    return seat | {"state": written(game.schema, game.cells(rows.game_state[0]), seat["seat"])} | features


def _outcomes(spec: EncodingSpec, game: Game, rows: Rows, move: int, by_fields: bool) -> dict[str, Any]:
    """After any chance that follows, which is how Sparring's own games are played."""
    states = copied(rows.game_state.repeat(_DRAWS, axis=0))
    if game.has_chance():
        game.redeal(states, rows.seat.repeat(_DRAWS), np.arange(1, _DRAWS + 1, dtype=np.uint64))
    outcome, found = game.play(states, np.full(_DRAWS, move, np.int32)), []
    for draw, is_over in enumerate(outcome.terminated.tolist()):
        found.append({"points": float(outcome.reward[draw, rows.seat[0]])})
        if is_over:
            found[-1]["isOver"] = True
            continue
        own, seats = states[draw : draw + 1], game.mover(states[draw : draw + 1])
        seen = Rows(encoding_of(game, spec.name).observe(own, seats), game_state=own, seat=seats)
        found[-1] |= _position(spec, game, seen, by_fields) | {"beforeChance": False}
    return found[0] if found.count(found[0]) == _DRAWS else {"outcomes": found}


def _nested(spec: EncodingSpec, rows: Arrays) -> Any:
    """As objects, whose keys serve for a tuple's places too."""
    root: dict[Any, Any] = {}
    for name, part in spec.observation.items():
        holder, (*parents, key) = root, ("", *part.path)
        for parent in parents:
            holder = holder.setdefault(parent, {})
        if name in rows:
            holder[key] = rows[name][0].tolist()
    return root[""]


def _own_form(game: Game, rows: Rows) -> dict[str, Any]:
    state, found = rows.game_state[0], {}
    if isinstance(text := game.render(state), str):
        found["text"] = text
    if not isinstance(game, DeclaredGame) and (scene := game.scene(state, int(rows.seat[0]))):
        found["scene"] = scene
    for name, value in getattr(getattr(state, "rules", None), "__dict__", {}).items():
        with contextlib.suppress(TypeError, ValueError, AttributeError):  # Such as its source of chance.
            plain = json.loads(json.dumps(value, allow_nan=False, default=lambda array: array.tolist()))
            found.setdefault("attributes", {})[name] = plain
    return found
