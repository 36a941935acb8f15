"""Whether a stored bot fits a game as it is now."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from ..arena.fingerprint import difference, has_same_sources
from ..core.errors import SparringError, warn_once
from ..core.protocols import Env
from ..core.sources import sources_checksum
from ..core.specs import EncodingSpec
from ..envs.registry import identity, share_bots
from ..serving.manifest import Manifest

_ADVICE = "Add --allow_changes to let it play on, or train a new bot with --start_from it."


def check_fit(name: str, manifest: Manifest, env: Env, allow_changes: bool) -> bool:
    """Raises unless it may play. Gives False if it must first be adapted to other inputs or actions."""
    if not share_bots(manifest.game.name, env.spec.name):
        raise SparringError(f"{name} plays {identity(manifest.game.name)}, not {env.spec.name}.")
    stored, current = manifest.encoding, env.spec.encoding(manifest.encoding.name)
    is_adaptable = (
        manifest.labels
        and current.layout
        and not any(each.layout == "moves" for each in stored.inputs.values())
    )
    if not has_same_encoding(manifest, env):
        if not (allow_changes and is_adaptable):
            raise SparringError(
                f"{name} was trained on other observations or actions than {env.spec.name} gives now "
                f"(encoding {stored.name!r}, version {stored.version} then and {current.version} now)."
                + f" {_ADVICE}"
                * bool(is_adaptable)
            )
        logging.getLogger("sparring").warning(
            "%s plays on, and sees only the fields and cards that it knew.", name
        )
        return False
    game, fingerprint = env.game, manifest.fingerprint
    if (
        not fingerprint
        and (then := manifest.training.get("sources"))
        and sources_checksum(*env.code) not in (None, then)
    ):
        warn_once(
            (name, then),
            f"The code of {env.spec.name} has changed since {name} learned it, so it may play badly.",
        )
    # Whoever gives other arguments means another game.
    if not (
        fingerprint
        and game
        and game.rules_origin
        and _alike(game.rules_origin.arguments, manifest.game.arguments)
    ):
        return True
    if change := difference(fingerprint, game, stored.name):
        problem = f"The rules of {env.spec.name} are not those that {name} learned: {change}."
        if not (allow_changes or has_same_sources(fingerprint, game)):
            raise SparringError(f"{problem} {_ADVICE}")
        cause = (
            "It plays on." if allow_changes else "The code is the same, so its data or its chance differs."
        )
        logging.getLogger("sparring").warning("%s %s", problem, cause)
    return True


def has_same_encoding(manifest: Manifest, env: Env) -> bool:
    stored, current = manifest.encoding, env.spec.encoding(manifest.encoding.name)
    derived = [name for name, part in current.observation.items() if part.is_scaled and manifest.labels]
    return (
        (stored.version, stored.inputs, stored.action, stored.form)
        == (current.version, current.inputs, current.action, current.form)
        and manifest.action_names in (None, action_names(env, current))
        and all(manifest.labels[name] == current.layout.labels(name) for name in derived)  # type: ignore[index,union-attr]
    )


def action_names(env: Env, spec: EncodingSpec) -> list[str] | None:
    named = [each.action_names for each in env.game.encodings if each.spec == spec] if env.game else []
    return list(named[0]) if named and named[0] else None


def _alike(*arguments: Mapping[str, Any]) -> bool:
    """As JSON would store them."""
    own = [{key: value for key, value in each.items() if key != "move_limit"} for each in arguments]
    return len({json.dumps(each, sort_keys=True, default=repr, skipkeys=True) for each in own}) == 1
