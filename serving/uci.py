"""The Universal Chess Interface: lets chess programs use a player as an engine."""

import itertools
import math
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TextIO

import numpy as np

from ..core.errors import SparringError
from ..core.protocols import Policy, encoding_of
from ..core.records import Decision, Rows
from ..envs.chance import extend_lines
from ..envs.chess import notation
from ..envs.chess.game import Chess
from ..envs.requests import read_moves
from ..search.deepening import MOST_DEPTH
from ..search.lookahead_policy import TABLE_BYTES, LookaheadPolicy, plies_to_end
from .uci_limits import OVERHEAD, Limits, read_limits

MOST_NODES = 100_000  # Of a tree, for one move.
_NODES_FOR_EACH_DEPTH = 100  # A tree has no depth, so there "go depth" and "go mate" are read as nodes.
# Seconds that these commands wait for the player to load. Programs such as python-chess give up after 10.
_UCI_PATIENCE, _READY_PATIENCE = 6.0, 8.5
_OVERTAKEN_SECONDS = 1.0  # What is left to a search once another "go" has come.
_SWITCH_SECONDS = 2e-4  # While one thread compiles, another waits so long for each turn to run.
_SPINS = {
    "Hash": (TABLE_BYTES >> 20, 1, 4096),
    "Threads": (1, 1, 1),
    "Move Overhead": (round(1000 * OVERHEAD), 0, 5000),
}

# Makes a player. If that searches, it asks the given function whether to go on, as `Search.run` does.
Load = Callable[[Callable[[int], bool]], Policy]


class _Position(NamedTuple):
    states: np.ndarray  # (1,)
    line: np.ndarray  # (1,) uint64


@dataclass
class _Task:
    """One "go"."""

    position: Future[_Position | None]
    words: list[str]
    overhead: float
    since: float = field(default_factory=time.monotonic)  # When its clock started.
    stopped: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)  # Its limits count, and it may answer.
    overtaken: float = math.inf  # When the next one came.

    def limits(self, side: int = 0) -> Limits:
        return read_limits(self.words, side, self.overhead)

    def stop(self) -> None:
        self.stopped.set()
        self.released.set()


class Engine:
    """Loads and thinks in other threads, so that it always hears the next command.

    The `quick` player has little to compile. It moves while the `full` one is not ready, if a clock runs.
    """

    def __init__(self, name: str, quick: Load, full: Load, answers: TextIO, seed: int | None) -> None:
        self._name, self._answers, self._rng = " ".join(name.split()), answers, np.random.default_rng(seed)
        self._lock, self._tasks, self._own = threading.Lock(), list[_Task](), threading.local()
        self._options = {name.lower(): usual for name, (usual, _, _) in _SPINS.items()}
        self._table_is_stale = False
        self._thread, self._full, self._thoughts = (
            ThreadPoolExecutor(1),
            Future[Policy](),
            list[Future[None]](),
        )
        self._quick = self._thread.submit(self._warmed_up, quick)
        self._set_position(["startpos"])
        threading.Thread(target=self._load, args=(full,), daemon=True).start()  # "quit" does not wait for it.

    def run(self, lines: Iterable[str]) -> None:
        """Obeys commands until "quit" or their end. As the protocol asks, unknown words are skipped."""
        commands: dict[str, Callable[[list[str]], object]] = {
            "uci": lambda _: self._introduce(),
            "isready": lambda _: (self._await_player(_READY_PATIENCE), self._say("readyok")),
            "setoption": self._set_option,
            "ucinewgame": lambda _: self._new_game(),
            "position": self._set_position,
            "go": self._go,
            "stop": lambda _: [task.stop() for task in self._tasks],
            "ponderhit": lambda _: self._release(),
            **dict.fromkeys(["debug", "register", "quit"], lambda _: None),
        }
        try:
            for line in lines:
                words = line.lstrip("\ufeff").split()
                words = list(itertools.dropwhile(lambda word: word.lower() not in commands, words))
                if words and words[0].lower() == "quit":
                    return
                if words:
                    commands[words[0].lower()](words[1:])
            self._overtake(math.inf)
            for thought in self._thoughts:
                thought.result()
        finally:
            commands["stop"]([])
            self._thread.shutdown()

    @cached_property
    def _game(self) -> Chess:
        return Chess()

    def _introduce(self) -> None:
        wait([self._quick], _UCI_PATIENCE)
        spins = [
            f"option name {name} type spin default {a} min {b} max {c}" for name, (a, b, c) in _SPINS.items()
        ]
        ponder = "option name Ponder type check default false"
        self._say(
            f"id name Sparring {self._name}", "id author Sparring's developers", *spins, ponder, "uciok"
        )

    def _await_player(self, seconds: float) -> None:
        """Raises if it failed to load. Once a game is under way, it does not wait."""
        if wait([self._full], 0 if self._tasks else seconds).done:
            self._full.result()

    def _set_option(self, words: list[str]) -> None:
        name, _, value = " ".join(words).lower().removeprefix("name ").partition(" value ")
        for known, (_, least, most) in _SPINS.items():
            if name == known.lower() and value.isdecimal() and len(value) < 20:
                self._options[name] = min(max(int(value), least), most)
                self._table_is_stale |= known == "Hash"

    def _new_game(self) -> None:
        self._table_is_stale = True
        self._set_position(["startpos"])

    def _set_position(self, words: list[str]) -> None:
        self._position = self._thread.submit(self._read_position, words)  # The rules may not be compiled yet.

    def _read_position(self, words: list[str]) -> _Position | None:
        """None if it has no move, or is impossible: a move for the one before would be worse than none."""
        lower = [word.lower() for word in words]
        end = lower.index("moves") if "moves" in lower else len(words)
        fen = " ".join(words[lower.index("fen") + 1 : end]) if "fen" in lower else notation.START
        try:
            states = notation.read_fen(fen)
            line = states["seen"].max(axis=1) + states["clock"].astype(np.uint64)  # It has seen one position.
            moves = notation.play_named(states[0], read_moves({"moves": words[end + 1 :]}))
        except SparringError as error:
            self._say(f"info string {error.message}")
            return None
        extend_lines(line, np.zeros(len(moves), np.int64), np.array(moves, np.int32))
        return _Position(states, line) if notation.legal_moves(states[0]) else None

    def _go(self, words: list[str]) -> None:
        task = _Task(self._position, [word.lower() for word in words], self._options["move overhead"] / 1000)
        has_clock = min(task.limits(0).seconds, task.limits(1).seconds) < math.inf
        self._overtake(-math.inf if has_clock else task.since)
        if not all(task.limits(side).waits for side in (0, 1)):
            task.released.set()
        while self._thoughts and self._thoughts[0].done():
            self._tasks.pop(0)
            self._thoughts.pop(0).result()
        self._tasks.append(task)
        self._thoughts.append(self._thread.submit(self._think, task))

    def _overtake(self, when: float) -> None:
        """Stops the searches that only "stop" would end, and hurries the others."""
        for task in self._tasks:
            task.overtaken = min(task.overtaken, when)
            if when == -math.inf or not task.released.is_set():
                task.stop()

    def _release(self) -> None:
        for task in self._tasks[-1:]:
            task.since = time.monotonic()
            task.released.set()

    def _think(self, task: _Task) -> None:
        line = ["0000"]
        try:
            if position := task.position.result():
                line = self._search(task, position)
            task.released.wait()
        finally:
            self._say(f"bestmove {line[0]}" + "".join(f" ponder {move}" for move in line[1:2]))

    def _search(self, task: _Task, position: _Position) -> list[str]:
        limits = task.limits(int(self._game.mover(position.states)[0]))
        while not (self._full.done() or task.stopped.is_set() or limits.seconds < math.inf):
            wait([self._full], 0.01)
        policy, start, spent, depth = (
            (self._full if self._full.done() else self._quick).result(),
            time.monotonic(),
            0,
            1,
        )
        most_nodes = limits.nodes

        def go_on(nodes: int) -> bool:
            nonlocal spent
            spent, now = nodes, time.monotonic()
            has_time = not task.released.is_set() or now - task.since < limits.seconds
            is_overtaken = now > max(task.overtaken, start) + _OVERTAKEN_SECONDS
            return has_time and nodes < most_nodes and not (task.stopped.is_set() or is_overtaken)

        def report(reached: int, nodes: int, value: float, line: list[str]) -> None:
            nonlocal depth
            depth, seconds = reached, max(time.monotonic() - start, 1e-3)
            effort = f"nodes {nodes} time {1000 * seconds:.0f} nps {nodes / seconds:.0f}"
            score = self._score(policy, position, value, line)
            self._say(f"info depth {depth} {effort} score {score} pv {' '.join(line)}")

        if isinstance(policy, LookaheadPolicy):
            if self._table_is_stale:
                self._table_is_stale = False
                policy.resize_table(self._options["hash"] << 20)
            deepest, nodes = max(1, int(min(limits.depth, MOST_DEPTH))), int(min(limits.nodes, 1 << 60))
            policy.limits = policy.limits._replace(
                depth=deepest, nodes=nodes, saves_time=limits.seconds < math.inf
            )
            policy.on_depth = report
        else:
            most_nodes = min(most_nodes, _NODES_FOR_EACH_DEPTH * limits.depth)
        line, decision = self._decide(policy, position, limits.moves, go_on)
        report(depth, spent, 0.0 if decision.value is None else float(np.nan_to_num(decision.value[0])), line)
        return line

    def _score(self, policy: Policy, position: _Position, value: float, line: list[str]) -> str:
        plies = plies_to_end(value) if isinstance(policy, LookaheadPolicy) else None
        if plies is None and abs(value) == 1:
            end = position.states.copy()
            notation.play_named(end[0], line)
            plies = None if notation.legal_moves(end[0]) else len(line)
        if plies is None:
            return f"cp {round(400 * math.atanh(min(max(value, -0.999), 0.999)))}"
        return f"mate {int(math.copysign((plies + 1) // 2, value))}"

    def _decide(
        self, policy: Policy, position: _Position, among: tuple[str, ...], go_on: Callable[[int], bool]
    ) -> tuple[list[str], Decision]:
        """The line that it expects, and its decision."""
        states, encoding = position.states, encoding_of(self._game, policy.view.encoding)
        seat = self._game.mover(states)
        rows = Rows(encoding.observe(states, seat))
        actions = np.flatnonzero(rows.legal_mask[0]).astype(np.int32)
        moves = encoding.to_moves(states.repeat(len(actions)), actions).tolist()
        names = dict(zip(actions.tolist(), map(notation.uci, moves), strict=True))
        if wanted := [action for action, name in names.items() if name in among]:
            rows.legal_mask = np.isin(np.arange(rows.legal_mask.shape[1]), wanted)[None]
        if policy.view.game_state:
            rows |= {"game_state": states, "line": position.line, "ply": states["ply"]}
            rows |= {"seat": seat, "table": seat * 0} | ({"allowed_mask": rows.legal_mask} if wanted else {})
        if policy.memory_size:
            rows.memory = np.zeros((1, policy.memory_size), np.float32)
        self._own.go_on = go_on
        decision = policy.act(rows, self._rng)
        action = int(decision.action[0])
        name = names[action if not wanted or action in wanted else wanted[0]]
        return decision.line[0] if decision.line is not None and decision.line[0][0] == name else [
            name
        ], decision

    def _load(self, load: Load) -> None:
        usual = sys.getswitchinterval()
        try:
            self._quick.result()
            sys.setswitchinterval(_SWITCH_SECONDS)
            self._full.set_result(self._warmed_up(load))
        except BaseException as error:
            self._full.set_exception(error)
        finally:
            sys.setswitchinterval(usual)

    def _warmed_up(self, load: Load) -> Policy:
        """Compiling takes seconds, which must not come off a clock."""
        policy, position = load(lambda nodes: self._own.go_on(nodes)), self._read_position(["moves", "e2e4"])
        assert position
        self._decide(policy, position, (), lambda nodes: nodes < 32)
        return policy

    def _say(self, *lines: str) -> None:
        with self._lock:
            self._answers.write("".join(f"{line}\n" for line in lines))
            self._answers.flush()
