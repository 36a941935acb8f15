"""Seats a person against a player."""

import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, TextIO

import numpy as np

from ..assembly.players import Name, Player, choose_game, with_budgets
from ..core.errors import SparringError, check_count
from ..core.protocols import Env
from ..envs.registry import make_env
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
    terminal: bool | tuple[TextIO, TextIO] = False,
    host: str = "127.0.0.1",
    port: int = 0,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serves a page on which a person plays `player`, until Ctrl-C. `on_ready` is given its address.

    With `terminal` (True, or a stream to read and one to write), one game is played in text instead.
    The person takes `seat`: by default 0, or none in a game of one seat. `reveal` may give hidden cards away.
    """
    if seed is not None:
        check_count("seed", seed, low=0)
    if watch and seat is not None:
        raise SparringError("Take a seat or watch, not both.")
    named = Player.named(player, allow_changes)
    (named,) = with_budgets([named], seconds, simulations, level)
    game_id, seeds = choose_game(game, game_arguments, [named]), np.random.SeedSequence(seed)
    with closing(make_env(game_id, 1)) as env:
        spec, bot = env.spec, named.policy(env, greedy)
    if seat is None and not watch and spec.num_seats > 1 and can_be_played(spec):
        seat = 0

    def table() -> Env:
        try:
            return make_env(game_id, 1, pictures=True)
        except SparringError:  # It cannot render, so its observations are shown.
            return make_env(game_id, 1)

    def sit(seat: int | None, deal: np.random.SeedSequence | None = None) -> Sitting:
        return Sitting(table, spec, bot, seat, deal or seeds.spawn(1)[0], reveal)

    if terminal:
        with closing(sit(seat)) as sitting:
            play_in_text(sitting, *((sys.stdin, sys.stdout) if terminal is True else terminal))
        return
    import_web()
    from ..serving import web
    from ..serving.play.app import play_app

    with web.listen(host, port) as listener:
        with closing(sit(seat, seeds)) as trial:
            trial.show()  # A seat or a game that cannot be shown is refused now.
        web.run(play_app(sit, spec, named.name, seat), listener, on_ready, guard_names=True)
