"""A run's settings: the root of every config."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import MinLen

from ..arena.match import MOST_GAMES
from ..arena.openings import MOST_OPENING_MOVES
from ..core.bounds import Count, Like, Positive, Share, Whole, between
from ..core.errors import SparringError, check_count
from ..core.protocols import Agent
from ..core.records import Progress
from ..core.specs import is_storable
from .gate import Gate
from .placement import Placement
from .pool import Pool

LEARNER = "learner"  # In `Run.players`: the agent that is being trained.
POOL = "pool"  # And one of its snapshots.
MOST_TABLES = 65_536
MOST_WORKERS = 256
_Player = Annotated[str, Like("'random'"), MinLen(1)]
_Game = Annotated[str, Like("'big2'")]


def game_arguments(**arguments: Any) -> dict[str, Any]:
    """Collects bindings such as `game.size = 5`. The game itself checks their names."""
    for name, value in arguments.items():
        if not is_storable(value):
            raise SparringError(f"game.{name} may hold only finite numbers, text, lists, tuples and dicts.")
    return arguments


@dataclass(frozen=True, kw_only=True)
class Run:
    """The root of every config. Its budget is one of `steps`, `minutes` and `games`."""

    # @PPO, @A2C, @SplitA2C, @DQN, @AlphaZero, @TD or your own.
    agent: Annotated[Callable[..., Agent], Like("@PPO")]
    game: _Game | None = None  # As for --game.
    # What the learner sees of the game. None: the game's first.
    encoding: Annotated[str, Like("'cards'")] | None = None
    # Whether a picture of three axes has its channels on the first. None: as the game says, or by its shape.
    channels_first: bool | None = None
    # A trained player with the same network, whose weights a new run takes.
    start_from: Annotated[str, Like("'bot:big2'")] | None = None
    # A log or a PLAYER, whose moves the run first learns to copy.
    imitate: Annotated[str, Like("'games.jsonl'")] | None = None
    imitation_share: Share = 0.1  # Of the budget, at most.

    tables: Annotated[int, between(1, MOST_TABLES)] = 64  # Games played at once.
    rollout_length: Count = 32  # Steps at each table between updates.
    # A rollout also goes on until this many games have ended.
    rollout_games: Annotated[int, between(0, MOST_GAMES)] = 0
    whole_games: bool = False  # Learns from no move until its game has ended.
    # Each game starts with up to this many random moves, which nobody learns from.
    opening_moves: Annotated[int, between(0, MOST_OPENING_MOVES)] = 0
    # Processes that step the games (for Atari, threads). 0: none. None: as many as help.
    workers: Whole | None = None
    # For each seat a PLAYER, 'learner' or 'pool'. The last fills the remaining seats.
    players: Annotated[Sequence[_Player], Like("('learner', 'random')")] = (LEARNER,)
    # Which of the learner's seats are trained on. None: all.
    learning_seats: Annotated[Sequence[Whole], Like("(0, 2)")] | None = None
    rotate_seats: bool = False  # Moves the line-up round by one seat from each table to the next.
    # @Pool() keeps past selves, for the seats that `players` calls 'pool'.
    pool: Annotated[Pool, Like("@Pool()")] | None = None
    # @Gate() lets only a stronger network replace AlphaZero's best.
    gate: Annotated[Gate, Like("@Gate()")] | None = None
    # @Processes() or @Ray(). None: one, in the learner's own process.
    actors: Annotated[Placement, Like("@Processes()")] | None = None

    steps: Count | None = None  # A budget. A step is one action in one game, forced or not.
    minutes: Positive | None = None  # Or a budget in time.
    games: Count | None = None  # Or a budget in finished games.

    # 1 leaves the cores to an agent's shards. None: all. Fixed once TensorFlow has loaded.
    threads_per_op: Count | None = None
    # Speeds up convolutions, but can slow dense layers. None: TensorFlow's choice. Fixed once it has loaded.
    onednn: bool | None = None

    log_seconds: Positive = 5  # Between lines of metrics.jsonl.
    checkpoint_seconds: Positive | None = 120  # Between checkpoints. There is always one at the end.
    checkpoint_updates: Count | None = None  # Also saves after every so many updates.
    checkpoints_kept: Count | None = 3  # Older ones become snapshots, or go. None keeps all.
    evaluation_seconds: Positive | None = 60  # Between evaluations. None: never, not even at the end.
    evaluation_games: Annotated[int, between(1, MOST_GAMES)] = 2000  # Against each opponent.
    # A PLAYER. Of several, the first decides which bot is best.
    evaluation_opponent: _Player | Annotated[Sequence[_Player], MinLen(1), Like("'random'")] = "random"
    evaluation_game: _Game | None = None  # Another game with the same observations, such as a scenario.

    def __post_init__(self) -> None:
        check_count("Run.workers", self.workers or 0, low=0, high=min(self.tables, MOST_WORKERS))
        if (POOL in self.players) != (self.pool is not None):
            raise SparringError(
                f"Run.pool = @Pool() goes with a seat for it: Run.players = {(LEARNER, POOL)}."
            )
        if sum(budget is not None for budget in (self.steps, self.minutes, self.games)) != 1:
            raise SparringError(
                "The budget is in steps, minutes or games: give one, and leave the others None."
            )

    @property
    def evaluation_opponents(self) -> Sequence[str]:
        return (
            [self.evaluation_opponent]
            if isinstance(self.evaluation_opponent, str)
            else self.evaluation_opponent
        )

    def spent(self, progress: Progress) -> float:
        """In the budget's own unit."""
        return progress.steps if self.steps else progress.episodes if self.games else progress.seconds / 60

    def fraction_spent(self, progress: Progress) -> float:
        return min(1.0, self.spent(progress) / (self.steps or self.games or self.minutes or 1))
