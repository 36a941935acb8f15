"""Compiles a game's rules, or a player of it, to answer the questions of `calls.py`."""

import math
from collections.abc import Callable, Mapping
from textwrap import indent
from typing import Any

from .. import calls
from ..cells import HEADER, OVER
from ..driver import room_for_moves
from ..fields import CHANCE, EVERYONE, NOBODY
from ..schema import Schema
from .cache import address_of, compiler_digest
from .program import Program

Check = Callable[[int], None]  # Is given the address of code that was just compiled.
# No template may hold a comprehension: numba would then drop the writes through `out` as dead code.
_LEGAL = """
moves = {call}
if len(moves) > {room}:
    raise ValueError
for index, move in enumerate(moves):
    $pointer_to(out, "int32")[index] = $position_in({moves}, move)
return len(moves)"""
_STATUS = """
if $truth({is_over}):
    return {over}
mover = $whole({mover})
if not (0 <= mover < {seats}{others}):
    raise ValueError
return mover"""
_NUMBERS = """
if $write_numbers($pointer_to(out, "float64"), 0, {call}, {size}) != {size}:
    raise ValueError"""
_COULD_HOLD = """
for index, card in enumerate({deck}):
    $pointer_to(out, "uint8")[index] = $truth({call})"""
_PLAY_ALL = """
chosen = $no_moves(game)
for seat in range({seats}):
    waiting = $cells_of(game)[{header} + seat]
    chosen.append($item_at({moves}, max(waiting, 0)))
    if waiting < 0:
        chosen[seat] = {nobody}
{call}"""


def compile_rules(schema: Schema, shapes: Mapping[int, tuple[int, ...]], check: Check) -> int:
    """The address of `ask`. Raises `Refusal` if the rules do not compile."""
    program, methods = Program(schema), schema.methods
    moves, seats, room = program.constant(schema.moves), schema.num_seats, room_for_moves(len(schema.moves))

    def call(name: str, *arguments: str) -> str:
        program.wants(name)
        return f"$method(game, {name!r})({', '.join(['game', *arguments])})"

    move = f"$item_at({moves}, argument)"
    movers = [mover for mover, name in ((CHANCE, "chance"), (EVERYONE, "play_all")) if name in methods]
    others = "".join(f" or mover == {each}" for each in movers)
    answers = {
        f"{calls.STATUS}": _STATUS.format(
            is_over=call("is_over"), over=OVER, mover=call("mover"), seats=seats, others=others
        )
    }
    if "play" in methods:
        answers[f"{calls.PLAY}"] = call("play", move)
        answers[f"{calls.LEGAL} and argument < 0"] = _LEGAL.format(
            call=call("legal_moves"), room=room, moves=moves
        )
    if "play_all" in methods:
        answers[f"{calls.PLAY_ALL}"] = _PLAY_ALL.format(
            header=HEADER, seats=seats, moves=moves, nobody=NOBODY, call=call("play_all", "chosen")
        )
        answers[f"{calls.LEGAL}"] = _LEGAL.format(
            call=call("legal_moves_of", "argument"), room=room, moves=moves
        )
    for question, name in ((calls.START, "start"), (calls.DRAW, "chance")):
        if name in methods:
            answers[f"{question}"] = call(name, "game.rng")
    if "is_forcing" in methods:
        answers[f"{calls.IS_FORCING}"] = f"return 1 if $truth({call('is_forcing', move)}) else 0"
    if "redeal" in methods:
        answers[f"{calls.REDEAL}"] = call("redeal", "argument", "game.rng")
    if schema.constrained:
        deck = program.constant(schema.constrained.deck)
        answers[f"{calls.COULD_HOLD}"] = _COULD_HOLD.format(
            deck=deck, call=call("could_hold", "argument", "card")
        )
    for question, shape in shapes.items():
        arguments = {calls.SCORES: [], calls.MOVE_FEATURES: [move]}.get(question, ["argument"])
        answers[f"{question}"] = _NUMBERS.format(
            call=call(calls.NUMBERS[question], *arguments), size=math.prod(shape)
        )
    branches = [f"if question == {test}:\n{indent(body.strip(), '    ')}" for test, body in answers.items()]
    return _compile(program, "\n".join([*branches, "return 0"]), check)


def compile_player(schema: Schema, player: Any, check: Check) -> int:
    """The address of a function that answers `calls.CHOOSE`, by `player.choose(game)`."""
    program = Program(schema, player)
    own, moves = program.constant(player), program.constant(schema.moves)
    program.wants("choose")
    program.wants("mover")
    body = f"""
seat = $method(game, "to_move")(game)
move = $method({own}, "choose")({own}, $copy_game(game))
return $position_in({moves}, $as_move(game, move, seat))"""
    return _compile(program, body, check)


def _compile(program: Program, body: str, check: Check) -> int:
    def build() -> tuple[Any, str]:
        from .build import build  # Only a first compile should wait for it to load.

        return build(program, answer, digest)

    program.translate()
    answer = f"def answer(question, game, argument, out):\n{indent(body, '    ')}"
    digest = program.digest(answer, compiler_digest())
    lines = [(file, [each.lineno for each in node.body]) for node, file in program.functions.values()]
    return address_of(digest, repr(lines), build, check)
