"""Exporting a trained bot, and loading one to ask it for moves."""

import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ..core import files
from ..core.errors import SparringError, check_count, unknown
from ..envs.registry import has_rules, make_env
from ..serving import manifest
from ..serving.bot import Bot
from .players import Name, Player, check_simulations, choose_game

_FORMATS = ("savedmodel",)


def export(player: Name, export_dir: Name, *, format: str = "savedmodel") -> Path:
    """Writes a trained player as the next numbered version in `export_dir`, and returns that folder."""
    if format.lower() not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    source, models = manifest.find_bot(Path(player).expanduser()), Path(export_dir).expanduser()
    _, names = manifest.read_manifest(source)
    if any(
        (folder / name).exists()
        for folder in (models, models.parent)
        for name in ("run.json", manifest.FILE_NAME)
    ):
        raise SparringError(f"{models} is a run's or a bot's own folder: export to another.")
    versions = files.numbered_folders(models)
    target = models / str(int(versions[-1].name) + 1 if versions else 1)
    with files.new_folder(target) as folder:
        for name in [*names, manifest.FILE_NAME]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, folder / name)
    return target


def load_bot(
    player: Name,
    *,
    game: str | None = None,
    game_arguments: Mapping[str, Any] | None = None,
    greedy: bool = False,
    simulations: int = 0,
    seed: int | None = None,
) -> Bot:
    """A bot that answers `move` requests. It samples its moves unless `greedy`.

    With `simulations`, a bot that AlphaZero trained searches before each move.

    A model is a program: load only bots that you trust.
    """
    if seed is not None:
        check_count("seed", seed, low=0)
    named = Player.named(player)
    check_simulations(simulations, [named])
    own_game = named.manifest.game.name if named.manifest and game is None and not simulations else None
    if named.manifest and own_game and not (has_rules(own_game) and named.may_load_its_game):
        return Bot(named.saved_policy(greedy), named.manifest.encoding, None, seed)
    with closing(make_env(choose_game(game, game_arguments, [named]), 1)) as env:
        policy = named.policy(env, greedy, simulations)
        return Bot(policy, env.spec.encoding(policy.view.encoding), env.game, seed)
