"""Exports a stored bot, with a card that gives its measured strength."""

import contextlib
import dataclasses
import logging
import shutil
from pathlib import Path

from ..arena.match import MOST_GAMES, Standing
from ..arena.tables import EndlessGame
from ..assembly.fit import has_same_encoding
from ..assembly.players import Name, Player
from ..assembly.stored import open_saved_model
from ..assembly.trials import MOST_STEPS, Trials, opened_trials
from ..core import files
from ..core.errors import NotInstalled, SparringError, check_count, import_extra, unknown
from ..core.records import Rows
from ..serving import card, manifest
from ..serving.anonymity import short_name, without_paths

_FORMATS = ("savedmodel", "tflite", "onnx", "web")
_POSITIONS, _RUNTIME_POSITIONS = 1024, 256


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

    The formats "tflite", "onnx" and "web" add their files to the SavedModel, and must answer as it does. For
    the card, the bot plays `games` games against `opponent`: by default 1,000, or fewer of a slow game. With
    100 or more, its levels are measured too.
    """
    if (format := format.strip().lower()) not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    if quantize and format != "tflite":
        raise SparringError("Only a TFLite model is quantised: add --format=tflite.")
    if format == "onnx":
        import_extra("onnxruntime", "onnx")  # Before the games are played.
    check_count("games", 0 if games is None else games, low=0, high=MOST_GAMES)
    named = dataclasses.replace(Player.trained(player), allow_changes=allow_changes)
    models = files.user_path(export_dir)
    marks = (manifest.RECORD, manifest.FILE_NAME)
    if any((folder / mark).exists() for folder in (models, models.parent) for mark in marks):
        raise SparringError(f"{models} is a run's or a bot's own folder: export to another.")

    def fill(folder: Path) -> None:
        assert named.manifest
        for name in filter(manifest.is_part_of_model, manifest.read_manifest(named.files)[1]):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(named.files / name, folder / name)
        saved = open_saved_model(folder)  # It refuses what is unsafe, before a converter reads it.
        from ..serving.conversions import Conversions

        stored, name = without_paths(named.manifest), models.resolve().name
        rows, moves, rules = Rows(manifest.read_samples(folder, stored)), [], None
        strength = "It was not measured."
        with contextlib.ExitStack() as stack:
            try:
                if games != 0 or format != "savedmodel":
                    trials = _trials(stack, named, game, show_progress)
                    if games != 0:
                        strength, stored = _measured(
                            trials, stored, Player.named(opponent), games, named.searches
                        )
                    if has_same_encoding(stored, trials.env):
                        rows, moves = trials.positions(
                            _RUNTIME_POSITIONS if format == "savedmodel" else _POSITIONS
                        )
                        rules = trials.env.game
            except _OutOfReach as reason:
                strength = "It was not measured, since its game could not be played where it was exported."
                logging.getLogger("sparring").warning("The bot was not played: %s", reason)
        converted = Conversions(folder, name, stored, saved, rows, moves, rules)
        more = [converted.add_tflite(quantize)] if format == "tflite" else []
        stored = dataclasses.replace(
            stored, runtime_signatures=saved.signatures if converted.add_runtime() else None
        )
        more += [converted.add_onnx()] if format == "onnx" else []
        stored.write(folder)  # Before the card and the web package, which their owner may edit.
        more += [converted.add_web()] if format == "web" else []
        text = card.card(name, folder, stored, converted.inputs, converted.outputs, strength, more)
        (folder / card.FILE_NAME).write_text(text, encoding="utf-8")

    return files.write_version(models, fill)


class _OutOfReach(Exception):
    """The bot's game cannot be played here, which should not stop an export."""


def _trials(stack: contextlib.ExitStack, bot: Player, game: object, show_progress: bool) -> Trials:
    """Only a game that the user names must be there."""
    try:
        return stack.enter_context(opened_trials(bot, game, show_progress))
    except SparringError as error:
        if game is not None:
            raise
        raise _OutOfReach(error.message) from None


def _measured(
    trials: Trials, stored: manifest.Manifest, opponent: Player, games: int | None, searches: bool
) -> tuple[str, manifest.Manifest]:
    """The card's words on its strength, and the manifest with its levels."""
    try:
        found, spec = trials.strength(opponent, games), trials.env.spec
    except EndlessGame:
        return f"It was not measured: one of its games had not ended after {MOST_STEPS:,} steps.", stored
    except NotInstalled as error:  # As a simulator that starts only with a game.
        raise _OutOfReach(error.message) from None
    own, rival = found.standing, card.quoted(short_name(opponent.name))
    against = f" against {rival}, with seats rotated" * (spec.num_seats > 1)
    wins = "" if own.win_rate is None else f" It won {own.win_rate:.1%} of them."
    interval = " (95% interval {:+.2f} to {:+.2f})".format(*own.ci95) if own.ci95 else ""
    where = f"{found.games:,} games of {card.quoted(spec.name)}{against}"
    text = (
        f"It scored {own.mean:+.2f} a game{interval} in {where}.{wins}"
        + " That is without search." * searches
    )
    if not found.levels:
        return text + " Its levels were not measured, for lack of games or time.", stored
    how = (
        "were spaced by games between them"
        if found.sloppiness
        else "have the usual spacing, since it is hardly better than random play"
    )
    text += f"\n\nIts levels {how}. Each then played {found.level_games:,} games as above.\n\n"
    text += "\n".join(
        [
            "| level | score | 95% interval | wins |",
            "|---|---|---|---|",
            *(_row(*each) for each in enumerate(found.levels, start=1)),
        ]
    )
    return text, dataclasses.replace(stored, sloppiness=found.sloppiness or stored.sloppiness)


def _row(level: int, standing: Standing) -> str:
    interval = "{:+.2f} to {:+.2f}".format(*standing.ci95) if standing.ci95 else "-"
    wins = "-" if standing.win_rate is None else f"{standing.win_rate:.1%}"
    return f"| {level} | {standing.mean:+.2f} | {interval} | {wins} |"
