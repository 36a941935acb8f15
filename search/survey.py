"""What seeded random games show of a game, for a learner of values and its look-ahead."""

from typing import NamedTuple

import numpy as np

from ..core import stepper
from ..core.masks import random_legal
from ..core.pointers import address_of
from ..core.protocols import Encoding, Game
from ..core.records import copied
from ..core.sparse import Traits
from ..core.stepper import BEFORE_CHANCE, DREW, FORCING, OVER, SEAT, Packing, Stepper
from ..envs.steppers import stepper_of
from .playouts import MOST_PLIES, legal_mask

# A stored network's shape depends on these, so they must never change.
_GAMES, _EVERY, _MOST_ENTRIES = 48, 3, 1 << 24
_PROBED_POSITIONS, _PROBED_MOVES, _PROBED_DRAWS, _PROBED_CHANCES = 128, 6, 32, 9


class Survey(NamedTuple):
    traits: Traits
    states: np.ndarray  # (R,) some that were met, in no order
    entries: np.ndarray  # (R, E) float32: their observations, in `Packing`'s order
    seats_differ: bool  # Whether an entry means one thing to one seat, and another to the next.


def surveyed(game: Game, encoding: Encoding) -> Survey:
    packing, rng = Packing(encoding.spec), np.random.default_rng(0)
    states, live = game.start(np.arange(_GAMES, dtype=np.uint64)), np.arange(_GAMES)
    scores, pays_early, pays_both, met = np.zeros((_GAMES, game.num_seats)), False, False, []
    has_ended = np.zeros(_GAMES, bool)
    for ply in range(MOST_PLIES):
        met.append(copied(states[(live + ply) % _EVERY == 0]))
        actions = random_legal(legal_mask(encoding, states, game.mover(states)), rng.random(len(live)))
        outcome = game.play(states, encoding.to_moves(states, actions))
        scores[live], has_ended[live] = scores[live] + outcome.reward, outcome.terminated
        early = outcome.reward[~outcome.terminated]
        pays_early, pays_both = pays_early or early.any(), pays_both or not np.allclose(early.sum(axis=1), 0)
        goes_on = ~(outcome.terminated | outcome.truncated)
        if not len(live := live[goes_on]):
            break
        states = states[goes_on]

    states = np.concatenate(met)
    states = states[rng.permutation(len(states))[: _MOST_ENTRIES // packing.num_entries]]
    seats = game.mover(states)
    entries = packing.entries(encoding.observe(states, seats))
    stakes = _stakes(game, scores, has_ended, bool(pays_early), pays_both)
    traits = Traits(*stakes, *_chance(game, encoding, states[:_PROBED_POSITIONS]))
    return Survey(traits, states, entries, _seats_differ(game, encoding, states, seats, entries))


def _stakes(
    game: Game, scores: np.ndarray, has_ended: np.ndarray, pays_early: bool, pays_both: bool
) -> tuple[bool, bool, float, float]:
    """The first of `Traits`, from (G, S) scores."""
    final, bounds = scores[has_ended], game.score_range
    sums, kinds = final.sum(axis=1), np.unique(final)
    if not (bounds or pays_early) and 2 <= len(kinds) <= 3 and game.num_seats > 1:  # Wins, draws and losses.
        bounds = kinds[0], kinds[-1]
    if bounds and 0 < scores.std() < 0.1 * (bounds[1] - bounds[0]) and len(kinds) > 3:
        bounds = None  # Its ends are far from all that happens.
    is_contest = bool(bounds) or bool((scores != scores[:, :1]).any())
    are_rivals = (
        game.num_seats == 2 and is_contest and not pays_both and np.allclose(sums, sums[:1], atol=1e-4)
    )
    if are_rivals:
        centre = float(sums[0]) / 2 if len(sums) else sum(bounds or [0]) / 2
        reach = max(abs(each - centre) for each in bounds) if bounds else np.abs(scores - centre).mean()
        return True, bool(bounds), centre, float(reach) or 1.0
    if bounds:
        return False, True, float(bounds[0] + bounds[1]) / 2, float(bounds[1] - bounds[0]) / 2
    return False, False, 0.0, float(np.sqrt(np.mean(scores**2))) or 1.0


def _seats_differ(
    game: Game, encoding: Encoding, states: np.ndarray, seats: np.ndarray, own: np.ndarray
) -> bool:
    """It is so if all seats are shown much the same, or if their usual views are far apart."""
    if encoding.spec.layout or len(np.unique(seats)) < 2:
        return False
    first, second = (own[seats == each] for each in np.unique(seats)[:2])
    varies = (first.std(axis=0) > 0) | (second.std(axis=0) > 0)  # The others at most name the seat.
    other = Packing(encoding.spec).entries(encoding.observe(states, (seats + 1) % game.num_seats))
    is_shown = (own != 0) & varies
    gaps = np.abs(first.mean(axis=0) - second.mean(axis=0)) > (first.std(axis=0) + second.std(axis=0)) / 4
    return bool(
        (is_shown & (own == other)).sum() > 0.8 * is_shown.sum()
        or (gaps & varies).sum() >= max(4, varies.sum() / 10)
    )


def _chance(game: Game, encoding: Encoding, states: np.ndarray) -> tuple[bool, bool]:
    """The last of `Traits`."""
    if not game.has_chance():
        return False, False
    states = copied(states)
    game.redeal(states, game.mover(states), np.arange(1, len(states) + 1, dtype=np.uint64))
    if (rules := stepper_of(game, encoding)).can_stop:
        rules.stop_before_chance()
        try:
            is_telling, is_wide = _probe(rules, states)
            if is_telling:
                return True, is_wide
        except Exception:  # Its own `observe` need not work while chance is to move.
            pass
    return False, _probe(stepper_of(game, encoding), states)[1]


def _probe(rules: Stepper, states: np.ndarray) -> tuple[bool, bool]:
    """Whether it stops before chance where it shows which move was made, and whether chance is wide."""
    room = np.zeros((2, -(-rules.state_bytes // 8)), np.int64)
    (child, grandchild), roots, is_telling, stops, widths = (
        map(address_of, room),
        rules.load(states),
        True,
        False,
        [],
    )

    seeds = np.random.default_rng(0).integers(1, 1 << 63, _PROBED_DRAWS).tolist()

    def looks(state: int, status: int, seat: int) -> tuple[int, bytes, bytes]:
        if not status & OVER:
            rules.ask(stepper.OBSERVE, state, seat if status & BEFORE_CHANCE else status & SEAT)
        return status, rules.scores.tobytes(), b"" if status & OVER else rules.observation.tobytes()

    def drawn(root: int, action: int, seed: int) -> tuple[int, bytes, bytes]:
        status = rules.ask(stepper.PLAY, root, action, seed, child)
        if status & BEFORE_CHANCE:
            return looks(grandchild, rules.ask(stepper.DRAW, child, -1, seed, grandchild), 0)
        return looks(child, status, 0)

    for root in map(address_of, roots):
        seat, futures = rules.ask(stepper.ROOT, root), {}
        count = min(rules.ask(stepper.LEGAL, root), _PROBED_MOVES)
        for action in (rules.listed[:count] & ~FORCING).tolist():
            status = rules.ask(stepper.PLAY, root, action, 0, child)
            if status & BEFORE_CHANCE:
                shown, stops = looks(child, status, seat), True
                future = [drawn(root, action, seed) for seed in seeds[:4]]
                is_telling &= futures.setdefault(shown, future) == future
            if status & (BEFORE_CHANCE | DREW) and len(widths) < _PROBED_CHANCES:
                widths.append(len({drawn(root, action, seed) for seed in seeds}))
    return stops and is_telling, bool(widths) and bool(np.median(widths) >= 0.9 * _PROBED_DRAWS)
