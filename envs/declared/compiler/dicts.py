"""Dicts that start empty, and those that count: `Counter` and `defaultdict`."""

import ast
import copy
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from .syntax import Node, Refusal, assignments, expression, statements

DICT_OF_LISTS = "A dict of lists or sets does not compile: use a list of lists."


def spell_dicts(function: Node, static: Callable[[Node], Any]) -> None:
    """As plain dicts whose types numba can find. `static` gives what a global name stands for."""
    zeros: dict[str, str] = {}  # Of the variables that count: what a missing key gives.
    reads: dict[str, str] = {}  # And the method that reads it so.
    empty: set[str] = set()
    made_empty: set[int] = set()
    for name, made in assignments(ast.walk(function)):
        maker = static(made.func) if isinstance(made, ast.Call) else None
        if maker is defaultdict:
            zeros[name], reads[name] = _zero(made, static), "setdefault"
        elif maker is Counter:
            zeros[name], reads[name] = "0", "get"
        is_bare = (maker is dict or maker is Counter) and not (made.args or made.keywords)
        if maker is defaultdict or is_bare or (isinstance(made, ast.Dict) and not made.keys):
            empty.add(name)
            made_empty.add(id(made))

    class Spell(ast.NodeTransformer):
        def visit_Call(self, node: Any) -> Node:
            match node:
                case ast.Call(ast.Attribute(_, "setdefault"), [_, ast.List()]):
                    raise Refusal(DICT_OF_LISTS, node.lineno)
            return expression("{}", node) if id(node) in made_empty else self.generic_visit(node)

        def visit_Subscript(self, node: Any) -> Node:
            self.generic_visit(node)
            if not (isinstance(node.ctx, ast.Load) and (name := _owner(node)) in zeros):
                return node
            return expression(f"{name}.{reads[name]}(KEY, {zeros[name]})", node, KEY=node.slice)

        def visit_Attribute(self, node: Any) -> Node:
            if node.attr == "update" and reads.get(getattr(node.value, "id", "")) == "get":
                raise Refusal("A Counter's update() does not compile: add in a loop.", node.lineno)
            return self.generic_visit(node)

        def visit_Assign(self, node: Any) -> Node:
            target: Node = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
            self.generic_visit(node)
            name, before = _owner(target), []
            if name in empty:
                value = expression(zeros[name], node) if name in zeros else _first_value(name, node.value)
                before += _type_hint(target, value)
            if name in zeros and isinstance(node, ast.AugAssign):
                before += statements(
                    f"$key = KEY\n{name}.setdefault($key, {zeros[name]})", node, KEY=target.slice
                )
                target.slice = expression("$key", node)
            return [*before, node]

        visit_AugAssign = visit_Assign

    Spell().visit(function)


def _zero(made: Any, static: Callable[[Node], Any]) -> str:
    kinds = [*map(static, made.args)]
    if len(kinds) != 1 or not any(kinds[0] is each for each in (int, float, bool)):
        raise Refusal(DICT_OF_LISTS, made.lineno)
    return repr(kinds[0]())


def _owner(node: Node) -> str:
    return node.value.id if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name) else ""


def _first_value(name: str, value: Node) -> Node:
    """Of `counts[key] = counts.get(key, 0) + 1`, the 0."""
    for node in ast.walk(value):
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner), "get"), [_, default]) if owner == name:
                return default
    return value


def _type_hint(target: Node, value: Node) -> list[Node]:
    """numba infers a dict's type only from its own assignment. This one never runs."""
    key, value = copy.deepcopy(target.slice), copy.deepcopy(value)
    hint = statements(f"if not $always(): {_owner(target)}[KEY] = VALUE", target, KEY=key, VALUE=value)
    hint[0].body[0].is_native = True
    return hint
