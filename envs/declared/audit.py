"""The faults that `check` looks for in a declared game, beyond those that any game can have."""

import numpy as np

from ...core.errors import RulesError
from ...core.protocols import Fault
from . import calls
from .cells import TURN
from .engine import Engine, agree
from .schema import Schema
from .states import written
from .symmetry import Turn

_ASKED = (calls.FEATURES, calls.OBSERVE, calls.MOVE_FEATURES)


def audit(
    engine: Engine, python: Engine, turns: list[Turn], cells: np.ndarray, rng: np.random.Generator
) -> Fault | None:
    """Of (1, C) cells. `python` runs the same rules uncompiled."""
    move = rng.choice(np.flatnonzero(engine.legal(cells.copy())[0]), 1)
    fault = _changes_when_asked(engine, cells) or _leak(engine, cells, rng)
    if not fault and not agree(engine.answers(cells, move), python.answers(cells, move)):
        advice = "A compiled number has 64 bits, and a set's order is its own."
        return Fault(
            "compiled rules and Python differ",
            f"here, or after {engine.schema.moves.names[move[0]]}. {advice}",
        )
    return fault or next(filter(None, (_asymmetry(engine, each, cells, move) for each in turns)), None)


def _shown(engine: Engine, cells: np.ndarray) -> dict[str, np.ndarray]:
    """By method: all that the rules show the mover."""
    mask = engine.legal(cells)
    shown = {"legal_moves" if "play" in engine.schema.methods else "legal_moves_of": mask}
    for question in (each for each in _ASKED if each in engine.plain.shapes):
        shown[calls.NUMBERS[question]] = (
            engine.move_features(cells, mask, engine.unturned)
            if question == calls.MOVE_FEATURES
            else engine.numbers(question, cells, cells[:, TURN])
        )
    return shown


def _changes_when_asked(engine: Engine, cells: np.ndarray) -> Fault | None:
    methods = _shown(engine, asked := cells.copy())
    engine.numbers(calls.SCORES, asked, asked[:, TURN])
    if np.array_equal(asked, cells):
        return None
    what = _differing(engine.schema, cells, asked, None) or "the game's chance"
    return Fault("looking changes the state", f"one of {', '.join([*methods, 'scores'])} changed {what}.")


def _leak(engine: Engine, cells: np.ndarray, rng: np.random.Generator) -> Fault | None:
    schema, seat, seed = engine.schema, int(cells[0, TURN]), rng.bit_generator.random_raw(1)
    engine.redeal(dealt := cells.copy(), cells[:, TURN], seed)
    if names := _differing(schema, cells, dealt, seat):
        return Fault(
            "a new deal changes what a seat sees",
            f"redeal() ({schema.where('redeal')}) changes {names} for seat {seat}.",
        )
    scrambled = cells.copy()
    for slot in schema.hidden_slots:
        owned = scrambled[0, slot.first : slot.first + slot.size].reshape(len(slot.viewers), -1)
        for own, viewers in zip(owned, slot.viewers, strict=True):
            if not viewers >> seat & 1:
                own[:] = rng.integers(slot.least, slot.most + 1, len(own))
    before = _shown(engine, cells.copy())
    for other in [dealt, scrambled][: 1 + bool(schema.hidden_slots)]:
        try:
            if other is scrambled:
                engine.redeal(other, cells[:, TURN], seed)
            after = _shown(engine, other)
        except RulesError:
            continue  # Such a state may well be impossible.
        for method, given in before.items():
            if not np.array_equal(given, after[method]):
                unseen = _differing(schema, cells, other, None) or "the chance to come"
                where = f"{method}() ({schema.where(method)})"
                detail = f"{where} changes with what seat {seat} does not see of {unseen}."
                return Fault("something hidden leaks", detail)
    return None


def _asymmetry(engine: Engine, turn: Turn, cells: np.ndarray, move: np.ndarray) -> Fault | None:
    ours, theirs = cells.copy(), np.ascontiguousarray(cells[:, turn.cells])
    if np.array_equal(engine.legal(ours), engine.legal(theirs)[:, turn.moves]):
        is_alike = np.array_equal(engine.play(ours, move), engine.play(theirs, turn.moves[move]))
        drew = not np.array_equal(ours[:, :TURN], cells[:, :TURN])  # Chance need not fall alike.
        if drew or (is_alike and np.array_equal(ours[:, turn.cells], theirs)):
            return None
    detail = f"turned by the matrix {turn.matrix.tolist()}, this position has other legal moves or results."
    return Fault(
        "a symmetry does not hold", f"{detail} Only axes and parts named row and column turn with it."
    )


def _differing(schema: Schema, first: np.ndarray, second: np.ndarray, seat: int | None) -> str:
    ours, theirs = written(schema, first[0], seat), written(schema, second[0], seat)
    return ", ".join(name for name in ours if ours[name] != theirs[name])
