"""A run's settings: the root of every config."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gin

from ..arena.match import MOST_GAMES
from ..arena.openings import MOST_OPENING_MOVES
from ..core.errors import SparringError, check_callable, check_count, check_positive, check_type
from ..core.protocols import Agent, Game
from ..core.records import Progress
from ..core.specs import EncodingSpec
from .gate import Gate
from .placement import Placement
from .pool import Pool

LEARNER = "learner"  # In `Run.players`: the agent that is being trained.
POOL = "pool"  # And one of its snapshots.
MOST_TABLES = 65_536
MOST_WORKERS = 256


@gin.register("game")
def game_arguments(**arguments: Any) -> dict[str, Any]:
    """Collects bindings such as `game.size = 5`. The game itself checks their names."""
    try:
        return json.loads(json.dumps(arguments, allow_nan=False))  # As a manifest will give them back.
    except (TypeError, ValueError):
        raise SparringError("A game's arguments may hold only numbers, text, lists and dicts.") from None


@gin.register
@dataclass(frozen=True, kw_only=True)
class Run:
    """The root of every config. Its budget is one of `steps`, `minutes` and `games`."""

    # @PPO, @A2C, @SplitA2C, @DQN, @AlphaZero or your own.
    agent: Callable[[EncodingSpec, int, Game | None], Agent]
    game: str | None = None  # As for --game.
    encoding: str | None = None  # What the learner sees of the game. None: the game's first.
    start_from: str | None = None  # A trained player with the same network, whose weights a new run takes.

    tables: int = 64  # Games played at once.
    rollout_length: int = 32  # Steps at each table between updates.
    rollout_games: int = 0  # A rollout also goes on until this many games have ended.
    whole_games: bool = False  # Learns from no move until its game has ended.
    opening_moves: int = 0  # Each game starts with up to this many random moves, which nobody learns from.
    # Processes that step the games (for Atari, threads). 0: none. None: as many as help.
    workers: int | None = None
    # For each seat a PLAYER, 'learner' or 'pool'. The last fills the remaining seats.
    players: Sequence[str] = (LEARNER,)
    learning_seats: Sequence[int] | None = None  # Which of the learner's seats are trained on. None: all.
    rotate_seats: bool = False  # Moves the line-up round by one seat from each table to the next.
    pool: Pool | None = None  # @Pool() keeps past selves, for the seats that `players` calls 'pool'.
    gate: Gate | None = None  # @Gate() lets only a stronger network replace AlphaZero's best.
    actors: Placement | None = None  # @Processes() or @Ray(). None: one, in the learner's own process.

    steps: int | None = None  # A budget. A step is one action in one game, forced or not.
    minutes: float | None = None  # Or a budget in time.
    games: int | None = None  # Or a budget in finished games.

    # 1 leaves the cores to an agent's shards. None: all. Fixed once TensorFlow has loaded.
    threads_per_op: int | None = None
    # Speeds up convolutions, but can slow dense layers. None: TensorFlow's choice. Fixed once it has loaded.
    onednn: bool | None = None

    log_seconds: float = 5  # Between lines of metrics.jsonl.
    checkpoint_seconds: float | None = 120  # Between checkpoints. There is always one at the end.
    checkpoint_updates: int | None = None  # Also saves after every so many updates.
    checkpoints_kept: int | None = 3  # Older ones become snapshots, or go. None keeps all.
    evaluation_seconds: float | None = 60  # Between evaluations. None: never, not even at the end.
    evaluation_games: int = 2000  # Against each opponent.
    # A PLAYER. Of several, the first decides which bot is best.
    evaluation_opponent: str | Sequence[str] = "random"
    evaluation_game: str | None = None  # Another game with the same observations, such as a scenario.

    def __post_init__(self) -> None:
        check_callable("Run.agent", self.agent, "@PPO", instance=False)
        check_type("Run.start_from", self.start_from, (str, type(None)), "'bot:big2'")
        check_count("Run.tables", self.tables, high=MOST_TABLES)
        check_count("Run.rollout_length", self.rollout_length)
        check_count("Run.rollout_games", self.rollout_games, low=0, high=MOST_GAMES)
        check_type("Run.whole_games", self.whole_games, bool, "True")
        check_count("Run.opening_moves", self.opening_moves, low=0, high=MOST_OPENING_MOVES)
        check_type("Run.gate", self.gate, (Gate, type(None)), "@Gate()")
        check_count("Run.workers", self.workers or 0, low=0, high=min(self.tables, MOST_WORKERS))
        check_type("Run.players", self.players, (list, tuple), "('learner', 'random')")
        for name in self.players:
            check_type("Each of Run.players", name, str, "'random'")
        check_type("Run.actors", self.actors, (Placement, type(None)), "@Processes()")
        check_type("Run.pool", self.pool, (Pool, type(None)), "@Pool()")
        if (POOL in self.players) != (self.pool is not None):
            raise SparringError(
                f"Run.pool = @Pool() goes with a seat for it: Run.players = {(LEARNER, POOL)}."
            )
        check_type("Run.learning_seats", self.learning_seats or (), (list, tuple), "(0, 2)")
        check_type("Run.rotate_seats", self.rotate_seats, bool, "True")
        if sum(budget is not None for budget in (self.steps, self.minutes, self.games)) != 1:
            raise SparringError(
                "The budget is in steps, minutes or games: give one, and leave the others None."
            )
        for name in ("steps", "games", "threads_per_op", "checkpoint_updates", "checkpoints_kept"):
            if getattr(self, name) is not None:
                check_count(f"Run.{name}", getattr(self, name))
        for name in ("minutes", "checkpoint_seconds", "evaluation_seconds"):
            if getattr(self, name) is not None:
                check_positive(f"Run.{name}", getattr(self, name))
        check_type("Run.onednn", self.onednn, (bool, type(None)), "True")
        check_positive("Run.log_seconds", self.log_seconds)
        check_count("Run.evaluation_games", self.evaluation_games, high=MOST_GAMES)
        check_type(
            "Run.evaluation_opponent", self.evaluation_opponent or None, (str, list, tuple), "'random'"
        )
        for name in self.evaluation_opponents:
            check_type("Each of Run.evaluation_opponent", name, str, "'random'")
        check_type("Run.evaluation_game", self.evaluation_game, (str, type(None)), "'chess'")

    @property
    def evaluation_opponents(self) -> Sequence[str]:
        return (
            [self.evaluation_opponent]
            if isinstance(self.evaluation_opponent, str)
            else self.evaluation_opponent
        )

    def fraction_spent(self, progress: Progress) -> float:
        uses = [
            (progress.steps, self.steps),
            (progress.seconds / 60, self.minutes),
            (progress.episodes, self.games),
        ]
        return min(1.0, *(spent / budget for spent, budget in uses if budget))
