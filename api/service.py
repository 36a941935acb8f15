"""Serves players over HTTP."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..assembly.players import Name, Player, with_budgets
from ..core.errors import SparringError, check_count, check_number, import_extra
from ..search.budget import Budget
from ..serving.bot import Bot
from ..serving.manifest import RECORD, read_samples
from ..serving.service.models import Model, Version
from .bots import new_bot


def serve(
    *players: Name,
    host: str = "127.0.0.1",
    port: int = 8501,
    game: str | None = None,
    game_arguments: Mapping[str, Any] | None = None,
    greedy: bool = False,
    seconds: float = 0.0,
    simulations: int = 0,
    level: int | None = None,
    allow_changes: bool = False,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Answers TensorFlow Serving's REST API, and `:move`, until Ctrl-C or SIGTERM. Port 0 takes any free one.

    A model is named after its folder, and follows the versions that appear there. `greedy`, `seconds`,
    `simulations` and `level` are the defaults of `:move`. `on_ready` is given the address.
    """
    import_web()
    from ..serving import web
    from ..serving.service.app import MOST_SECONDS, MOST_SIMULATIONS, service_app

    if not players:
        raise SparringError("Name at least one player.")
    named = [Player.named(player, allow_changes) for player in players]
    named = with_budgets(named, seconds, simulations, level)
    for budget in (player.budget for player in named if player.budget):
        check_number("seconds", budget.seconds, high=MOST_SECONDS)
        check_count("simulations", budget.simulations, low=0, high=MOST_SIMULATIONS)
    names = [_model_name(player) for player in named]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise SparringError(f"Two models would be named {twice[0]!r}: give their folders different names.")

    def load(player: Player) -> Version:
        def make(greedy: bool, budget: Budget, level: int | None) -> Bot:
            plain = dataclasses.replace(player, budget=None, greedy=None, level=None)
            return new_bot(plain, game, game_arguments, greedy, budget, level, None)

        is_numbered = player.folder and player.folder.name.isdecimal()
        number = int(player.folder.name) if player.folder and is_numbered else 1
        usual = greedy if player.greedy is None else player.greedy, player.budget or Budget(), player.level
        version = Version(number, make, usual, player.signature if player.folder else None, player.manifest)
        version.bot(*usual)
        if player.folder and player.manifest:  # The first call is slow, so no client should make it.
            player.signature(read_samples(player.files, player.manifest))
        return version

    def reload(player: Player, folder: Path) -> Version:
        newer = Player.named(folder, allow_changes)
        return load(
            dataclasses.replace(newer, budget=player.budget, greedy=player.greedy, level=player.level)
        )

    with web.listen(host, port) as listener:
        models = [
            Model(name, load(player), _versions_folder(player), partial(reload, player))
            for name, player in zip(names, named, strict=True)
        ]
        web.run(service_app(models), listener, on_ready)


def import_web() -> None:
    for module in ("fastapi", "orjson", "PIL", "prometheus_client", "uvicorn"):
        import_extra(module, "serve")


def _model_name(player: Player) -> str:
    """A version's or a checkpoint's is that of its export or run."""
    if not player.path:
        return (player.plain_name or player.name).rpartition(":")[2].strip()
    path = player.path.resolve()
    if path.name.isdecimal() and not _versions_folder(player):
        path = path.parent
    return (path.parent if (path.parent / RECORD).exists() else path).name


def _versions_folder(player: Player) -> Path | None:
    """None if the user named one version."""
    return player.folder.parent if player.folder and player.folder != player.path else None
