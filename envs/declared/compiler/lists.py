"""Python lets one list or variable hold several types, and numba does not. These rewrites close the gap."""

import ast
import copy
from typing import Any

from .syntax import OURS, SCOPES, Node, assignments, expression, own_nodes, statements

_MAKERS = ("list", "sorted")


def is_empty(node: Node) -> bool:
    return isinstance(node, ast.List) and not node.elts


def is_list(node: Node, names: set[str]) -> bool:
    """Whether the text alone shows it, given the variables that hold lists."""
    match node:
        case ast.List() | ast.ListComp() | ast.Subscript(slice=ast.Slice()):
            return True
        case ast.Name(name):
            return name in names
        case ast.Call(ast.Name(name)):
            return name in _MAKERS
        case ast.BinOp(first, ast.Add() | ast.Mult(), second) | ast.IfExp(_, first, second):
            return is_list(first, names) or is_list(second, names)
        case ast.BoolOp(ast.Or(), values):
            return any(is_list(each, names) for each in values)
    return False


def list_variables(function: Node, inherited: set[str]) -> set[str]:
    names = set(inherited)
    for node in own_nodes(function):
        if isinstance(node, ast.Assign | ast.AnnAssign) and is_list(node.value, names):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names |= {each.id for each in targets if isinstance(each, ast.Name)}
    return names


def returns_of(function: Node) -> list[Any]:
    return [each for each in own_nodes(function) if isinstance(each, ast.Return) and each.value]


def type_empty_returns(function: Node) -> None:
    """numba finds the type of a `return []` only if that list meets the other results in one variable."""
    returns = returns_of(function)
    if len(returns) > 1 and any(is_empty(each.value) for each in returns):
        for each in returns:
            template = "$none" if is_empty(each.value) else "X if $always() else $none"
            each.value = expression(template, each, X=each.value)
        function.body[:0] = statements("$none = []", function)


def type_empty_rows(function: Node) -> set[str]:
    """The rows of `rows = [[] for ...]` get the type of what is appended to one. Gives the new variables."""
    seeds: dict[str, str] = {}
    for name, rows in assignments(own_nodes(function)):
        if isinstance(rows, ast.ListComp) and is_empty(rows.elt):
            seeds[name] = f"{OURS}row_of_{name}"
            rows.elt = expression(f"{seeds[name]}[:0]", rows)

    class Hint(ast.NodeTransformer):
        def visit_Expr(self, node: Node) -> Node:
            match node.value:
                case ast.Call(ast.Attribute(ast.Subscript(ast.Name(name)), "append"), [entry]) if (
                    name in seeds
                ):
                    never = f"if not $always(): {seeds[name]}.append(X)"
                    return [*statements(never, node, X=copy.deepcopy(entry)), node]
            return node

    Hint().visit(function)
    function.body[:0] = [statements(f"{seed} = []", function)[0] for seed in seeds.values()]
    return set(seeds.values())


class Results:
    """Converts each entry of the list that a method returns, as early as it can, so their forms may differ.

    `entry` is a template that converts X, and `empty` gives a list of that type.
    """

    def __init__(self, function: Node, entry: str, empty: str) -> None:
        self._entry, self._empty, self._count = entry, empty, 0
        self._collectors = _collectors(function)
        for node in [*own_nodes(function)]:
            match node:
                case ast.Return(value) if value:
                    node.value = self._converted(value)
                case (
                    ast.Assign([ast.Name(name)])
                    | ast.AnnAssign(ast.Name(name))
                    | ast.AugAssign(ast.Name(name))
                ):
                    if name in self._collectors and node.value:
                        node.value = self._converted(node.value)
                case ast.Call(ast.Attribute(ast.Name(name), verb), [given]) if name in self._collectors:
                    node.args = [self._one(given) if verb == "append" else self._converted(given)]

    def _one(self, node: Node) -> Node:
        return expression(self._entry, node, X=node)

    def _converted(self, node: Node) -> Node:
        match node:
            case ast.List([]) | ast.Tuple([]):
                return expression(self._empty, node)
            case ast.List(entries) | ast.Tuple(entries):
                converted: list[Node] = [
                    ast.Starred(self._converted(each.value), ast.Load())
                    if isinstance(each, ast.Starred)
                    else self._one(each)
                    for each in entries
                ]
                return ast.copy_location(ast.List(converted, ast.Load()), node)
            case ast.ListComp() | ast.GeneratorExp():
                node.elt = self._one(node.elt)
            case ast.BinOp(first, ast.Add(), second) if is_list(node, self._collectors):
                node.left, node.right = self._converted(first), self._converted(second)
            case ast.BinOp(ast.List() as first, ast.Mult()):
                node.left = self._converted(first)
            case ast.IfExp(_, first, second):
                node.body, node.orelse = self._converted(first), self._converted(second)
            case ast.BoolOp(ast.Or(), values):
                node.values = [*map(self._converted, values)]
            case ast.Name(name) if name in self._collectors:
                pass
            case _:
                self._count += 1
                name = f"$result{self._count}"
                return self._converted(expression(f"[{name} for {name} in ALL]", node, ALL=node))
        return node


def _collectors(function: Node) -> set[str]:
    """Lists that are only added to, tested for being empty, and returned."""
    harmless: set[int] = set()
    returned: set[str] = set()

    def mark_returned(node: Node) -> None:
        harmless.add(id(node))
        if isinstance(node, ast.Name):
            returned.add(node.id)
        elif isinstance(node, ast.BinOp | ast.BoolOp | ast.IfExp | ast.List | ast.Starred):
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, SCOPES) and not (
                    isinstance(node, ast.List) and isinstance(child, ast.Name)
                ):
                    mark_returned(child)

    for node in own_nodes(function):
        match node:
            case ast.Return(value) if value:
                mark_returned(value)
            case (
                ast.Assign([ast.Name() as name])
                | ast.AnnAssign(ast.Name() as name)
                | ast.AugAssign(ast.Name() as name, ast.Add())
                | ast.Call(ast.Attribute(ast.Name() as name, "append" | "extend"))
                | ast.Call(ast.Name("len"), [ast.Name() as name])
                | ast.If(ast.Name() as name)
                | ast.UnaryOp(ast.Not(), ast.Name() as name)
            ):
                harmless.add(id(name))
    used = {each.id for each in ast.walk(function) if isinstance(each, ast.Name) and id(each) not in harmless}
    return (returned & list_variables(function, set())) - used
