"""Logs of games, a line of JSON each. docs/logs.md gives the form."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import SparringError
from ..core.masks import list_legal
from ..core.protocols import Env
from ..core.specs import GameId
from ..envs.registry import identity, share_bots
from ..envs.requests import find_move
from .match import MOST_GAME_STEPS, Match
from .replays import Ply, move_names, replay

VERSION = 1
MOST_BYTES = 256 << 20


class Logged(NamedTuple):
    """G games that have been replayed."""

    seeds: np.ndarray  # (G,) uint64
    moves: list[list[Any]]  # By number.
    scores: np.ndarray  # (G, S)


def log_line(
    game: GameId, seed: int, players: Sequence[str], moves: Sequence[object], scores: Sequence[float] | None
) -> str:
    """The seed is text, since JavaScript would round it."""
    entry = {"version": VERSION, "game": identity(game.name), "arguments": game.arguments, "seed": str(seed)}
    entry |= {"players": list(players), "moves": list(moves), "scores": scores and list(scores)}
    return json.dumps(entry, default=repr, skipkeys=True) + "\n"


def lines_of(
    match: Match, game: GameId, players: Sequence[str], make_env: Callable[[int], Env], tables: int
) -> Iterator[str]:
    """Naming the moves takes a replay, which also shows that the log will replay."""
    names: list[list[object]] = [[] for _ in match.moves]

    def moves_at(ply: Ply) -> np.ndarray:
        moves = logged_moves(match.moves, ply)
        for index, name in zip(ply.games, move_names(ply, moves), strict=True):
            names[index].append(name)
        return moves

    require_same(
        replay(make_env, tables, match.seeds, [*map(len, match.moves)], moves_at).scores, match.scores
    )
    for seed, seats, moves, scores in zip(match.seeds, match.seating, names, match.scores, strict=True):
        yield log_line(game, int(seed), [players[int(each)] for each in seats], moves, scores.tolist())


def logged_moves(moves: Sequence[Sequence[Any]], ply: Ply) -> np.ndarray:
    """Those that were made at a ply. Each is checked, since compiled rules trust their moves."""
    spec = ply.env.spec.encoding()
    made = np.array([moves[game][number] for game, number in zip(ply.games, ply.number, strict=True)])
    if ply.env.game and made.ndim == 1:
        row, legal = legal_moves(ply)
        require_same(np.bincount(row, legal == made[row], len(made)) > 0, True)
    return made.astype(spec.action.zeros(0).dtype)


def legal_moves(ply: Ply) -> tuple[np.ndarray, np.ndarray]:
    """(P,) rows, and their legal moves."""
    spec = ply.env.spec.encoding()
    row, action = list_legal(spec.legal_mask(ply.rows), np.arange(len(ply.games))).T
    game = ply.env.game
    return row, game.encodings[0].to_moves(ply.rows["game_state"][row], action.copy()) if game else action


def require_same(replayed: Any, played: Any) -> None:
    if not np.allclose(replayed, played, rtol=1e-4, atol=1e-4):
        raise SparringError(
            "A seed does not reproduce its game, so it cannot be replayed: see `sparring check`."
        )


def read_log(path: Path, game: GameId, make_env: Callable[[int], Env], tables: int) -> Logged:
    """Every game is replayed. An unfinished one is kept as far as it goes."""
    lines, entries = zip(*_entries(path, game), strict=True)
    moves: list[list[Any]] = [[] for _ in entries]

    def refused(index: int, problem: str) -> SparringError:
        return SparringError(f"{path}, line {lines[index]}: {problem}")

    def moves_at(ply: Ply) -> np.ndarray:
        read = _reader(ply)
        for row, (index, number) in enumerate(zip(ply.games.tolist(), ply.number.tolist(), strict=True)):
            try:
                moves[index].append(read(row, entries[index]["moves"][number], number + 1))
            except SparringError as error:
                raise refused(index, error.message) from None
        return np.array([moves[index][number] for index, number in zip(ply.games, ply.number, strict=True)])

    seeds, lengths = (
        np.array([each["seed"] for each in entries], np.uint64),
        [len(each["moves"]) for each in entries],
    )
    scores, ends = replay(make_env, tables, seeds, lengths, moves_at)
    for index in np.flatnonzero((ends >= 0) & (ends < lengths))[:1]:
        raise refused(index, f"The game is over before move {ends[index] + 1}.")
    return Logged(seeds, moves, scores)


def _reader(ply: Ply) -> Callable[[int, Any, int], Any]:
    """A function from a row, a logged move and its number to the move."""
    game, spec = ply.env.game, ply.env.spec.encoding()
    if game:
        rows, legal = legal_moves(ply)
        ends, states = rows.searchsorted(np.arange(len(ply.games) + 1)), ply.rows["game_state"]
        return lambda row, given, number: find_move(
            given,
            {game.move_name(states[row], move): move for move in legal[ends[row] : ends[row + 1]].tolist()},
            number,
        )

    def read(row: int, given: Any, number: int) -> Any:
        try:
            is_legal = spec.action.allows(np.asarray(given), spec.legal_mask(ply.rows)[row])
        except ValueError:
            is_legal = False
        if not is_legal:
            raise SparringError(f"Move {number} ({given!r:.40}) is not legal.")
        return spec.action.from_game(np.array([given]))[0]

    return read


def _entries(path: Path, game: GameId) -> list[tuple[int, dict[str, Any]]]:
    """Each game's line number and entry. A last line that was cut short is passed over."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise SparringError(f"{path} is larger than a log may be ({MOST_BYTES:,} bytes).")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise SparringError(f"Cannot read {path}: {error.strerror}.") from None
    lines, entries = [(at, line) for at, line in enumerate(text.split("\n"), start=1) if line.strip()], []
    for number, line in lines:
        try:
            entries.append((number, _checked(json.loads(line.lstrip("\ufeff")), game)))
        except SparringError as error:
            raise SparringError(f"{path}, line {number}: {error.message}") from None
        except (ValueError, RecursionError):
            if not (entries and number == lines[-1][0]):
                raise SparringError(f"{path}, line {number}: This is not a line of JSON, in UTF-8.") from None
    if not entries:
        raise SparringError(f"{path} holds no game.")
    return entries


def _checked(entry: Any, game: GameId) -> dict[str, Any]:
    if not (isinstance(entry, Mapping) and isinstance(entry.get("moves"), list)):
        raise SparringError('A game is an object with the list "moves".')
    if entry.get("version", VERSION) != VERSION:
        raise SparringError(f"Its version is {entry['version']!r:.20}, and this Sparring reads {VERSION}.")
    name, arguments = (
        str(entry.get("game", game.name)).strip(),
        json.dumps(game.arguments, default=repr, skipkeys=True),
    )
    if not share_bots(name.lower(), game.name.lower()) or entry.get(
        "arguments", json.loads(arguments)
    ) != json.loads(arguments):
        raise SparringError(
            f"This is a game of {name:.80} with the arguments {entry.get('arguments', {})!r:.200}, "
            f"not of {identity(game.name)} with {arguments}."
        )
    seed = str(entry.get("seed", 0)).strip()
    if not (seed.isascii() and seed.isdigit() and len(seed) <= 20 and int(seed) < 2**64):
        raise SparringError(f'"seed" must be a whole number below 2**64, not {seed:.40}.')
    if len(entry["moves"]) > MOST_GAME_STEPS:
        raise SparringError(f"A game may have at most {MOST_GAME_STEPS:,} moves.")
    return {"seed": int(seed), "moves": entry["moves"]}
