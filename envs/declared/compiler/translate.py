"""Rewrites one function of the user's as Python that numba can compile, and that means the same."""

import ast
import builtins
import copy
import functools
import inspect
import itertools
import math
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any, Protocol

import numpy as np

from . import lists, loops
from .dicts import spell_dicts
from .guards import add_guards
from .syntax import OURS, Node, Refusal, as_function, expression, names_in, own_nodes, statements, variables

_UNKNOWN: Any = object()
_NUMBAS_OWN = (len, range, abs, int, float, round, divmod, pow, set, dict, enumerate, zip)
_ADVICE = {
    "print": "print() does not compile.",
    "random": "Only the game's own rng gives chance that a seed reproduces.",
}


class Linker(Protocol):
    """What a function may use from outside. Each method gives a name in compiled code."""

    def constant(self, value: Any) -> str: ...

    def native(self, function: Any) -> str: ...

    def function(self, function: FunctionType) -> str: ...

    def inherited(self, owner: type, name: str) -> str: ...

    def add(self, node: ast.FunctionDef, file: str) -> str: ...

    def wants(self, attribute: str) -> bool:
        """Whether it may be a method of ours or of the user's, which are then compiled."""
        ...


class Translator(ast.NodeTransformer):
    """`inner` has the functions that are defined in the enclosing ones, and `listed` their lists."""

    def __init__(
        self,
        linker: Linker,
        origin: FunctionType,
        node: ast.FunctionDef,
        inner: Mapping[str, Node] = {},
        listed: frozenset[str] = frozenset(),
        numbers: Any = None,
    ) -> None:
        self._linker, self._origin, self._node, self._inner = linker, origin, node, dict(inner)
        self._numbers = numbers or itertools.count()
        for each in own_nodes(node):
            if name := _defined(each):
                self._inner[name] = as_function(getattr(each, "value", each))
        self._locals = variables(node) - set(self._inner)
        self._lists = lists.list_variables(node, set(listed))
        self._returns_list = any(lists.is_list(each.value, self._lists) for each in lists.returns_of(node))

    def translated(self, is_outermost: bool = True) -> ast.FunctionDef:
        node = self._node
        if node.args.vararg or node.args.kwarg:
            raise Refusal("*arguments and **keywords do not compile.", node.lineno)
        lists.type_empty_returns(node)
        self._locals |= {f"{OURS}none", f"{OURS}key", *lists.type_empty_rows(node)}
        if is_outermost:
            spell_dicts(node, self._static)
        node.body, node.args = self._block(node.body), self._with_plain_defaults(node.args)
        add_guards(node)
        return ast.fix_missing_locations(node)

    def visit(self, node: Node) -> Node:
        try:
            if isinstance(node, ast.expr) and (value := self._static(node)) is not _UNKNOWN:
                return self._constant(value, node)
            return super().visit(node)
        except Refusal as refusal:
            refusal.line = refusal.line or getattr(node, "lineno", 0)
            raise

    def generic_visit(self, node: Node) -> Node:
        allowed = (ast.Expr, ast.Pass, ast.Break, ast.Continue, ast.Slice, ast.Dict, ast.keyword)
        if isinstance(node, ast.stmt | ast.expr) and not isinstance(node, allowed):
            raise Refusal(f"`{ast.unparse(node).splitlines()[0][:50]}` does not compile.")
        return super().generic_visit(node)

    # Names and constants.

    def _static(self, node: Node) -> Any:
        """The value of a literal, a global, or a module's attribute."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name not in self._locals | set(self._inner) and not name.startswith(OURS):
                cells = zip(self._origin.__code__.co_freevars, self._origin.__closure__ or (), strict=True)
                closure = {key: cell.cell_contents for key, cell in cells if key == name}
                for space in (closure, self._origin.__globals__, vars(builtins)):
                    if name in space:
                        return space[name]
                raise Refusal(f"The name {name} is not defined.")
            case ast.Attribute(owner, name) if isinstance(value := self._static(owner), ModuleType | type):
                return getattr(value, name, _UNKNOWN)
            case ast.Call(maker, [ast.Constant(str() as text)]) if self._static(maker) is float:
                return float(text) if text.lstrip("+-") == "inf" else _UNKNOWN
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                return -value
            case ast.Tuple(entries) if len(entries) > 4:  # Shorter ones are as quick to build.
                values = tuple(map(self._static, entries))
                return _UNKNOWN if any(each is _UNKNOWN for each in values) else values
        return _UNKNOWN

    def _constant(self, value: Any, at: Node) -> Node:
        if type(value) in (int, float, bool, type(None)):
            if type(value) is int and abs(value) >= 2**63:
                raise Refusal("Compiled numbers have 64 bits, and this one needs more.")
            return ast.copy_location(ast.Constant(value), at)
        if isinstance(function := _users_function(value), FunctionType):
            return expression(f"$method($all, {self._linker.function(function)!r})", at)
        if isinstance(value, type) and issubclass(value, np.generic):
            return expression(self._linker.native(value), at)
        return expression(self._linker.constant(value), at)

    def _with_plain_defaults(self, arguments: ast.arguments) -> ast.arguments:
        arguments.args += arguments.kwonlyargs
        arguments.defaults = [*map(self.visit, [*arguments.defaults, *filter(None, arguments.kw_defaults)])]
        if None in arguments.kw_defaults or not all(
            isinstance(each, ast.Constant) for each in arguments.defaults
        ):
            raise Refusal(
                "A parameter's default compiles only as a number, a flag or None.", self._node.lineno
            )
        arguments.kwonlyargs, arguments.kw_defaults = [], []
        return arguments

    def _fresh(self) -> str:
        self._locals.add(name := f"{OURS}{next(self._numbers)}")
        return name

    def visit_Name(self, node: ast.Name) -> Node:
        if node.id in self._inner:
            raise Refusal(f"{node.id} can only be called, or be a key=.")
        return node

    def visit_Attribute(self, node: ast.Attribute) -> Node:
        self._linker.wants(node.attr)
        return super().generic_visit(node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Node:
        return super().generic_visit(node)

    # Inner scopes become functions.

    def _outer_variables(self, nodes: list[Node]) -> list[str]:
        names, pending = set(), set().union(*map(names_in, nodes))
        while pending:
            names |= pending
            pending = (
                set().union(*(names_in(self._inner[each]) for each in pending & set(self._inner))) - names
            )
        bound = {  # Our own names never outlive the expression that sets them.
            each.id
            for node in nodes
            for each in ast.walk(node)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store) and each.id.startswith(OURS)
        }
        return sorted(names & self._locals - bound)

    def _lifted(self, function: Node, at: Node) -> Node:
        """A call, to which the function's own arguments may be added."""
        outer, function = self._outer_variables(function.body), copy.deepcopy(function)
        if function.name in names_in(function):
            raise Refusal("A function that calls itself does not compile: use a loop and a list.")
        outer = [each for each in outer if each not in {own.arg for own in function.args.args}]
        function.args.args[:0] = [ast.arg(each) for each in outer]
        loops.without_yields(function)
        inside = Translator(
            self._linker, self._origin, function, self._inner, frozenset(self._lists), self._numbers
        )
        name = self._linker.add(inside.translated(is_outermost=False), self._origin.__code__.co_filename)
        return expression(f"$method($all, {name!r})({', '.join(outer)})", at)

    def _computed(self, result: Node, at: Node) -> Node:
        if not isinstance(result, list):
            return self.visit(result)
        return self._lifted(statements("def loop(): BODY", at, BODY=result)[0], at)

    def visit_ListComp(self, node: Node) -> Node:
        return self._computed(loops.comprehension(node), node)

    visit_GeneratorExp = visit_SetComp = visit_DictComp = visit_ListComp

    def visit_List(self, node: Node) -> Node:
        if any(isinstance(each, ast.Starred) for each in node.elts):
            return self._computed(loops.starred(node), node)
        return super().generic_visit(node)

    visit_Tuple = visit_List

    def visit_Set(self, node: ast.Set) -> Node:
        """To numba, {9} is a set of nines."""
        entries = self.visit(ast.copy_location(ast.List(node.elts, ast.Load()), node))
        return expression(f"{self._linker.native(set)}(X)", node, X=entries)

    def visit_FunctionDef(self, node: Node) -> Node:
        return statements("pass", node)

    # Calls.

    def visit_Call(self, node: ast.Call) -> Node:
        callee = self._static(node.func)
        if callee is zip and (columns := loops.transposed(node, self._fresh)):
            return self.visit(columns)
        is_own = callee is _UNKNOWN or _users_function(callee)
        plain = node.args[:-1] if is_own and not node.keywords else node.args
        if any(isinstance(each, ast.Starred) for each in plain) or not all(k.arg for k in node.keywords):
            raise Refusal("A call compiles with no **, and with * only last, to a function of your own.")
        if name := loops.Builtins.name_of(callee):
            return self._builtin(name, node, node.args)
        if not is_own:
            return self._native(callee, node)
        match node.func:
            case ast.Lambda():
                call = self._lifted(as_function(node.func), node)
            case ast.Name(name) if name in self._inner:
                call = self._lifted(self._inner[name], node)
            case ast.Attribute(ast.Call(ast.Name("super"), []), name):
                function = self._linker.inherited(self._static(ast.Name("__class__")), name)
                first = self._origin.__code__.co_varnames[0]
                call = expression(f"$method($all, {function!r})({first})", node)
            case ast.Attribute(owner, "sort") if not self._linker.wants("sort"):
                return self._builtin("sort", node, [owner, *node.args])
            case ast.Attribute(owner, name) if callee is _UNKNOWN and self._linker.wants(name):
                own, owner = self._fresh(), self._sequence(owner)
                call = expression(f"$method({own} := X, {name!r})({own})", node, X=owner)
            case _:
                call = expression("F()", node, F=self.visit(node.func))
        each = self._iterable if getattr(node.func, "id", "") == f"{OURS}list" else self.visit
        call.args += map(each, node.args)
        call.keywords = [*map(self.visit, node.keywords)]
        return call

    def visit_Starred(self, node: ast.Starred) -> Node:
        node.value = expression("$spread(X)", node, X=self.visit(node.value))
        return node

    def _builtin(self, name: str, node: ast.Call, arguments: list[Node]) -> Node:
        spell = getattr(loops.Builtins(node, self._fresh), name)
        keywords = {each.arg or "": each.value for each in node.keywords}
        try:
            inspect.signature(spell).bind(*arguments, **keywords)
        except TypeError:
            raise Refusal(f"{name}() does not compile with these arguments.") from None
        return self._computed(spell(*arguments, **keywords), node)

    def _native(self, callee: Any, node: ast.Call, in_loop: bool = False) -> Node:
        """One of the functions that numba has."""
        if callee is bool and len(node.args) == 1:
            return self._condition(node.args[0])
        if callee is np.array:  # numba's takes no array, which is what a list or a view becomes below.
            return expression("X.copy()", node, X=self._native(np.asarray, node))
        name, module = getattr(callee, "__name__", "it"), getattr(callee, "__module__", None) or ""
        is_random = "random" in f"{module} {type(getattr(callee, '__self__', None)).__module__}"
        is_numpy = isinstance(callee, np.ufunc) or module.partition(".")[0] == "numpy"
        if is_random or not (
            is_numpy or any(callee is each for each in (*_NUMBAS_OWN, *vars(math).values()))
        ):
            raise Refusal(_ADVICE.get("random" if is_random else name, f"{name}() does not compile."))
        call, keywords = (
            expression(f"{self._linker.native(callee)}()", node),
            {k.arg: k for k in node.keywords},
        )
        if callee in (enumerate, zip, set):
            is_strict = self._static(getattr(keywords.pop("strict", None), "value", ast.Constant(False)))
            call.args = [*map(self._sequence if is_strict else self._iterable, node.args)]
            call.args += [self.visit(keywords.pop("start").value)] if "start" in keywords else []
            if is_strict and call.args:
                first = self._fresh()
                others = [expression(f"$as_long(X, {first})", node, X=each) for each in call.args[1:]]
                call.args = [expression(f"{first} := X", node, X=call.args[0]), *others]
        elif callee is len:
            call.args = [*map(self._sequence, node.args)]
        else:
            call.args = [expression("$plain(X)", node, X=self.visit(each)) for each in node.args]
            if is_numpy and call.args:
                call.args[0] = expression("$as_array(X)", node, X=call.args[0])
        call.keywords = [*map(self.visit, keywords.values())]
        # A loop's iterator lives on its function's stack, so it must not get out.
        return expression("$list(X)", node, X=call) if callee in (enumerate, zip) and not in_loop else call

    def _sequence(self, node: Node) -> Node:
        """Of something that is only read. A string is its letters."""
        if isinstance(value := self._static(node), str):
            return self._constant([*value], node)
        if isinstance(node, ast.Dict) and all(node.keys):
            pairs = [*zip(map(self._static, node.keys), map(self._static, node.values), strict=True)]
            if not any(each is _UNKNOWN for pair in pairs for each in pair):
                return self._constant(dict(pairs), node)
        if isinstance(node, ast.Tuple | ast.List):
            try:
                return self._constant(list(ast.literal_eval(node)), node)
            except ValueError:
                return self.visit(ast.copy_location(ast.List(node.elts, ast.Load()), node))
        return self.visit(node)

    def _iterable(self, node: Node) -> Node:
        if isinstance(node, ast.Call) and not any(isinstance(each, ast.Starred) for each in node.args):
            callee = self._static(node.func)
            if callee is enumerate or callee is zip:
                return self._native(callee, node, in_loop=True)
        return self._sequence(node)

    # Operators.

    def _condition(self, node: Node) -> Node:
        if isinstance(node, ast.BoolOp):
            node.values = [*map(self._condition, node.values)]
            return node
        if isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not):
            return self.visit(node)
        return expression("$truth(X)", node, X=self.visit(node))

    def _alike(self, node: Node, as_list: bool) -> Node:
        """Where a pile or a constant meets a list, it becomes one."""
        if not as_list or lists.is_empty(node) or getattr(node, "id", "").startswith(OURS):
            return self.visit(node)
        return expression("$listed(X)", node, X=self.visit(node))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Node:
        node.operand = (self._condition if isinstance(node.op, ast.Not) else self.visit)(node.operand)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Node:
        sides = node.left, node.right
        as_list = lists.is_list(node, self._lists) or any(isinstance(self._static(x), list) for x in sides)
        node.left, node.right = (self._alike(each, as_list) for each in sides)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> Node:
        if isinstance(node.op, ast.Or) and lists.is_empty(node.values[-1]):
            node.values[-2:] = [expression("[*X]", node, X=node.values[-2])]
        *firsts, result = [self._alike(each, lists.is_list(node, self._lists)) for each in node.values]
        for value in firsts[::-1]:
            own = self._fresh()
            form = (
                "{0} if $truth({0} := A) else B"
                if isinstance(node.op, ast.Or)
                else "B if $truth({0} := A) else {0}"
            )
            result = expression(form.format(own), node, A=value, B=result)
        return result

    def visit_IfExp(self, node: ast.IfExp) -> Node:
        if lists.is_empty(node.body) != lists.is_empty(node.orelse):
            return self.visit(loops.list_or_empty(node, self._fresh))
        as_list, node.test = lists.is_list(node, self._lists), self._condition(node.test)
        node.body, node.orelse = self._alike(node.body, as_list), self._alike(node.orelse, as_list)
        return node

    def visit_Compare(self, node: ast.Compare) -> Node:
        tests, left = [], self.visit(node.left)
        for place, (operator, right) in enumerate(zip(node.ops, node.comparators, strict=True)):
            if isinstance(operator, ast.In | ast.NotIn):
                if len(node.ops) > 1:
                    raise Refusal("`in` does not compile in a chain of comparisons.")
                test = self._membership(left, right)
                return expression("not X", node, X=test) if isinstance(operator, ast.NotIn) else test
            right, own = self.visit(right), self._fresh()
            right = expression(f"{own} := X", node, X=right) if place + 1 < len(node.ops) else right
            if template := {ast.Eq: "$equal(A, B)", ast.NotEq: "not $equal(A, B)"}.get(type(operator)):
                tests.append(expression(template, node, A=left, B=right))
            else:
                tests.append(ast.copy_location(ast.Compare(left, [operator], [right]), node))
            left = expression(own, node)
        return functools.reduce(lambda a, b: expression("A and B", node, A=a, B=b), tests)

    def _membership(self, value: Node, container: Node) -> Node:
        entries = container.elts if isinstance(container, ast.Tuple | ast.List | ast.Set) else []
        if not entries or any(isinstance(each, ast.Starred) for each in entries):
            return expression("$contains(X, ALL)", container, X=value, ALL=self.visit(container))
        own = self._fresh()
        values = [expression(f"{own} := X", container, X=value), *[own] * len(entries)]
        tests = [
            expression("$equal(A, B)", b, A=a, B=self.visit(b)) for a, b in zip(values, entries, strict=False)
        ]
        return functools.reduce(lambda a, b: expression("A or B", container, A=a, B=b), tests)

    def visit_Subscript(self, node: ast.Subscript) -> Node:
        owner = self._sequence(node.value)
        if not _has_slice(node):
            return expression("$get(X, AT)", node, X=owner, AT=self.visit(node.slice))
        node.value, node.slice = expression("$sliceable(X)", node, X=owner), self.visit(node.slice)
        return node

    # Statements.

    def _block(self, body: list[Node]) -> list[Node]:
        results = [
            self.visit(each)
            for each in body
            if not isinstance(getattr(each, "value", 0), ast.Constant) or not isinstance(each, ast.Expr)
        ]
        flat = [each for result in results for each in (result if isinstance(result, list) else [result])]
        return flat or (statements("pass", body[0]) if body else [])

    def _assigned(self, target: Node, value: Node) -> list[Node]:
        """Of a value that is translated already."""
        if isinstance(target, ast.Name):
            return statements("X = VALUE", target, X=target.id, VALUE=value)
        if isinstance(target, ast.Tuple | ast.List) and any(isinstance(x, ast.Starred) for x in target.elts):
            own = self._fresh()
            body = statements(f"{own} = $list(X)", target, X=value)
            return body + self._block(loops.starred_target(target, own))
        if isinstance(target, ast.Tuple | ast.List):
            names = [self._fresh() for _ in target.elts]
            body = statements(f"{', '.join(names)}, = $unpacked(X, {len(names)})", target, X=value)
            for each, name in zip(target.elts, names, strict=True):
                body += self._assigned(each, expression(name, target))
            return body
        own, owner = self._fresh(), self.visit(target.value)  # Python computes the value first.
        if isinstance(target, ast.Attribute):
            store, index = f"$set_field(X, {target.attr!r}, {own})", None
        elif ast.dump(target.slice) == ast.dump(ast.Slice()):
            store, index = f"$put_all(X, {own})", None
        else:
            store = f"X[AT] = {own}" if _has_slice(target) else f"$put(X, AT, {own})"
            index = self.visit(target.slice)
        return statements(f"{own} = VALUE\n{store}", target, VALUE=value, X=owner, AT=index)

    def visit_Assign(self, node: Node) -> Node:
        if _defined(node) or not node.value:
            return statements("pass", node)
        targets, value = getattr(node, "targets", None) or [node.target], node.value
        if getattr(node, "is_native", False):
            targets[0].slice, node.value = self.visit(targets[0].slice), self.visit(value)
            return node
        pairs = [(targets, value)]
        if all(isinstance(each, ast.Tuple) for each in (*targets, value)) and len(targets) == 1:
            is_plain = not any(isinstance(each, ast.Starred) for each in (*value.elts, *targets[0].elts))
            if is_plain and len(targets[0].elts) == len(value.elts):
                pairs = [([each], own) for each, own in zip(targets[0].elts, value.elts, strict=True)]
        computed, stored = [], []
        for own_targets, own_value in pairs:
            as_list = any(getattr(each, "id", None) in self._lists for each in own_targets)
            own, result = self._fresh(), self._alike(own_value, as_list)
            if len(pairs) == len(own_targets) == 1:
                return self._assigned(own_targets[0], result)
            computed += statements(f"{own} = X", node, X=result)
            stored += [line for each in own_targets for line in self._assigned(each, expression(own, node))]
        return computed + stored

    visit_AnnAssign = visit_Assign

    def visit_AugAssign(self, node: ast.AugAssign) -> Node:
        target, body = node.target, []
        if isinstance(target, ast.Name):
            if isinstance(node.op, ast.Add) and (
                target.id in self._lists or lists.is_list(node.value, self._lists)
            ):
                return statements(f"{target.id}.extend(X)", node, X=self._alike(node.value, True))
            node.value = self.visit(node.value)
            return [*statements(target.id, node), node]  # The first lets a guard see the use.
        for key in ["value", *["slice"] * (isinstance(target, ast.Subscript) and not _has_slice(target))]:
            own = self._fresh()
            body += statements(f"{own} = X", node, X=self.visit(getattr(target, key)))
            setattr(target, key, expression(own, node))
        read = copy.deepcopy(target)
        read.ctx = ast.Load()
        return body + self._assigned(
            target, self.visit(ast.copy_location(ast.BinOp(read, node.op, node.value), node))
        )

    def visit_Delete(self, node: ast.Delete) -> Node:
        if not all(isinstance(each, ast.Subscript) for each in node.targets):
            raise Refusal("`del` compiles only on the entries of a list.")
        node.targets = [ast.NodeTransformer.generic_visit(self, each) for each in node.targets]  # type: ignore[assignment]
        return node

    def visit_For(self, node: ast.For) -> Node:
        own, node.iter = self._fresh(), self._iterable(node.iter)
        node.body = self._assigned(node.target, expression(own, node)) + self._block(node.body)
        node.target, node.orelse = (
            ast.copy_location(ast.Name(own, ast.Store()), node),
            self._block(node.orelse),
        )
        return node

    def visit_If(self, node: Node) -> Node:
        node.test, node.body, node.orelse = (
            self._condition(node.test),
            self._block(node.body),
            self._block(node.orelse),
        )
        return node

    visit_While = visit_If

    def visit_Match(self, node: ast.Match) -> Node:
        return self._block(loops.matched(node, self._fresh()))

    def visit_Return(self, node: ast.Return) -> Node:
        node.value = node.value and self._alike(node.value, self._returns_list)
        return node

    def visit_Raise(self, node: ast.Raise) -> Node:
        """The message comes later, from playing the same step in plain Python."""
        return statements("raise ValueError", node)

    def visit_Assert(self, node: ast.Assert) -> Node:
        return statements("if not X: raise ValueError", node, X=self._condition(node.test))


def _defined(node: Node) -> str | None:
    """The name of the function that a statement defines."""
    match node:
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)], ast.Lambda()):
            return name
    return None


def _has_slice(node: ast.Subscript) -> bool:
    return any(isinstance(each, ast.Slice) for each in getattr(node.slice, "elts", [node.slice]))


def _users_function(value: Any) -> FunctionType | None:
    """Less a cache or numba's own decorator."""
    value = getattr(value, "py_func", None) or value if callable(value) else None
    value = value.__wrapped__ if hasattr(value, "cache_info") else value  # type: ignore[union-attr]
    is_library = getattr(value, "__module__", None) and value.__module__.partition(".")[0] in (
        "numpy",
        "random",
        "copy",
    )
    return value if isinstance(value, FunctionType) and not is_library else None
