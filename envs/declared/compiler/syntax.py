"""Reads a function's source, and helps to rewrite it."""

import ast
import copy
import functools
import itertools
import linecache
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any

from ....core.sources import parse

OURS = "_sp_"  # Starts each name that the compiler makes up. A template writes it as $.
COMPREHENSIONS = (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp)
SCOPES = (*COMPREHENSIONS, ast.Lambda, ast.FunctionDef)
Node = Any


class Refusal(Exception):
    """Why some rules do not compile."""

    def __init__(self, reason: str, line: int = 0, file: str = "") -> None:
        super().__init__(reason)
        self.reason, self.line, self.file = reason, line, file

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}" if self.file else self.reason


def definition(function: FunctionType) -> ast.FunctionDef:
    """With no decorators or annotations, and with names that no two of its scopes share."""
    code = function.__code__
    source = function.__globals__.get("__source__") or "".join(linecache.getlines(code.co_filename))
    found = _definitions(source).get((code.co_firstlineno, code.co_name), [])
    if len(found) != 1:
        raise Refusal("The source of this function cannot be found.", code.co_firstlineno, code.co_filename)
    node = as_function(copy.deepcopy(found[0]))
    _rename(node, set())
    return node


@functools.lru_cache(maxsize=32)
def _definitions(source: str) -> dict[tuple[int, str], list[Node]]:
    found: dict[tuple[int, str], list[Node]] = {}
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            line = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            found.setdefault((line, getattr(node, "name", "<lambda>")), []).append(node)
    return found


def as_function(node: Node) -> ast.FunctionDef:
    body = [ast.copy_location(ast.Return(node.body), node)] if isinstance(node, ast.Lambda) else node.body
    for parameter in parameters(node):
        parameter.annotation = None
    function = statements("def f(): pass", node)[0]
    function.name, function.args, function.body = getattr(node, "name", "function"), node.args, body
    return function


def parameters(node: Node) -> list[ast.arg]:
    return [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]


def own_nodes(scope: Node) -> Iterator[Node]:
    """All within a scope, but not within the scopes inside it."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, SCOPES):
            yield from own_nodes(child)


def variables(scope: Node) -> set[str]:
    """Those that a scope binds."""
    return {
        node.arg if isinstance(node, ast.arg) else node.id
        for node in own_nodes(scope)
        if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    }


def assignments(nodes: Iterable[Node]) -> list[tuple[str, Node]]:
    """The variables that some statements set, each with its value."""
    pairs: list[tuple[Node, Node]] = []
    for node in nodes:
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values):
                pairs += zip(names, values, strict=True)
            case ast.Assign([name], value) | ast.AnnAssign(name, _, value) if value:
                pairs.append((name, value))
    return [(name.id, value) for name, value in pairs if isinstance(name, ast.Name)]


def names_in(node: Node) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _rename(scope: Node, taken: set[str]) -> None:
    """So that an inner scope can become a function, which is passed the outer variables by their names."""
    own = variables(scope)
    first = scope.generators[0].iter if isinstance(scope, COMPREHENSIONS) else None
    outside = {*map(id, ast.walk(first))} if first else set()  # It is evaluated in the outer scope.
    for name in sorted(own & taken):
        new = next(each for n in itertools.count() if (each := f"{name}_{n}_") not in taken | own)
        for node in ast.walk(scope):
            for key in {ast.Name: ["id"], ast.arg: ["arg"]}.get(type(node), []):
                if getattr(node, key) == name and id(node) not in outside:
                    setattr(node, key, new)
    taken |= variables(scope)
    for node in own_nodes(scope):
        if isinstance(node, SCOPES):
            _rename(node, taken)


def statements(template: str, at: Node, **parts: Node) -> list[Node]:
    """Parses a template, on the line of `at`. A name in capitals stands for a node, or for statements."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> Node:
            if node.id not in parts:
                return node
            part = parts[node.id]
            return ast.copy_location(ast.Name(part, node.ctx), at) if isinstance(part, str) else part

        def visit_Expr(self, node: ast.Expr) -> Node:
            part = parts.get(getattr(node.value, "id", ""))
            return part if isinstance(part, list) else self.generic_visit(node)

    tree = parse(template.replace("$", OURS))
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return Fill().visit(tree).body


def expression(template: str, at: Node, **parts: Node) -> Node:
    return statements(f"({template})", at, **parts)[0].value
