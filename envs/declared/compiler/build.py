"""Compiles a program into the one C function of `calls.py`."""

import ast
import functools
import re
import warnings
from typing import Any

import numba
from numba.core.errors import NumbaError, NumbaWarning, TypingError

from ....core.sources import parse
from .. import calls
from . import library, objects, primitives
from .constants import Constant
from .dicts import DICT_OF_LISTS
from .objects import GameType, ObjectType
from .pipeline import jit
from .program import Program
from .syntax import OURS, Refusal

_ENTRY = f"""
def ask(question, cells, argument, out, context):
    game = $open_game($game, cells, context)
    try:
        result = $answer(question, game, argument, out)
    except Exception:
        result = {calls.RAISED}
    $close_game(game)
    return result
"""
_MARK = "\x1f"  # Around the user's file, line and reason, in the message that numba passes up.


def build(program: Program, answer: str, digest: str) -> tuple[Any, str]:
    """`answer` is the source of a function of that name. Gives numba's library, and the C function's name."""
    types = {id(each): ObjectType(f"object_{digest}_{n}") for n, each in enumerate(program.owners)}
    types[id(program.game)] = game = GameType(f"game_{digest}")
    game.schema = program.schema
    ours = vars(objects) | vars(primitives) | vars(library) | {"list": list, "length": len}
    space = {f"{OURS}{name}": value for name, value in ours.items()} | program.natives
    space |= {
        "__name__": __name__,
        f"{OURS}all": Constant(types[id(program.all)]),
        f"{OURS}game": Constant(game),
    }

    def defined(node: Any, name: str, file: str) -> Any:
        node.name = f"{name}_{digest}"  # Libraries from several processes meet in one namespace.
        exec(compile(ast.Module([node], []), file, "exec"), space)
        return space[node.name]

    compiled = {
        name: _located(jit(defined(node, name, file))) for name, (node, file) in program.functions.items()
    }
    for owner in program.owners:
        kind = types[id(owner)]
        kind.constants, kind.inner = owner.constants, {k: types[id(v)] for k, v in owner.inner.items()}
        kind.methods = (
            compiled if owner is program.all else {k: compiled[v] for k, v in owner.methods.items()}
        )
        kind.properties = {name: compiled[function] for name, function in owner.properties.items()}
    answering, entry = (parse(text.replace("$", OURS)).body[0] for text in (answer, _ENTRY))
    space[f"{OURS}answer"] = jit(defined(answering, "answer", __file__))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NumbaWarning)
            function: Any = numba.cfunc(calls.SIGNATURE)(defined(entry, "ask", __file__))
    except Exception as error:  # numba raises many kinds, and the rules can still run without it.
        if found := re.search(f"{_MARK}(.*?){_MARK}(\\d+){_MARK}(.*?){_MARK}", str(error)):
            raise Refusal(found[3], int(found[2]), found[1]) from None
        raise Refusal(f"What a method gives does not compile. {_reason(error)}") from None
    return function._library, function.native_name


def _located(dispatcher: Any) -> Any:
    """Marks the innermost line of the user's at which compiling fails."""
    code, template = dispatcher.py_func.__code__, dispatcher.get_call_template

    @functools.wraps(template)
    def get_call_template(arguments: Any, keywords: Any) -> Any:
        try:
            return template(arguments, keywords)
        except Exception as error:
            if _MARK in str(error):
                raise
            place = getattr(error, "loc", None) if isinstance(error, NumbaError) else None
            lines = re.findall(rf"at {re.escape(code.co_filename)} \((\d+)\)", str(error))
            line = (
                place.line
                if place and place.filename == code.co_filename
                else [*lines, code.co_firstlineno][0]
            )
            raise TypingError(_MARK.join(["", code.co_filename, str(line), _reason(error), ""])) from None

    dispatcher.get_call_template = get_call_template
    return dispatcher


def _reason(error: Exception) -> str:
    """One line of numba's report, without the compiler's own names."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    if "re-entrant" in text:
        return "A function that calls itself does not compile: use a loop and a list."
    if "as value is forbidden" in text:
        return DICT_OF_LISTS
    if "Cannot infer the type" in text:
        return "The type of an empty list is not known: append to it in this function."
    lines = [each.strip() for each in text.splitlines() if each.strip() and not each.startswith("Failed in")]
    causes = [each.partition("Error: ")[2] for each in lines if re.match(r"\w*Error: (?!Failed in)", each)]
    reason = causes[0] if causes else " ".join(lines[:3] if "No implementation" in text else lines[:1])
    reason = re.sub(r" for '.*|<iv=None>|reflected |_[0-9a-f]{12,}\w*", "", reason).replace(
        "Cannot unify", "One value is both"
    )
    return (reason or type(error).__name__)[:300]
