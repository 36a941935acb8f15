"""What the config `auto` chooses. It goes by the kind of game, its speed and the budget, and never by a name.

`python -m benchmarks.auto_choices` compares its choices with the other learners.
"""

import math
import time
from contextlib import closing
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ..core.actions import Discrete
from ..core.errors import SparringError
from ..core.masks import count_legal, random_legal
from ..core.protocols import Encoding, Game
from ..core.records import Rows
from ..core.sparse import SparseNetwork
from ..core.specs import GameId
from ..core.stepper import Packing
from ..envs.registry import make_env
from ..envs.steppers import stepper_of
from ..search.deepening import Limits
from ..search.lookahead_policy import LookaheadPolicy
from ..search.playouts import MOST_PLIES
from ..search.search import searchable
from ..search.survey import Survey, surveyed

_MEASURED_SECONDS = 1.0
_LONG_WAIT = 40
_WIDTH, _HIDDEN = 128, 32
_ACTING_SHARE, _EVALUATING_SHARE = 0.7, 0.03  # Of a run's time.


class Choice(NamedTuple):
    what: str
    why: str
    bindings: str  # As a gin file.


class _Pace(NamedTuple):
    """Of random games."""

    seconds: float  # For one move and its observation, in a batch.
    moves: float  # Legal ones, on average.
    length: float
    wait: float  # A seat's moves from one reward to the next.
    all_lose: bool  # Whether even the best seat usually ends well below 0, so that all would rather stall.


def choose(game_id: GameId, minutes: float | None, steps: int | None, cores: int) -> Choice:
    with closing(make_env(game_id, 1)) as env:
        game = env.game
    try:
        game, encoding = searchable(game, None, hidden=True)
    except SparringError as error:
        why = f"Looking ahead is not possible. {error.message}" if game else "The game has no rules to copy."
        if game is None or not isinstance(game.encodings[0].spec.action, Discrete):
            return Choice("PPO", why, _text("ppo", {}))
        return Choice("PPO", why, _text("ppo", _ppo(game)))
    pace, is_compiled = _pace(game), stepper_of(game, encoding).releases_lock
    survey = None if game.hidden_information else surveyed(game, encoding)
    seconds_each = _seconds_to_look(game, encoding, survey) if survey else pace.seconds
    seconds = 60 * minutes if minutes else (steps or 1_000_000) * seconds_each / cores
    bindings = _evaluation(game, pace, seconds)
    if not survey:
        why = "The game hides information from some seats, so it needs a policy that mixes its moves."
        return Choice("PPO", why, _text("ppo", bindings | _ppo(game)))

    has_actors = cores > 1 and not is_compiled and seconds >= 120 and not game_id.only_env
    sharers = cores if has_actors or is_compiled else 1
    positions = steps or _ACTING_SHARE * seconds * sharers / seconds_each
    bindings |= _td(game, pace, positions, seconds_each)
    if survey.traits.is_bounded and game.has_chance():  # A win by luck says little of each position.
        bindings["TD.penalty"] = 2e-5 / _power_of_two(positions / 2e6, 1, 64)
    if has_actors:
        bindings |= {"Run.actors": "@Processes()", "Processes.count": min(cores, 8)}
    elif sharers > 1:
        bindings |= {"TD.shards": min(cores, 16)}
    widths = f"{bindings['ValueNetwork.width']} and {bindings['ValueNetwork.hidden']}"
    what = (
        f"TD(lambda) with a look-ahead, layers of {widths} units, and batches of {bindings['TD.batch_size']}"
    )
    why = (
        f"The game hides nothing{' but chance' * game.has_chance()}, has about {pace.moves:.0f} moves to "
        f"choose from, and is {'compiled' if is_compiled else 'in Python'}: there is time for about "
        f"{float(f'{positions:.1g}'):,.0f} positions."
    )
    return Choice(what, why, _text("td", bindings))


def _ppo(game: Game) -> dict[str, object]:
    bindings: dict[str, object] = {}
    pace = _pace(game, copies=1, plies=5_000, limit=5)  # These games should reach their ends.
    # A large declared game gets few and short rollouts, which pass a late result back too slowly.
    if pace.wait > _LONG_WAIT:
        longer = {"Run.tables": 128, "Run.rollout_length": 128, "GAE.lam": 0.95}
        bindings |= {f"if_declared/if_large/{name}": value for name, value in longer.items()}
    if pace.all_lose:  # It falls to 0, so that the last values are the game's own.
        bindings |= {"PPO.move_cost": "@cost/Linear()", "cost/Linear.start": 0.01}
    return bindings


def _td(game: Game, pace: _Pace, positions: float, seconds_each: float) -> dict[str, object]:
    # Without chance the targets are steady, and a second-order step on more of them learns faster.
    is_steady = not game.has_chance() and positions > 50_000
    each_update = _power_of_two(positions / 2000, 1024 if is_steady else 256, 8192)
    if each_update * seconds_each > 2:  # Slow rules must not overrun a budget.
        each_update = _power_of_two(2 / seconds_each, 8, each_update)
    is_alone = game.num_seats == 1
    length = (32 if is_alone else 16) if each_update >= 512 else 8
    bindings: dict[str, object] = {
        "Run.tables": each_update // length,
        "Run.rollout_length": length,
        "Run.opening_moves": 0 if game.has_chance() else min(8, int(pace.length / 5)),
        "TD.exploring_share": 0.03 * (not is_alone) if game.has_chance() else 0.2,
        "TD.symmetries": not is_alone,  # Alone, a bot does better to settle on one way round.
        "TD.replay_size": _power_of_two(positions / 40, 1 << 14, 1 << 19),
        "TD.reuse": _power_of_two(seconds_each / 60e-6, 2, 16),
        "TD.batch_size": _power_of_two(positions / 20_000, 256, 1024),
        "ValueNetwork.width": 2 * _WIDTH if positions > 2e7 else _WIDTH,
        "ValueNetwork.hidden": _HIDDEN,
        "ValueNetwork.centred": not is_steady,  # SOAP does better without.
    }
    if is_alone:  # Games grow longer as it learns, so results must travel further, and go stale sooner.
        bindings |= {
            "TD.lam": 0.8,
            "TD.replay_size": _power_of_two(positions / 400, 1 << 14, 1 << 17),
            "TD.reuse": _power_of_two(seconds_each / 60e-6, 1, 16),
        }
    if is_steady:
        bindings |= {
            "TD.optimizer": "@soap",
            "Linear.start": 3e-3,
            "TD.replay_size": _power_of_two(positions / 40, 1 << 15, 1 << 19),
            "TD.reuse": _power_of_two(seconds_each / 20e-6, 2, 8),
            "TD.batch_size": _power_of_two(positions / 20_000, 512, 1024),
        }
    return bindings


def _evaluation(game: Game, pace: _Pace, seconds: float) -> dict[str, object]:
    """As strong an `mcts`, and as many games, as take a small share of the time."""
    period = max(60, round(seconds / 5))
    spare = _EVALUATING_SHARE * min(period, seconds)
    if game.num_seats == 1:
        return {"Run.evaluation_seconds": period, "Run.evaluation_games": 16}
    each_simulation = pace.length**2 * pace.seconds  # Over a whole game.
    least = _power_of_two(2 * pace.moves, 16, 128) if game.hidden_information else 16  # Or it is `random`.
    each = _power_of_two(spare / each_simulation / 64, least, 128)
    games = _power_of_two(spare / each_simulation / each / game.num_seats, 1, 128) * game.num_seats
    period = _power_of_two(games * each * each_simulation / _EVALUATING_SHARE / period, 1, 1024) * period
    opponent = repr(f"mcts@simulations={each}")
    return {
        "Run.evaluation_seconds": period,
        "Run.evaluation_opponent": opponent,
        "Run.evaluation_games": games,
    }


def _pace(game: Game, copies: int = 16, plies: int = MOST_PLIES, limit: float = _MEASURED_SECONDS) -> _Pace:
    """Copies of each state make a batch of training's size. Play stops after `plies`, or `limit` seconds."""
    encoding, rng, moves, times = game.encodings[0], np.random.default_rng(0), [], []
    states, live = game.start(np.arange(16, dtype=np.uint64)), np.arange(16)
    scores, payments = np.zeros((16, game.num_seats)), 0
    while len(states) and len(times) < plies and sum(each for each, _ in times[1:]) < limit:
        batch = states.repeat(copies, axis=0) if states.dtype != object else states
        start = time.perf_counter()
        mask = encoding.spec.legal_mask(encoding.observe(batch, game.mover(batch)))
        outcome = game.play(batch, encoding.to_moves(batch, random_legal(mask, rng.random(len(batch)))))
        times.append((time.perf_counter() - start, len(batch)))
        own = slice(None, None, len(batch) // len(states))
        moves += count_legal(mask[own]).tolist()
        scores[live] += outcome.reward[own]
        payments += int((outcome.reward[own].any(axis=1) | outcome.terminated[own]).sum())
        goes_on = ~(outcome.terminated | outcome.truncated)[own]
        states, live = batch[own][goes_on], live[goes_on]
    seconds = np.median([each / count for each, count in times[: 1 + len(times) // 2 + 1]])
    length, wait = len(moves) / 16 * (1 + len(states) / 16), len(moves) / game.num_seats / max(payments, 16)
    all_lose = bool(scores.max(axis=1).mean() < -0.2 * np.sqrt(np.mean(scores**2)))
    return _Pace(float(seconds), float(np.mean(moves)), length, wait, all_lose)


def _seconds_to_look(game: Game, encoding: Encoding, survey: Survey) -> float:
    """What one decision of training takes, with a network of the usual size."""
    rng, entries = np.random.default_rng(0), Packing(encoding.spec).num_entries
    outputs = 1 if survey.traits.are_rivals else game.num_seats
    shapes = [
        (entries, 4),
        (1, entries, _WIDTH + outputs),
        (game.num_seats, 2, _WIDTH + outputs),
        (_WIDTH + 1, _HIDDEN),
        (outputs, _HIDDEN),
    ]
    network = SparseNetwork(
        survey.traits, np.arange(entries + 1), *(rng.normal(size=each) for each in shapes)
    )
    network.features[:] = 0, 1, -np.inf, np.inf
    model: Any = SimpleNamespace(version=0, sparse=lambda: network)
    policy = LookaheadPolicy(game, encoding, model, Limits(moves=256, draws=32, turn_width=0))
    times, count = [], 1
    while sum(each for each, _ in times[1:]) < _MEASURED_SECONDS / 4 and count < 1024:
        states, start = survey.states[:count], time.perf_counter()
        seats = game.mover(states)
        policy.act(Rows(encoding.observe(states, seats), game_state=states, seat=seats), rng)
        times.append((time.perf_counter() - start, len(states)))
        count *= 2
    return times[-1][0] / times[-1][1]


def _power_of_two(amount: float, least: int, most: int) -> int:
    """Coarse steps, so that noise in the measured speed seldom changes a choice."""
    return min(max(1 << round(math.log2(max(amount, 1))), least), most)


def _text(config: str, bindings: dict[str, object]) -> str:
    return "".join(
        [f"include '{config}.gin'\n", *(f"{name} = {value}\n" for name, value in bindings.items())]
    )
