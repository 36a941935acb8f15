"""Exports a stored bot, with a card that gives its measured strength."""

import contextlib
import dataclasses
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from ..arena.match import MOST_GAMES, play_match
from ..arena.positions import positions_met
from ..arena.tables import EndlessGame
from ..assembly.players import Name, Player, fill_seats, open_game
from ..assembly.stored import open_saved_model
from ..core import files
from ..core.errors import NotInstalled, SparringError, check_count, unknown
from ..core.protocols import Env
from ..core.records import Arrays
from ..envs.registry import make_env
from ..serving import card, manifest
from ..serving.anonymity import short_name, without_paths

_FORMATS = ("savedmodel", "tflite")
_USUAL_GAMES, _POSITIONS, _TABLES = 1000, 1024, 8
_RUNTIME_POSITIONS = 256
_MOST_STEPS = 30_000  # An Atari game ends within 27,000.
_SEED = 2**31  # No run or match takes this one by default.


def export(
    player: Name,
    export_dir: Name,
    *,
    format: str = "savedmodel",
    quantize: bool = False,
    game: object = None,
    opponent: Name = "random",
    games: int | None = None,
    allow_changes: bool = False,
    show_progress: bool = False,
) -> Path:
    """Writes a trained player as the next numbered version in `export_dir`, and returns that folder.

    The format "tflite" adds a `model.tflite`, which must answer as the SavedModel does. For the card,
    the bot plays `games` games against `opponent`: by default 1,000, or fewer of a slow game.
    """
    if (format := format.strip().lower()) not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    if quantize and format != "tflite":
        raise SparringError("Only a TFLite model is quantised: add --format=tflite.")
    check_count("games", 0 if games is None else games, low=0, high=MOST_GAMES)
    named = dataclasses.replace(Player.trained(player), allow_changes=allow_changes)
    models = files.user_path(export_dir)
    marks = (manifest.RECORD, manifest.FILE_NAME)
    if any((folder / mark).exists() for folder in (models, models.parent) for mark in marks):
        raise SparringError(f"{models} is a run's or a bot's own folder: export to another.")

    def fill(folder: Path) -> None:
        assert named.manifest
        for name in manifest.read_manifest(named.files)[1]:
            if not name.endswith(".tflite"):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(named.files / name, folder / name)
        saved = open_saved_model(folder)  # It refuses what is unsafe, before the converter reads it.
        from ..serving.stored_values import StoredValues
        from ..serving.tflite import write_runtime, write_tflite

        inputs, lite = manifest.read_samples(folder, named.manifest), None
        try:
            strength = _strength(named, game, Player.named(opponent), games, show_progress)
            if format == "tflite" or games != 0:
                inputs = _positions(named, game, _POSITIONS if format == "tflite" else _RUNTIME_POSITIONS)
        except _OutOfReach as reason:
            strength = "It was not measured, since its game could not be played where it was exported."
            logging.getLogger("sparring").warning("The bot was not played: %s", reason)
        outputs = saved(inputs)
        if format == "tflite":
            lite = write_tflite(folder, named.manifest.encoding.action, inputs, outputs, quantize)
        signatures = saved.signatures if write_runtime(folder, named.manifest, saved, inputs) else None
        public = dataclasses.replace(without_paths(named.manifest), runtime_signatures=signatures)
        public.write(folder)  # Before the card, which its owner may edit.
        stops = public.values_only and StoredValues(folder, public).sparse().traits.stops_before_chance
        text = card.card(models.resolve().name, public, inputs, outputs, strength, lite, stops)
        (folder / card.FILE_NAME).write_text(text, encoding="utf-8")

    return files.write_version(models, fill)


class _OutOfReach(Exception):
    """The bot's game cannot be played here, which should not stop an export."""


def _strength(bot: Player, game: object, opponent: Player, games: int | None, show_progress: bool) -> str:
    if games == 0:
        return "It was not measured."
    with _game_at_hand(bot, game) as (make, env):
        rivals = [opponent.policy(env)] * (env.spec.num_seats > 1)
        players, tables = [bot.policy(env), *rivals], env.spec.match_tables
        games = games or min(_USUAL_GAMES, max(2, tables))
        seed = np.random.SeedSequence(_SEED)
        line_up = fill_seats(len(players), env)
        try:
            own, *_ = play_match(
                make, players, line_up, games, seed, tables, show_progress, most_steps=_MOST_STEPS
            ).standings
        except EndlessGame:
            return f"It was not measured: one of its games had not ended after {_MOST_STEPS:,} steps."
    against = f" against {card.quoted(short_name(opponent.name))}, with seats rotated" if rivals else ""
    interval = " (95% interval {:+.2f} to {:+.2f})".format(*own.ci95) if own.ci95 else ""
    wins = "" if own.win_rate is None else f" It won {own.win_rate:.1%} of them."
    search = " That is without search." * bot.searches
    where = f"{games:,} games of {card.quoted(env.spec.name)}{against}"
    return f"It scored {own.mean:+.2f} a game{interval} in {where}.{wins}{search}"


def _positions(bot: Player, game: object, count: int) -> Arrays:
    with (
        _game_at_hand(bot, game) as (make, env),
        closing(make(min(_TABLES, env.spec.match_tables))) as tables,
    ):
        rows = positions_met(tables, bot.policy(env), count, np.random.default_rng(_SEED))
    assert bot.manifest
    return bot.manifest.inputs_of(rows)


@contextlib.contextmanager
def _game_at_hand(bot: Player, name: object) -> Iterator[tuple[Callable[[int], Env], Env]]:
    """A maker of the bot's game, and one table of it. Only a game that the user names must be there."""
    is_open = False
    try:
        with open_game(name, None, [bot]) as game, closing(make_env(game, 1)) as env:
            bot.check_fit(env)
            is_open = True
            yield partial(make_env, game), env
    except SparringError as error:
        if name is not None or (is_open and not isinstance(error, NotInstalled)):
            raise
        raise _OutOfReach(error.message) from None
