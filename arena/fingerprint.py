"""A few seeded games, stored with a bot, by which it notices that its game has changed."""

import json
import math
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..core.protocols import Game, encoding_of
from ..core.sources import sources_checksum

_VERSION, _GAMES, _MOST_MOVES, _MOST_ENTRIES = 1, 3, 100, 4_000_000
_SECONDS = 1.0  # A slow game has fewer moves stored, since every load plays them.
_STRIDE = (math.sqrt(5) - 1) / 2  # No two of its multiples have the same fraction.
_ASPECTS = ("observations", "legal moves", "scores or endings")


def fingerprint_of(game: Game | None, encoding: str) -> dict[str, Any] | None:
    """As JSON. Only a user's game has one, and only if its seeds reproduce it."""
    if not (game and game.rules_origin):
        return None
    next(_marks(game, encoding, 0, [], 1, np.random.default_rng(0)))  # Its first step may compile.
    spec, rng, games = encoding_of(game, encoding).spec, np.random.default_rng(0), []
    entries = sum(math.prod(part.shape) for part in spec.inputs.values())
    for seed in range(_GAMES):
        actions: list[Any] = []
        length = min(_MOST_MOVES, max(1, _MOST_ENTRIES // (_GAMES * entries)))
        marks, deadline = [], time.monotonic() + _SECONDS / _GAMES
        for mark in _marks(game, encoding, seed, actions, length, rng):
            marks.append(mark)
            if time.monotonic() > deadline:
                break
        games.append(
            {"seed": seed, "actions": json.dumps(actions), "marks": json.dumps(marks)}
        )  # A line each.
    fingerprint = {"version": _VERSION, "sources": sources_checksum(game.rules_origin.rules), "games": games}
    return None if difference(fingerprint, game, encoding) else fingerprint


def difference(fingerprint: Mapping[str, Any], game: Game, encoding: str) -> str | None:
    """Where the game first departs from its fingerprint. One of a later version finds nothing."""
    for stored in fingerprint["games"] if fingerprint["version"] == _VERSION else []:
        actions, marks = json.loads(stored["actions"]), json.loads(stored["marks"])
        for move, (then, now) in enumerate(
            zip(marks, _marks(game, encoding, stored["seed"], actions, len(marks)), strict=False)
        ):
            for aspect, (ours, size), (theirs, _) in zip(_ASPECTS, then, now, strict=True):
                if abs(ours - theirs) > 1e-6 * size:  # Machines round differently.
                    return f"its {aspect} differ at move {move + 1} of the game with seed {stored['seed']}"
    return None


def has_same_sources(fingerprint: Mapping[str, Any], game: Game) -> bool:
    now = game.rules_origin and sources_checksum(game.rules_origin.rules)
    return bool(now) and now == fingerprint.get("sources")


def _marks(
    game: Game, name: str, seed: int, actions: list[Any], length: int, rng: np.random.Generator | None = None
) -> Iterator[list[tuple[float, float]]]:
    """A mark of each aspect at each move. With `rng`, it chooses the `actions`."""
    encoding, states = encoding_of(game, name), game.start(np.array([seed], np.uint64))
    for step in range(length):
        seats = game.mover(states)
        rows = encoding.observe(states, seats)
        mask = encoding.spec.legal_mask(rows)
        if rng:
            actions.append(encoding.spec.action.random(mask, rng)[0].tolist())
        action = np.array(actions[step : step + 1])
        action = action.astype(np.float32 if action.dtype.kind == "f" else np.int32)
        marks = [_mark(*(rows[part] for part in encoding.spec.observation)), _mark(mask, seats)]
        if action.ndim == 1 and action.dtype.kind == "i" and not mask[0, action[0] :][:1].any():
            yield [*marks, _mark([])]
            return
        outcome = game.play(states, encoding.to_moves(states, action))
        yield [*marks, _mark(outcome.reward, outcome.terminated)]
        if outcome.terminated[0] or outcome.truncated[0]:
            return


def _mark(*arrays: Any) -> tuple[float, float]:
    """A weighted sum that any change or reordering alters, and how much rounding can."""
    flat = np.concatenate([np.ravel(each) for each in arrays], dtype=np.float64)
    weights = 0.5 + np.arange(1, len(flat) + 1) ** 2 * _STRIDE % 1
    return float((flat * weights).sum()), round(
        1e-3 + float(1e-6 * abs(flat).sum() + abs(flat[flat != flat.round()]).sum()), 3
    )
