"""Moves that the rules or a player write out, as in ("bid", 3) and "pass".

To numba each shape of move is a type of its own, and no list, variable or result may hold two. As items,
all moves have one type.
"""

import ast
from collections.abc import Iterator

from ..moves import LABEL, Form, Moves
from .syntax import OURS, Node, expression, own_nodes


def has_several_shapes(moves: Moves) -> bool:
    shapes = {
        tuple(kind.has_items and kind.names for name, kind in form.parts.items() if name != LABEL)
        for form in moves.forms
    }
    return len(shapes) + bool(moves.sets) > 1


def convert_written(function: Node, moves: Moves, constant: str) -> None:
    """Makes an item of each labelled move that a function keeps or passes on. `constant` names `moves`."""
    left = {id(each) for node in ast.walk(function) for each in _used_as_written(node)}
    listed = {id(each) for node in ast.walk(function) for each in _put_in_list(node, moves)}

    class Convert(ast.NodeTransformer):
        def visit(self, node: Node) -> Node:
            if id(node) in left:
                return node
            if id(node) in listed or any(_is_of_form(node, form) for form in moves.forms):
                return expression(f"$item_at({constant}, $position_in({constant}, X))", node, X=node)
            return self.generic_visit(node)

    Convert().visit(function)


def convert_results(function: Node, template: str) -> None:
    """Puts each move that a function may return in place of the template's X."""

    def converted(node: Node) -> Node:
        if isinstance(node, ast.IfExp):
            node.body, node.orelse = converted(node.body), converted(node.orelse)
            return node
        return expression(template, node, X=node)

    for node in [*own_nodes(function)]:
        if isinstance(node, ast.Return) and node.value:
            node.value = converted(node.value)


def _is_of_form(node: Node, form: Form) -> bool:
    if not (isinstance(node, ast.Tuple) and len(node.elts) == len(form.parts) > 1 and LABEL in form.parts):
        return False
    return _text(node.elts[0]) is not None and all(
        not isinstance(entry, ast.Starred) and _text(entry) in (None, *kind.names)
        for entry, kind in zip(node.elts, form.parts.values(), strict=True)
    )


def _text(node: Node) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _put_in_list(node: Node, moves: Moves) -> list[Node]:
    """The moves that are one word, if no other word stands beside them."""
    match node:
        case ast.List(entries) | ast.Call(ast.Attribute(_, "append"), entries):
            words = [each for each in entries if _text(each) is not None]
            return words if all(_text(each) in moves.names for each in words) else []
    return []


def _used_as_written(node: Node) -> Iterator[Node]:
    """What is only compared, looked up or taken apart, or is converted already."""
    match node:
        case ast.Compare(first, _, entries):
            yield from (each for each in (first, *entries) if isinstance(each, ast.Tuple | ast.List))
        case ast.Subscript(_, index):
            yield index
        case ast.Dict(keys):
            yield from keys
        case ast.Assign([ast.Tuple()], ast.Tuple() as value):
            yield value
        case ast.For(iter=ast.Tuple([ast.Constant(), *_]) as words):
            yield words
        case ast.Call(ast.Name(name), entries) if name == f"{OURS}as_move":
            yield from (each for each in entries if isinstance(each, ast.Tuple))
