"""Takes the user's paths out of a manifest, since an export may be passed on. Only files' names are kept."""

import ast
import dataclasses
import logging
import re
import shlex
from collections.abc import Mapping
from typing import Any

from .manifest import Manifest

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")


def without_paths(stored: Manifest) -> Manifest:
    for name, value in stored.game.arguments.items():
        if _shortened(value, is_path=False) != value:
            logging.getLogger("sparring").warning(
                "Warning: game.%s holds a full path. It stays in the export, which needs it to play.", name
            )
    training = dict(stored.training)
    if command := training.get("command"):
        training["command"] = shlex.join(map(_flag, shlex.split(command)))
    return dataclasses.replace(
        stored,
        game=dataclasses.replace(stored.game, name=short_name(stored.game.name, is_path=False)),
        config={name: _binding(name, value) for name, value in stored.config.items()},
        training=training,
    )


def short_name(name: str, *, is_path: bool = True) -> str:
    """Of a player or a game. Unless it `is_path`, a slash, as in "ALE/Pong-v5", does not make it one."""
    prefix = "python:" * name.strip().lower().startswith("python:")
    if not (prefix or is_path or _ABSOLUTE.match(name)):
        return name
    return prefix + re.split(r"[/\\]", name.strip()[len(prefix) :].rstrip("/\\"))[-1]


def _shortened(value: Any, is_path: bool) -> Any:
    if isinstance(value, Mapping):
        return {key: _shortened(each, is_path) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_shortened(each, is_path) for each in value)
    return short_name(value, is_path=is_path) if isinstance(value, str) else value


def _binding(name: str, text: str) -> str:
    try:
        value = ast.literal_eval(text.strip())
    except (SyntaxError, ValueError):  # It holds a reference.
        return text
    short = _shortened(
        value, name.strip() in ("Run.players", "Run.evaluation_opponent", "Run.start_from", "Run.imitate")
    )
    return text if short == value else text[: len(text) - len(text.lstrip())] + repr(short)


def _flag(word: str) -> str:
    flag, equals, value = word.partition("=")
    if flag == "--gin_bindings":
        name, is_bound, text = value.partition("=")
        return f"{flag}={name}{is_bound}{_binding(name, text)}"
    return flag + equals + short_name(value, is_path=flag in ("--start_from", "--imitate"))
