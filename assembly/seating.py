"""Seats a run's players: at an actor's tables, in evaluations, and at the gate."""

import dataclasses
import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from types import MappingProxyType

import numpy as np

from ..arena.match import Match, OutOfPatience, Standing, play_match
from ..core.errors import SparringError, check_count
from ..core.protocols import Contest, Env, LivePlayer, Policy
from ..envs.registry import canonical_name, game_for, make_env
from ..training.actor import FROM_POOL, Actor, LineUp
from ..training.evaluations import Terms
from ..training.gate import Gate, Gatekeeper
from ..training.opponents import Opponents
from ..training.pool import Snapshot
from ..training.run import LEARNER, POOL, Run
from .config import Config
from .players import Player, fill_seats

# Separate random streams: evaluating must not change what is learned.
ACTING, _EVALUATING, _GATING, DRAWING, TEACHING = range(5)


def new_actor(
    run: Run,
    env: Env,
    policy: Policy,
    new_opponent: Callable[[], LivePlayer],
    seed: np.random.SeedSequence,
    draw: Callable[[], Snapshot | None] | None,
    known: Mapping[str, Policy] = MappingProxyType({}),
) -> Actor:
    line_up = new_line_up(run, env, {LEARNER: policy, **known})
    if run.pool and draw:
        opponents = [new_opponent() for _ in range(opponents_at_once(run))]
        line_up = line_up._replace(opponents=Opponents(opponents, env.num_tables, draw))
    length = -(-run.tables * run.rollout_length // env.num_tables)  # An env may have a size of its own.
    return Actor(env, line_up, length, seed, run.rollout_games, run.whole_games, run.opening_moves)


def opponents_at_once(run: Run) -> int:
    return min(run.pool.at_once, run.tables + 1) if run.pool else 0


def evaluator(config: Config, bot: LivePlayer, seed: int) -> Callable[[Terms], dict[str, Standing]]:
    """Scores the bot as it is then against each fixed opponent, always on the same deals. Or gives up: {}."""
    run = config.run
    if run.evaluation_game:
        config = dataclasses.replace(config, game=game_for(config.game, canonical_name(run.evaluation_game)))
    with closing(make_env(config.game, 1)) as env:
        if bot.model.spec not in env.spec.encodings:
            raise SparringError(f"Run.evaluation_game: {env.spec.name} has other observations or actions.")
        names = run.evaluation_opponents if env.spec.num_seats > 1 else []
        rivals = {name: [Player.named(name, allow_changes=True).policy(env)] for name in names} or {"": []}

    def play(others: list[Policy], terms: Terms) -> Standing:
        players, deals = [bot.policy, *others], np.random.SeedSequence([seed, _EVALUATING])
        line_up, tables = fill_seats(len(players), env), env.spec.match_tables
        return play_match(
            config.make_env, players, line_up, terms.games, deals, tables, patience=terms.patience
        ).standings[0]

    def evaluate(terms: Terms) -> dict[str, Standing]:
        try:
            return {name: play(others, terms) for name, others in rivals.items()}
        except OutOfPatience as error:
            logging.getLogger("sparring").warning(
                "Warning: an evaluation was given up, since %s. Bind game.move_limit to end long games, or "
                "lower Run.evaluation_games.",
                error.message,
            )
            return {}

    return evaluate


def new_line_up(run: Run, env: Env, known: Mapping[str, Policy]) -> LineUp:
    by_seat = [run.players[index] for index in fill_seats(len(run.players), env)]
    own = [seat for seat, name in enumerate(by_seat) if name == LEARNER]
    learning = own if run.learning_seats is None else run.learning_seats
    if not learning:
        raise SparringError(
            f"No seat learns: Run.players needs {LEARNER!r}, and Run.learning_seats one of its seats."
        )
    for seat in learning:
        check_count("Each of Run.learning_seats", seat, low=0, high=len(by_seat) - 1)
        if seat not in own:
            raise SparringError(f"Seat {seat} cannot learn: Run.players gives it to {by_seat[seat]!r}.")
    names = [name for name in dict.fromkeys([LEARNER, *by_seat]) if name != POOL]
    players = [known.get(name) or Player.named(name, allow_changes=True).policy(env) for name in names]
    seats = [FROM_POOL if name == POOL else names.index(name) for name in by_seat]
    return LineUp(players, seats, [seat in learning for seat in range(len(by_seat))], run.rotate_seats)


def gatekeeper(config: Config, env: Env, gate: Gate, contest: Contest | None, seed: int) -> Gatekeeper:
    if contest is None or env.spec.num_seats == 1:
        raise SparringError(
            "Run.gate needs a game of several seats, and an agent with a contender, as @AlphaZero is."
        )

    def play(players: list[Policy], games: int, number: int) -> Match:
        deals = np.random.SeedSequence([seed, _GATING, number])
        line_up, opening = fill_seats(2, env), gate.opening_moves
        return play_match(
            config.make_env, players, line_up, games, deals, env.spec.match_tables, opening_moves=opening
        )

    return Gatekeeper(gate, contest, play)
