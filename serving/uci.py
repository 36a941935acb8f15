"""The Universal Chess Interface: lets chess programs use a player as an engine."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TextIO

import numpy as np

from ..core.errors import SparringError
from ..core.protocols import Policy, encoding_of
from ..core.records import Decision, Rows
from ..envs.chance import extend_lines
from ..envs.chess import notation
from ..envs.chess.game import Chess
from ..envs.requests import read_moves

MOST_NODES = 100_000  # For one move.
_NODES_FOR_EACH_DEPTH = 100  # This search has no depth, so "go depth" and "go mate" are read as nodes.
_NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime")
_GO_WORDS = (*_NUMBERS, "searchmoves", "ponder", "infinite")
_OVERHEAD = 0.05  # Seconds kept back for each move's way to the other program.


class Limits(NamedTuple):
    seconds: float = math.inf
    nodes: float = math.inf
    waits: bool = False  # For "stop" or "ponderhit", before any limit counts or a move is given.
    moves: tuple[str, ...] = ()  # To choose among; none means all.


def read_limits(words: list[str], side: int) -> Limits:
    """The words after "go". With no limit at all, it searches until "stop"."""
    given = {}
    for name, value in itertools.pairwise(words):
        if name in _NUMBERS and value.removeprefix("-").isdecimal() and len(value) < 20:
            given[name] = max(int(value), 0)
    seconds = given.get("movetime", math.inf) / 1000 - _OVERHEAD / 5
    if (clock := given.get("wb"[side] + "time")) is not None:
        share = clock / (given.get("movestogo") or 30) + 0.7 * given.get("wb"[side] + "inc", 0)
        seconds = min(seconds, min(share, clock / 2) / 1000 - _OVERHEAD)
    depth = min(given.get("depth", math.inf), 20 * given.get("mate", math.inf))
    nodes = min(given.get("nodes", math.inf), _NODES_FOR_EACH_DEPTH * depth)
    listed = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
    moves = tuple(itertools.takewhile(lambda word: word not in _GO_WORDS, listed))
    if "infinite" in words or seconds == nodes == math.inf:
        return Limits(waits=True, moves=moves)
    return Limits(seconds, nodes, "ponder" in words, moves)


# Makes the player. If that searches, it asks the given function whether to go on, as `Search.run` does.
Load = Callable[[Callable[[int], bool]], Policy]


class Engine:
    """Loads its player and thinks in a second thread, so that it always hears the next command."""

    def __init__(self, name: str, load: Load, answers: TextIO, seed: int | None) -> None:
        self._go_on: Callable[[int], bool]  # For the move that is being chosen.
        self._name, self._answers, self._rng = " ".join(name.split()), answers, np.random.default_rng(seed)
        self._game, self._lock = Chess(), threading.Lock()
        self._stop, self._released = threading.Event(), threading.Event()
        self._since, self._waits = 0.0, False
        self._set_position(["startpos"])
        self._thread = ThreadPoolExecutor(1)
        self._policy = self._thinking = self._thread.submit(self._warmed_up, load)

    def run(self, lines: Iterable[str]) -> None:
        """Obeys commands until "quit" or their end. As the protocol asks, unknown words are skipped."""
        commands: dict[str, Callable[[list[str]], object]] = {
            "uci": lambda _: self._say(
                f"id name Sparring {self._name}", "id author Sparring's developers", "uciok"
            ),
            "isready": lambda _: (self._policy.result(), self._say("readyok")),
            "ucinewgame": lambda _: self._set_position(["startpos"]),
            "position": self._set_position,
            "go": self._go,
            "stop": lambda _: self._halt(),
            "ponderhit": lambda _: self._release(),
            **dict.fromkeys(["setoption", "debug", "register", "quit"], lambda _: None),
        }
        try:
            for line in lines:
                words = list(
                    itertools.dropwhile(
                        lambda word: word.lower() not in commands, line.lstrip("\ufeff").split()
                    )
                )
                if words and words[0].lower() == "quit":
                    return
                if words:
                    commands[words[0].lower()](words[1:])
            self._finish()
        finally:
            self._halt()
            self._thread.shutdown()

    def _set_position(self, words: list[str]) -> None:
        lower = [word.lower() for word in words]
        end = lower.index("moves") if "moves" in lower else len(words)
        fen = " ".join(words[lower.index("fen") + 1 : end]) if "fen" in lower else notation.START
        try:
            states = notation.read_fen(fen)
            line = states["seen"].max(axis=1) + states["clock"].astype(np.uint64)  # It has seen one position.
            moves = notation.play_named(states[0], read_moves({"moves": words[end + 1 :]}))
        except SparringError as error:
            self._position = None  # A move for the position before would be worse than none.
            self._say(f"info string {error.message}")
            return
        extend_lines(line, np.zeros(len(moves), np.int64), np.array(moves, np.int32))
        self._position = (states, line) if notation.legal_moves(states[0]) else None

    def _go(self, words: list[str]) -> None:
        self._finish()
        side = int(self._game.mover(self._position[0])[0]) if self._position else 0
        limits = read_limits([word.lower() for word in words], side)
        self._stop.clear()
        self._released.clear()
        self._waits = limits.waits
        if not limits.waits:
            self._release()
        self._thinking = self._thread.submit(self._think, self._position, limits)

    def _release(self) -> None:
        self._since = time.monotonic()
        self._released.set()

    def _halt(self) -> None:
        self._stop.set()
        self._released.set()

    def _finish(self) -> None:
        """Lets a search with a limit end by itself, and stops any other."""
        if self._waits:
            self._halt()
        self._thinking.result()

    def _think(self, position: tuple[np.ndarray, np.ndarray] | None, limits: Limits) -> None:
        start, spent, name = time.monotonic(), 0, "0000"

        def go_on(simulations: int) -> bool:
            nonlocal spent
            spent = simulations
            has_time = not self._released.is_set() or time.monotonic() - self._since < limits.seconds
            return has_time and spent < limits.nodes and not self._stop.is_set()

        try:
            if position:
                name, decision = self._decide(self._policy.result(), position, limits.moves, go_on)
                value = np.clip(
                    0 if decision.value is None else np.nan_to_num(decision.value[0]), -0.999, 0.999
                )
                seconds = max(time.monotonic() - start, 1e-3)
                effort = f"nodes {spent} time {1000 * seconds:.0f} nps {spent / seconds:.0f}"
                self._say(f"info depth 1 {effort} score cp {round(400 * math.atanh(value))} pv {name}")
            self._released.wait()
        finally:
            self._say(f"bestmove {name}")

    def _decide(
        self,
        policy: Policy,
        position: tuple[np.ndarray, np.ndarray],
        among: tuple[str, ...],
        go_on: Callable[[int], bool],
    ) -> tuple[str, Decision]:
        states, line = position
        encoding = encoding_of(self._game, policy.view.encoding)
        seat = self._game.mover(states)
        rows = Rows(encoding.observe(states, seat))
        actions = np.flatnonzero(rows["legal_mask"][0]).astype(np.int32)
        moves = encoding.to_moves(states.repeat(len(actions)), actions).tolist()
        names = dict(zip(actions.tolist(), map(notation.uci, moves), strict=True))
        if wanted := [action for action, name in names.items() if name in among]:
            rows["legal_mask"] = np.isin(np.arange(rows["legal_mask"].shape[1]), wanted)[None]
        if policy.view.game_state:
            rows |= {
                "game_state": states,
                "line": line,
                "ply": states["ply"],
                "seat": seat,
                "table": seat * 0,
            }
            rows |= {"allowed_mask": rows["legal_mask"]} if wanted else {}
        if policy.memory_size:
            rows["state"] = np.zeros((1, policy.memory_size), np.float32)
        self._go_on = go_on
        decision = policy.act(rows, self._rng)
        action = int(decision.action[0])
        return names[action if not wanted or action in wanted else wanted[0]], decision

    def _warmed_up(self, load: Load) -> Policy:
        """Compiling takes seconds, which must not come off a clock."""
        policy, line = load(lambda simulations: self._go_on(simulations)), np.zeros(1, np.uint64)
        position = self._game.start(line), line
        self._decide(policy, position, (), lambda simulations: simulations < 32)
        return policy

    def _say(self, *lines: str) -> None:
        with self._lock:
            self._answers.write("".join(f"{line}\n" for line in lines))
            self._answers.flush()
