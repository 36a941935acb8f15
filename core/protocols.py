"""What a game, a batch of games, a model, a player and a learning algorithm each must do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from .errors import SparringError
from .records import (
    Arrays,
    Decision,
    Outcome,
    Output,
    Progress,
    Rollout,
    Rows,
    State,
    Totals,
    Turns,
    View,
    Weights,
)
from .specs import EncodingSpec, EnvSpec

if TYPE_CHECKING:
    from .sparse import SparseNetwork
    from .stepper import Stepper


class Model(Protocol):
    """Rows in, an `Output` out: in Keras, in numba or from an export. It knows nothing of its training."""

    spec: EncodingSpec
    view: View  # What its rows must hold.
    memory_size: int
    gives_q_values: bool  # Or else its scores are a policy's logits or means.
    version: int  # Rises whenever its weights change, so that what was computed from them can be dropped.

    def __call__(self, rows: Arrays) -> Output: ...


class LiveModel(Protocol):
    """A `Model` or a `ValueModel` in a run, whose weights can be copied, replaced and exported."""

    spec: EncodingSpec
    memory_size: int
    variables: list[Any]  # TensorFlow's, always in one order.
    stored_variables: list[Any]  # Those that an export keeps, for a run that starts from it.

    def weights(self) -> Weights: ...

    def load_weights(self, weights: Weights) -> None: ...

    def serve(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """An export's signature, in plain TensorFlow ops."""
        ...


@runtime_checkable
class ValueModel(Protocol):
    """A model that scores no moves. It only values positions, so it plays by looking ahead."""

    spec: EncodingSpec
    version: int

    def sparse(self) -> "SparseNetwork":
        """Its weights of the moment, for compiled code."""
        ...


class Policy(Protocol):
    """Anything that plays: random, scripted, a network in training, or a loaded export."""

    view: View
    memory_size: int  # Floats kept for each seat, zero at a game's start and shown as `Rows.memory`.
    skips_forced_moves: bool  # Whether an only legal move is played for it, unseen and unrecorded.

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision: ...


class Symmetry(NamedTuple):
    """A way to turn or mirror a position that changes nothing of its worth."""

    observation: Mapping[str, np.ndarray]  # For each flattened part: entry i becomes what entry [i] was.
    action: np.ndarray  # (A,): action a becomes action [a].


@dataclass(frozen=True)
class Encoding:
    """An observation and an action map. Each function takes R states."""

    spec: EncodingSpec
    observe: Callable[[np.ndarray, np.ndarray], Arrays]  # (states, seats) -> spec.inputs
    critic_view: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # (states, seats) -> (R, ...)
    to_moves: Callable[[np.ndarray, np.ndarray], np.ndarray] = lambda states, actions: actions
    action_names: Sequence[str] | None = None  # What each action means, whatever the state.
    symmetries: Sequence[Symmetry] = ()  # Besides leaving all as it is.
    # states -> the (R, A) mask, if that alone is quicker
    legal: Callable[[np.ndarray], np.ndarray] | None = None


class Origin(NamedTuple):
    """The class of a user's game, and its arguments."""

    rules: type
    arguments: Mapping[str, Any]


class Fault(NamedTuple):
    rule: str
    detail: str


class Game(Protocol):
    """Rules over an array of states, one for each table. A state holds its own source of chance.

    A game subclasses this, for its defaults.
    """

    name: str
    num_seats: int
    encodings: Sequence[Encoding]
    baselines: Mapping[str, Policy] = MappingProxyType({})
    hidden_information: bool  # Whether a seat may know what another does not.
    move_limit: int | None = None  # The default of `game.move_limit`.
    # If all points come at a game's end: the least and the most. With it, search can prove a win early.
    score_range: tuple[float, float] | None = None
    releases_lock = False  # Whether `play` and `observe` gain from running in several threads at once.
    rules_origin: Origin | None = None  # Sparring sets it.
    code: Sequence[type | ModuleType] = ()  # And this: see `Env`.
    # Each move's name, if it raises `RulesError`, which lists them.
    logged_moves: Sequence[str] | None = None

    def has_chance(self) -> bool:
        """Whether a move's result may be unknown. A random start counts only if some of it is unseen."""
        return False

    def start(self, seeds: np.ndarray) -> np.ndarray:
        """A new game for each uint64 seed."""
        ...

    def mover(self, states: np.ndarray) -> np.ndarray:
        """The seat to act in each state."""
        ...

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        """Makes one legal move in each state, in place."""
        ...

    def check_redeal(self) -> None:
        """Raises, naming what to add, unless `redeal` leaves a seat nothing to peek at."""
        if type(self).redeal is Game.redeal and (self.hidden_information or self.has_chance()):
            raise SparringError(
                f"{self.name} cannot be dealt anew: it needs redeal(self, states, seats, seeds)."
            )

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        """In place, gives each state fresh chance, and draws anew all that its seat does not know."""

    def stepper(self, encoding: Encoding) -> "Stepper | None":
        """Its rules for a look-ahead, if it has a quicker form of them than its batched methods."""
        return None

    def chooser(self, player: Any) -> Callable[[np.ndarray], np.ndarray]:
        """A function from states to the first encoding's actions that `player.choose(game)` picks."""
        raise SparringError(
            f"{self.name} has no rules object for choose(game): give the player act() instead."
        )

    def audit(self, states: np.ndarray, rng: np.random.Generator) -> Fault | None:
        """For `check`: a fault that only this kind of game can have, in an array of one state."""
        return None

    def score_at_cut(self, states: np.ndarray) -> np.ndarray:
        """(R, S) points for games that the move limit ends. They are scored, but not learned from."""
        return np.zeros((len(states), self.num_seats), np.float32)

    def move_name(self, state: Any, move: int) -> str: ...

    def render(self, state: Any) -> str | np.ndarray:
        """Text, or an (H, W, 3) uint8 picture, of what the mover sees."""
        ...

    def scene(self, state: Any, seat: int) -> dict[str, Any] | None:
        """What a seat sees at any time, for a game that the play page draws: JSON with a "kind"."""
        return None

    def shows_move(self, state: Any) -> bool:
        """Whether every seat sees the move that is made in this state."""
        return not self.hidden_information

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        """An array of one state that agrees with all that a `move` request says the mover knows."""
        ...


def encoding_of(game: Game, name: str) -> Encoding:
    return next(each for each in game.encodings if each.spec.name == name)


class Env(Protocol):
    """A batch of tables. A table whose game ends starts the next one within the same step.

    An env subclasses this, for its defaults.
    """

    spec: EnvSpec
    num_tables: int
    turns: Turns  # Who is to act now.
    game: Game | None  # The rules, where they are open to us.
    baselines: Mapping[str, Policy]
    code: Sequence[type | ModuleType] = ()  # That defines it, where that may be a user's.

    def reset(self, seeds: np.ndarray) -> None:
        """Starts every table. Tables with the same uint64 seed get the same series of deals."""
        ...

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        """What these seats see now or, if `final`, saw when the last step cut their game short."""
        ...

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        """Translates an encoding's actions for `step`."""
        ...

    def step(self, moves: np.ndarray) -> Outcome:
        """Makes one move for each of `turns`, which may leave out a table that is between games."""
        ...

    def final_movers(self, turns: Turns) -> np.ndarray:
        """(R,) bool: which of these seats were to act when the last step truncated their game."""
        return np.ones(len(turns.table), bool)

    def take_info(self) -> Totals:
        """The numbers that the games have reported in their `info` since the last call."""
        return {}

    def render(self) -> str | np.ndarray:
        """The first table, as `Game.render` gives it. Some envs must have been made with `pictures`."""
        ...

    def game_state(self, *, final: bool = False) -> Any:
        """A copy of the first table's state, if there is a `game`. For `final`, see `observe`."""
        return None

    def state(self) -> State | None:
        """The games in progress, or None if they cannot be stored."""
        return None

    def restore(self, state: State) -> None:
        raise SparringError(f"{self.spec.name} does not store its games in progress.")

    def close(self) -> None: ...


class LivePlayer(NamedTuple):
    """A model of a run, and the policy that plays with it."""

    model: LiveModel
    policy: Policy


class Contest(NamedTuple):
    """What a gate needs of an agent that keeps its best model apart from the one that learns."""

    contender: Policy
    best: Policy
    promote: Callable[[], None]


class Agent(Protocol):
    """A learning algorithm: experience in, new weights for its models out.

    It is built from an `EncodingSpec`, a seed, and the `Game` if there is one. Only the learner holds it.
    """

    spec: EncodingSpec
    explorer: LivePlayer  # Plays the games that it learns from: the behaviour policy.
    bot: LivePlayer  # Plays to win, and is exported. Using it changes nothing of training.

    def new_explorer(self) -> LivePlayer:
        """One like `explorer` with a model of its own, to play a pool's snapshots."""
        ...

    def search_settings(self) -> Mapping[str, Any] | None:
        """How its stored bot should search, as JSON, if it was trained with search."""
        ...

    def contest(self) -> Contest | None:
        """From now on only the `Contest` changes the best model. None if the agent has no contender."""
        ...

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        """Learns from a rollout, and returns metrics to log."""
        ...

    def imitate(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        """The same, of a rollout whose actions a teacher chose."""
        ...

    def start_from(self, weights: Weights) -> None:
        """Before any update, takes on the values of another bot's `stored_variables`."""
        ...

    def state(self) -> State:
        """Only the newest checkpoints keep its entry "replay", so `restore` must do without."""
        ...

    def restore(self, state: State) -> None: ...
