"""Seats a person against a player."""

import dataclasses
import functools
import importlib.metadata
import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..arena.logs import log_line
from ..assembly.players import Name, Player, choose_game, with_budgets
from ..core import files
from ..core.errors import SparringError, check_count
from ..core.levels import TOP_LEVEL
from ..core.protocols import Env, Policy
from ..core.sources import sources_checksum
from ..envs.manual import manual_of
from ..envs.registry import make_env
from ..serving.anonymity import short_name
from ..serving.play.sitting import Sitting, can_be_played
from ..serving.play.terminal import play_in_text
from .service import import_web


def play(
    player: Name,
    *,
    game: object = None,
    game_arguments: Mapping[str, Any] | None = None,
    greedy: bool = False,
    seconds: float = 0.0,
    simulations: int = 0,
    level: int | None = None,
    allow_changes: bool = False,
    seat: int | None = None,
    watch: bool = False,
    seed: int | None = None,
    reveal: bool = False,
    log: Name | None = None,
    terminal: bool | tuple[TextIO, TextIO] = False,
    host: str = "127.0.0.1",
    port: int = 0,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serves a page on which a person plays `player`, until Ctrl-C. `on_ready` is given its address.

    With `terminal` (True, or a stream to read and one to write), one game is played in text instead.
    The person takes `seat`: by default 0, or none in a game of one seat. `reveal` may give hidden cards away.
    Each game is added to the file `log`.
    """
    if seed is not None:
        check_count("seed", seed, low=0)
    if watch and seat is not None:
        raise SparringError("Take a seat or watch, not both.")
    named = Player.named(player, allow_changes)
    (named,) = with_budgets([named], seconds, simulations, level)
    game_id, seeds = choose_game(game, game_arguments, [named]), np.random.SeedSequence(seed)
    with closing(make_env(game_id, 1)) as env:
        spec, manual, advisor = env.spec, manual_of(env), _at(named, TOP_LEVEL).policy(env, greedy)
        code = sources_checksum(*env.code)
    if seat is None and not watch and spec.num_seats > 1 and can_be_played(spec):
        seat = 0
    log_path = None if log is None else files.user_path(log)
    _append(log_path, "")  # Better refused now than after a game.

    @functools.cache
    def bot(level: int | None) -> Policy:
        if (player := _at(named, level)).is_weakened:
            with closing(make_env(game_id, 1)) as env:
                return player.policy(env, greedy)
        return advisor

    def table() -> Env:
        try:
            return make_env(game_id, 1, pictures=True)
        except SparringError:  # It cannot render, so its observations are shown.
            return make_env(game_id, 1)

    def sit(seat: int | None, level: int | None, deal: np.random.SeedSequence | None = None) -> Sitting:
        check_count("The level", TOP_LEVEL if level is None else level, high=TOP_LEVEL)
        return Sitting(table, spec, bot(level), seat, deal or seeds.spawn(1)[0], reveal, advisor)

    def line(sitting: Sitting, level: int | None) -> str:
        name, player = short_name(named.plain_name or named.name), _at(named, level)
        name += f"@level={player.level}" * player.is_weakened
        players = ["person" if each == sitting.seat else name for each in range(spec.num_seats)]
        return log_line(game_id, sitting.seed, players, sitting.logged_moves, sitting.scores)

    def record(sitting: Sitting, level: int | None) -> None:
        _append(log_path, line(sitting, level))

    if terminal:
        with closing(sit(seat, None)) as sitting:
            try:
                play_in_text(sitting, manual, *((sys.stdin, sys.stdout) if terminal is True else terminal))
            finally:
                if sitting.count:
                    record(sitting, None)
        return
    import_web()
    from ..serving import web
    from ..serving.play.app import Host, play_app

    about = {"game": spec.name, "bot": Path(named.name).name or named.name, **manual._asdict()}
    about |= {"seats": spec.num_seats, "seat": seat, "playable": can_be_played(spec)}
    about["level"] = (named.level or TOP_LEVEL) if named.can_search else None
    rules = repr((importlib.metadata.version("sparring"), spec.name, game_id.arguments, code))
    with web.listen(host, port) as listener:
        with closing(sit(seat, None, seeds)) as trial:
            trial.show()  # A seat or a game that cannot be shown is refused now.
        web.run(play_app(Host(about, rules, sit, line, record)), listener, on_ready, guard_names=True)


def _at(player: Player, level: int | None) -> Player:
    return dataclasses.replace(player, level=level) if level and player.can_search else player


def _append(path: Path | None, text: str) -> None:
    """On a line of its own, even if the file's last one was left open."""
    if path:
        with files.writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as stream:
                stream.seek(max(stream.tell() - 1, 0))
                stream.write(b"\n" * (stream.read(1) not in b"\n") + text.encode())
