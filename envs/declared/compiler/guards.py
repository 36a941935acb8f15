"""Checks that Python makes and numba does not: a variable that was never set, and a loop that never ends."""

import ast
from typing import Any

from ..calls import MOST_LOOPS
from .syntax import OURS, Node, expression, own_nodes, parameters, statements, variables


def add_guards(function: Node) -> None:
    """To a translated function, which has no inner scopes, and assigns only to names."""
    doubts = _Doubts({each for each in variables(function) if not each.startswith(OURS)})
    doubts.block(function.body, {each.arg for each in parameters(function)})
    names = {node.id for node in doubts.uses}
    _Flags(names, {*map(id, doubts.uses)}).generic_visit(function)
    for name in sorted(names):
        function.body[:0] = statements(f"$has_{name} = False", function)
    for number, loop in enumerate([*filter(_may_be_endless, own_nodes(function))]):
        count = f"$rounds{number}"
        function.body[:0] = statements(f"{count} = 0", function)
        loop.body[:0] = statements(f"{count} += 1\nif {count} > {MOST_LOOPS}: raise ValueError", loop)


def _may_be_endless(node: Node) -> bool:
    """A `for` is, if it adds to its own list."""
    if not (isinstance(node, ast.For) and isinstance(node.iter, ast.Name)):
        return isinstance(node, ast.While)
    owners = [each.value for each in ast.walk(node) if isinstance(each, ast.Attribute)]
    return any(isinstance(each, ast.Name) and each.id == node.iter.id for each in owners)


class _Doubts:
    """Finds the uses of variables that may have no value yet."""

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self.uses: list[ast.Name] = []

    def block(self, body: list[Node], known: set[str]) -> set[str]:
        """Gives the variables that are sure to be set after it."""
        for node in body:
            if isinstance(node, ast.If | ast.While | ast.For):
                self._check(node.iter if isinstance(node, ast.For) else node.test, known)
                entered = known | _stored(node.target) if isinstance(node, ast.For) else known
                both = self.block(node.body, entered) & self.block(node.orelse, known)
                known = both if isinstance(node, ast.If) else known
            else:
                self._check(node, known)
                leaves = isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue)
                known = self._names if leaves else known.union(*map(_stored, getattr(node, "targets", [])))
        return known

    def _check(self, node: Node, known: set[str]) -> None:
        loaded = [
            each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)
        ]
        self.uses += [each for each in loaded if each.id in self._names - known]


def _stored(target: Node) -> set[str]:
    return {
        each.id for each in ast.walk(target) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
    }


class _Flags(ast.NodeTransformer):
    def __init__(self, names: set[str], uses: set[int]) -> None:
        self._names, self._uses = names, uses

    def visit_Name(self, node: ast.Name) -> Any:
        if id(node) not in self._uses:
            return node
        return expression(f"X if $required($has_{node.id}) else X", node, X=node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        self.generic_visit(node)
        if node.target.id not in self._names:
            return node
        return expression(f"(X, $has_{node.target.id} := True)[0]", node, X=node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        return [self.generic_visit(node), *self._marks(node.targets[0])]

    def visit_For(self, node: ast.For) -> Any:
        self.generic_visit(node)
        node.body[:0] = self._marks(node.target)
        return node

    def _marks(self, target: Node) -> list[Node]:
        return [
            statements(f"$has_{name} = True", target)[0] for name in sorted(_stored(target) & self._names)
        ]
