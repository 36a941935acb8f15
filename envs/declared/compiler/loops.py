"""Spells comprehensions, and the builtins that take them, as plain loops.

Each function gives an expression, or the body of a function that computes it.
"""

import ast
import collections
import copy
import itertools
import math
from collections.abc import Callable
from typing import Any

from .lists import is_empty
from .syntax import OURS, Node, Refusal, expression, own_nodes, statements

Fresh = Callable[[], str]  # Makes up a name.
_BEST = """
$found = False
LOOP
if not $found:
    OTHERWISE
return $best
"""
_BETTER = """
$value = ENTRY
$key = KEY
if not $found:
    $best = $value
    $best_key = $key
    $found = True
elif $key {} $best_key:
    $best = $value
    $best_key = $key
"""


def looped(node: Node, inner: list[Node]) -> list[Node]:
    """A comprehension's loops and conditions, around some statements."""
    for clause in node.generators[::-1]:
        for test in clause.ifs[::-1]:
            inner = statements("if TEST: BODY", test, TEST=test, BODY=inner)
        inner = statements("for X in ALL: BODY", clause.iter, X=clause.target, ALL=clause.iter, BODY=inner)
    return inner


def comprehension(node: Node) -> list[Node]:
    if isinstance(node, ast.DictComp):
        add = statements("$out[KEY] = VALUE", node, KEY=node.key, VALUE=node.value)
        add[0].is_native = True  # numba infers a dict's type only from its own assignment.
        return statements("$out = {}\nLOOP\nreturn $out", node, LOOP=looped(node, add))
    loop = looped(node, statements("$out.append(ENTRY)", node, ENTRY=node.elt))
    result = "set($out)" if isinstance(node, ast.SetComp) else "$out"
    return statements(f"$out = []\nLOOP\nreturn {result}", node, LOOP=loop)


def starred(node: Node) -> list[Node]:
    """[a, *b]"""
    body = statements("$out = []", node)
    for entry in node.elts:
        if isinstance(entry, ast.Starred):
            body += statements("for $each in ALL: $out.append($each)", node, ALL=entry.value)
        else:
            body += statements("$out.append(ENTRY)", node, ENTRY=entry)
    return body + statements("return $out", node)


def starred_target(target: Node, entries: str) -> list[Node]:
    """a, *b = entries"""
    count = len(target.elts)
    star = next(place for place, each in enumerate(target.elts) if isinstance(each, ast.Starred))
    body = statements(f"assert $length({entries}) >= {count - 1}", target)
    for place, each in enumerate(target.elts):
        rest = f"{star}:{star + 1 - count or ''}"
        at = place if place < star else place - count if place > star else rest
        own = each.value if place == star else each
        body += statements(f"TARGET = {entries}[{at}]", target, TARGET=own)
    return body


def list_or_empty(node: ast.IfExp, fresh: Fresh) -> Node:
    """`entries if test else []`, in which numba would find no type for the empty list."""
    test, entries = ("not TEST", node.orelse) if is_empty(node.body) else ("TEST", node.body)
    template = f"[X for ONCE in (0,) if {test} for X in ALL]"
    return expression(template, node, X=fresh(), ONCE=fresh(), TEST=node.test, ALL=entries)


def transposed(node: ast.Call, fresh: Fresh) -> Node | None:
    """zip(*rows)"""
    match node.args:
        case [ast.Starred(rows)]:
            return expression("$columns([[*X] for X in ALL])", node, X=fresh(), ALL=rows)
    return None


def without_yields(function: ast.FunctionDef) -> None:
    """A generator becomes a function that returns a list."""
    if not any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(function)):
        return

    class Rewrite(ast.NodeTransformer):
        def visit_Expr(self, node: Node) -> Node:
            verb = {ast.Yield: "append", ast.YieldFrom: "extend"}.get(type(node.value))
            return statements(f"$yielded.{verb}(X)", node, X=node.value.value) if verb else node

        def visit_Return(self, node: Node) -> Node:
            return statements("return $yielded", node)

        def visit_FunctionDef(self, node: Node) -> Node:
            return node

    Rewrite().generic_visit(function)
    function.body = statements("$yielded = []\nBODY\nreturn $yielded", function, BODY=function.body)


def matched(node: ast.Match, subject: str) -> list[Node]:
    """A `match` on values, as a chain of `if`."""
    chain: list[Node] = []
    for case in node.cases[::-1]:
        options = case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
        if all(isinstance(each, ast.MatchValue) for each in options):
            values = ast.copy_location(ast.Tuple([each.value for each in options], ast.Load()), node)  # type: ignore[attr-defined]
            test = expression("X in ALL", case.pattern, X=subject, ALL=values)
        elif isinstance(case.pattern, ast.MatchAs) and not (case.pattern.name or case.pattern.pattern):
            test = expression("True", node)
        else:
            raise Refusal("A `case` compiles only with values, or with _.", case.pattern.lineno)
        test = expression("A and B", test, A=test, B=case.guard) if case.guard else test
        chain = [ast.copy_location(ast.If(test, case.body, chain), test)]
    return statements("X = VALUE", node, X=subject, VALUE=node.subject) + chain


class Builtins:
    """Each method takes the arguments of the builtin, or the standard library's function, of its name."""

    def __init__(self, at: Node, fresh: Fresh) -> None:
        self._at, self._fresh = at, fresh

    @classmethod
    def name_of(cls, function: Any) -> str | None:
        ours = (any, all, sum, min, max, next, sorted, reversed, map, filter, tuple, list)
        theirs = (
            *(itertools.product, itertools.combinations, itertools.permutations),
            *(
                itertools.chain,
                itertools.pairwise,
            ),
            *(collections.Counter, collections.deque, math.prod, math.comb),
        )
        return next((each.__name__ for each in (*ours, *theirs) if each is function), None)

    def any(self, entries: Node) -> Node:
        return self._through(entries, "if ENTRY: return True", "LOOP\nreturn False")

    def all(self, entries: Node) -> Node:
        return self._through(entries, "if not ENTRY: return False", "LOOP\nreturn True")

    def sum(self, entries: Node, start: Node = None) -> Node:
        if is_empty(start):
            return self._of(
                "[X for PART in ALL for X in PART]", X=self._fresh(), PART=self._fresh(), ALL=entries
            )
        start = start or self._of("0")
        return self._through(entries, "$sum = $sum + (ENTRY + 0)", "$sum = X\nLOOP\nreturn $sum", X=start)

    def prod(self, entries: Node) -> Node:
        return self._through(
            entries, "$product = $product * (ENTRY + 0)", "$product = 1\nLOOP\nreturn $product"
        )

    def comb(self, n: Node, k: Node) -> Node:
        return self._of("$binomial(N + 0, K + 0)", N=n, K=k)

    def next(self, entries: Node, default: Node = None) -> Node:
        if not isinstance(entries, ast.GeneratorExp):
            raise Refusal("next() compiles only on a generator expression.")
        return self._through(entries, "return ENTRY", "LOOP\nOTHERWISE", OTHERWISE=self._otherwise(default))

    def min(self, *entries: Node, key: Node = None, default: Node = None) -> Node:
        return self._best("<", entries, key, default)

    def max(self, *entries: Node, key: Node = None, default: Node = None) -> Node:
        return self._best(">", entries, key, default)

    def sorted(self, entries: Node, *, key: Node = None, reverse: Node = None) -> Node:
        return self.sort(self.list(entries), key=key, reverse=reverse)

    def sort(self, entries: Node, *, key: Node = None, reverse: Node = None) -> Node:
        name, parts = self._fresh(), {"ALL": entries, "DOWN": reverse or self._of("False")}
        keys = self.list(self.map(key, self._of(name)) if key else self._of(name))
        return self._of(f"$sort(({name} := ALL), KEYS, bool(DOWN))", KEYS=keys, **parts)

    def reversed(self, entries: Node) -> Node:
        return self._of("X[::-1]", X=self.list(entries))

    def list(self, entries: Node = None) -> Node:
        if isinstance(entries, ast.GeneratorExp | ast.ListComp):
            return entries
        return self._of("$list(X)", X=entries) if entries else self._of("[]")

    tuple = list

    def map(self, function: Node, entries: Node) -> Node:
        return self._of("(F(X) for X in ALL)", F=function, X=self._fresh(), ALL=entries)

    def filter(self, function: Node, entries: Node) -> Node:
        test = "X" if isinstance(function, ast.Constant) else "F(X)"
        return self._of(f"(X for X in ALL if {test})", F=function, X=self._fresh(), ALL=entries)

    def product(self, *factors: Node, repeat: Node = None) -> Node:
        if repeat and not isinstance(repeat, ast.Constant):
            raise Refusal("product() compiles only if its repeat is written as a number.")
        parts = dict(enumerate(copy.deepcopy(each) for each in factors * (repeat.value if repeat else 1)))  # type: ignore[operator]
        names = [self._fresh() for _ in parts]
        clauses = " ".join(f"for {name} in ALL{place}" for place, name in enumerate(names))
        return self._of(f"(({', '.join(names)},) {clauses})", **{f"ALL{n}": x for n, x in parts.items()})

    def combinations(self, entries: Node, r: Node) -> Node:
        return self._of("$combinations(ALL, K + 0)", ALL=self.list(entries), K=r)

    def permutations(self, entries: Node, r: Node = None) -> Node:
        own = self._fresh()
        count = r or self._of(f"$length({own})")
        return self._of(f"$permutations({own} := ALL, K + 0)", ALL=self.list(entries), K=count)

    def pairwise(self, entries: Node) -> Node:
        return self._of("$pairwise(ALL)", ALL=self.list(entries))

    def Counter(self, entries: Node) -> Node:
        return self._of("$tally(ALL[:])", ALL=entries)  # The slice refuses a dict, which holds counts.

    def deque(self, entries: Node = None) -> Node:
        return self.list(entries)

    def chain(self, *parts: Node) -> Node:
        joined = self._of("[]")
        joined.elts = [ast.Starred(each, ast.Load()) for each in parts]
        return joined

    def _of(self, template: str, **parts: Node) -> Node:
        return expression(template, self._at, **parts)

    def _otherwise(self, default: Node) -> Node:
        return statements("return X" if default else "raise ValueError", self._at, X=default)

    def _through(self, entries: Node, step: str, whole: str, **parts: Node) -> Node:
        if not isinstance(entries, ast.GeneratorExp | ast.ListComp):
            entries = self._of("(X for X in ALL)", X=self._fresh(), ALL=entries)
        loop = looped(entries, statements(step, self._at, ENTRY=entries.elt, **parts))
        return statements(whole, self._at, LOOP=loop, **parts)

    def _best(self, order: str, entries: Node, key: Node, default: Node) -> Node:
        if len(entries) > 1 and not key:
            best = entries[0]
            for entry in entries[1:]:
                kept, new, losing = self._fresh(), self._fresh(), {"<": ">", ">": "<"}[order]
                choice = f"{new} if ({kept} := A) {losing} ({new} := B) else {kept}"
                best = self._of(choice, A=best, B=entry)
            return best
        listed = self._of("[]")
        listed.elts = [*entries]
        value = self._of(f"F({OURS}value)" if key else "$value", F=key)
        parts = {"KEY": value, "OTHERWISE": self._otherwise(default)}
        return self._through(
            listed if len(entries) > 1 else entries[0], _BETTER.format(order), _BEST, **parts
        )
