"""Serves players over HTTP."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..assembly.players import Name, Player, check_simulations
from ..core.errors import SparringError, check_count, import_extra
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
    simulations: int = 0,
    allow_changes: bool = False,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Answers TensorFlow Serving's REST API, and `:move`, until Ctrl-C or SIGTERM. Port 0 takes any free one.

    A model is named after its folder, and follows the versions that appear there. `greedy` and `simulations`
    are the defaults of `:move`. `on_ready` is given the address.
    """
    import_web()
    from ..serving import web
    from ..serving.service.app import MOST_SIMULATIONS, service_app

    if not players:
        raise SparringError("Name at least one player.")
    named = [Player.named(player, allow_changes) for player in players]
    check_count("simulations", simulations, low=0, high=MOST_SIMULATIONS)
    check_simulations(simulations, named)
    names = [_model_name(player) for player in named]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise SparringError(f"Two models would be named {twice[0]!r}: give their folders different names.")

    def load(player: Player) -> Version:
        make = partial(new_bot, player, game, game_arguments, seed=None)
        is_numbered = player.folder and player.folder.name.isdecimal()
        number = int(player.folder.name) if player.folder and is_numbered else 1
        version = Version(number, make, player.signature if player.folder else None, player.manifest)
        version.bot(greedy, simulations * player.searches)
        if player.folder and player.manifest:  # The first call is slow, so no client should make it.
            player.signature(read_samples(player.folder, player.manifest))
        return version

    with web.listen(host, port) as listener:
        models = [
            Model(
                name,
                load(player),
                _versions_folder(player),
                lambda folder: load(Player.named(folder, allow_changes)),
            )
            for name, player in zip(names, named, strict=True)
        ]
        web.run(service_app(models, greedy, simulations), listener, on_ready)


def import_web() -> None:
    for module in ("fastapi", "orjson", "PIL", "prometheus_client", "uvicorn"):
        import_extra(module, "serve")


def _model_name(player: Player) -> str:
    """A version's or a checkpoint's is that of its export or run."""
    if not player.path:
        return player.name.rpartition(":")[2].strip()
    path = player.path.resolve()
    if path.name.isdecimal() and not _versions_folder(player):
        path = path.parent
    return (path.parent if (path.parent / RECORD).exists() else path).name


def _versions_folder(player: Player) -> Path | None:
    """None if the user named one version."""
    return player.folder.parent if player.folder and player.folder != player.path else None
