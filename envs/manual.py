"""A game's rules in words, for a person."""

import inspect
import re
import sys
from pathlib import Path
from typing import NamedTuple

from ..core.protocols import Env

_MANUALS = Path(__file__).with_name("manuals")  # A title, perhaps the seats' names, and then the rules.
_MOST_CHARACTERS = 20_000


class Manual(NamedTuple):
    title: str
    sides: list[str]  # Each seat's name, if they have any.
    rules: list[str]  # Paragraphs.


def manual_of(env: Env) -> Manual:
    """A built-in game's own, or else from the docstring of the game's class or its file."""
    family, _, own = env.spec.name.partition(":")
    if path := next((each for each in _MANUALS.iterdir() if each.stem == family), None):
        head, *rules = _paragraphs(path.read_text(encoding="utf-8"))
        title, *sides = head.split(" | ")
        return Manual(title + f": {own}" * bool(own), sides, rules)
    if not (classes := [each for each in env.code if isinstance(each, type)]):
        return Manual(own or family, [], [])
    rules = classes[-1]
    text = rules.__doc__ or getattr(sys.modules.get(rules.__module__), "__doc__", None) or ""
    told = [each for each in _paragraphs(text[:_MOST_CHARACTERS]) if not each.startswith("sparring ")]
    return Manual(rules.__name__ if env.game else own or family, [], told)


def _paragraphs(text: str) -> list[str]:
    """Wrapped lines are joined, but for those of a list or a table."""
    parts = re.split(r"\n\s*\n", inspect.cleandoc(text))
    return [re.sub(r"\n(?! *([-*|]|\d+\.) )\s*", " ", each).strip() for each in parts if each.strip()]
