"""Writes docs/bindings.md from the code: each name that gin knows, with its docstring, defaults and comments.

python -m scripts.write_bindings
"""

import ast
import dataclasses
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sparring.assembly.runtime import start_tensorflow

PAGE = Path(__file__).parent.parent / "docs" / "bindings.md"
_INTRODUCTION = """\
# Every binding

`python -m scripts.write_bindings` writes this page from the code. [Configs](configs.md) says how to use
bindings, and [Games](games.md) has each game's own, such as `game.size`. The defaults here are the code's:
`sparring config CONFIG` shows what a config makes of them. A binding with no default must be bound."""
_SECTIONS = {"training": "Runs", "agents": "Agents", "search": "Searches", "networks": "Networks"}
_FIRST = (
    "run",
    "ppo",
    "a2c",
    "alphazero",
    "td",
    "dqn",
    "actor_critic",
    "policy_value",
    "q_network",
)  # Modules.
_SHARED = {
    "LearningAgent": "all agents",
    "OnPolicyAgent": "all actor-critic agents",
    "Method": "both searches",
    "Placement": "both kinds of actors",
    "Schedule": "all schedules",
}
_SUPPLIED = {  # By the caller.
    *("spec", "specs", "seed", "game", "shape", "seats", "normalize", "pictures"),
    *("packing", "features", "traits", "by_seat"),
}


class Binding(NamedTuple):
    owner: Any  # The class or function that declares it.
    name: str
    default: str
    meaning: str


def registered() -> dict[str, Any]:
    """Sparring's own, by the names that gin files use."""
    start_tensorflow()
    from sparring.assembly.catalogue import PARTS

    return {each.__name__: each for each in PARTS}


def bindings(target: Any) -> Iterator[Binding]:
    for name, parameter in inspect.signature(target).parameters.items():
        if parameter.kind == parameter.POSITIONAL_ONLY:
            continue
        if parameter.default is not parameter.empty or (isinstance(target, type) and name not in _SUPPLIED):
            owner = target
            if dataclasses.is_dataclass(target):
                owner = next(each for each in target.__mro__ if name in inspect.get_annotations(each))
            yield Binding(owner, name, _spelt(parameter.default), _comments(owner).get(name, ""))


def page() -> str:
    targets, parts = registered(), [_INTRODUCTION]
    for folder, title in _SECTIONS.items():
        parts.append(f"## {title}")
        names = [name for name, each in targets.items() if each.__module__.split(".")[1] == folder]
        shared: dict[Any, list[str]] = {}
        for name in sorted(names, key=lambda name: _place(targets[name])):
            target = targets[name]
            bases = dict.fromkeys(each.owner for each in bindings(target) if each.owner is not target)
            links = " and ".join(f"[{_title(base)}](#{_anchor(_title(base))})" for base in bases)
            parts += [f"### {name}", _prose(target), f"It has the bindings of {links}." * bool(bases)]
            parts.append(_table([each for each in bindings(target) if each.owner is target]))
            for base in bases:
                if base not in targets.values():
                    shared.setdefault(base, []).append(name)
        for base, names in shared.items():
            rows = {
                each.name: each for name in names for each in bindings(targets[name]) if each.owner is base
            }
            parts += [f"### {_title(base)}", f"Bind these under the name in use: {', '.join(names)}."]
            parts.append(_table(list(rows.values())))
    return "\n\n".join(filter(None, parts)) + "\n"


def _place(target: Any) -> tuple[int, str, int]:
    module = target.__module__.rpartition(".")[2]
    rank = _FIRST.index(module) if module in _FIRST else len(_FIRST)
    return rank, target.__module__, inspect.getsourcelines(target)[1]


def _title(owner: type) -> str:
    return _SHARED.get(owner.__name__, owner.__name__)


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _prose(target: Any) -> str:
    """Only a docstring that someone wrote: a dataclass makes one up."""
    text = ast.get_docstring(ast.parse(inspect.getsource(target)).body[0]) or ""
    return text.replace("\n+", " +")  # Or Markdown would start a list.


def _comments(owner: Any) -> dict[str, str]:
    """For each field or parameter, the comments above it and beside it."""
    code = owner.__init__ if isinstance(owner, type) and not dataclasses.is_dataclass(owner) else owner
    found, above = {}, []
    for line in inspect.getsource(code).splitlines():
        statement, _, comment = (part.strip() for part in f" {line}".partition(" # "))
        above += [comment] * bool(comment)
        if statement:
            if match := re.match(r"(\w+): ", statement):
                found.setdefault(match[1], " ".join(above))
            above = []
    return found


def _spelt(default: Any) -> str:
    if default is inspect.Parameter.empty:
        return ""
    return f"`@{default.__name__}`" if callable(default) else f"`{default!r}`"


def _table(rows: list[Binding]) -> str:
    lines = [
        "| `{}` | {} | {} |".format(each.name, each.default, each.meaning.replace("|", r"\|"))
        for each in rows
    ]
    return "\n".join(["| binding | default | meaning |", "|---|---|---|", *lines]) if rows else ""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
