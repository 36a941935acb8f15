from functools import partial

import numpy as np
import pytest
import scipy.stats

from sparring import api
from sparring.arena.match import interval, play_match
from sparring.arena.players import RandomPlayer
from sparring.core.errors import SparringError
from sparring.core.records import Decision, Outcome
from sparring.envs.game_env import GameEnv
from sparring.envs.registry import game_id, make_env
from tests.helpers import ScriptGame


class ShortOrLong(ScriptGame):
    """Half of the games last one step and pay 1; the others last 30 and pay nothing."""

    def __init__(self):
        super().__init__([(0, [0])] * 29 + [(0, [0]), (0, [1])])

    def start(self, seeds):
        return np.where(seeds % np.uint64(2), 30, 0)

    def play(self, states, moves):
        reward = super().play(states, moves).reward
        return Outcome(reward, states >= 30, np.zeros(len(states), bool))


def match(game, line_up, games, tables):
    players = [RandomPlayer(game.encodings[0].spec) for _ in set(line_up)]
    return play_match(
        lambda count: GameEnv(game, count), players, line_up, games, np.random.SeedSequence(0), tables
    ).standings


def test_short_games_are_not_favoured():
    (standing,) = match(ShortOrLong(), [0], games=1000, tables=1000)
    assert standing.mean == pytest.approx(0.5, abs=0.05)
    assert standing.win_rate is None


def test_seats_rotate_and_ties_share_the_win():
    first, others = match(ScriptGame([(0, [5, 5, -1])]), [0, 1, 1], games=30, tables=6)
    assert (first.mean, others.mean) == (3, 3)
    assert first.win_rate == others.win_rate == pytest.approx(1 / 3)


def test_exactly_the_games_asked_for_are_played():
    first, _ = match(ScriptGame([(0, [6, 0, 0])]), [0, 1, 1], games=4, tables=3)
    assert first.mean == 3  # It held the paying seat in the first game and the fourth.


def test_rotations_share_their_deals():
    for player in api.evaluate("greedy", "greedy", game="big2", games=2400)["players"]:
        assert player["mean"] == pytest.approx(0, abs=1e-9)
        assert player["ci95"] == pytest.approx([0, 0], abs=1e-9)


def test_the_interval_is_students_over_deals():
    scores = np.random.default_rng(0).normal(size=(12, 4))
    expected = scipy.stats.ttest_1samp(scores.mean(axis=1), 0).confidence_interval()
    assert interval(scores.ravel(), np.arange(48) // 4) == pytest.approx(list(expected))
    assert interval(scores[0], np.zeros(4, int)) is None


def test_a_seed_repeats_a_match_and_another_does_not():
    first, again, other = (
        api.evaluate("greedy", "random", game="big2", games=40, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_game_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr("sparring.arena.match.MOST_GAME_STEPS", 10)
    with pytest.raises(SparringError, match="has not ended after 10 steps"):
        match(ScriptGame([(0, [0])] * 20), [0], games=1, tables=1)


def test_the_number_of_distinct_games_is_reported():
    def distinct(player, **arguments):
        return api.evaluate(player, game="snake", game_arguments=arguments, games=200)["distinct_games"]

    assert distinct("greedy") == 200
    assert distinct("random", patience=1, size=128) in range(4, 8)  # One move, unless it eats.


def test_a_score_that_is_not_finite_is_refused():
    with pytest.raises(SparringError, match="not a finite number"):
        match(ScriptGame([(0, [np.nan])]), [0], games=2, tables=1)


class Leftmost:
    def act(self, observation, legal_mask):
        return legal_mask.argmax()


def test_players_without_chance_get_seeded_openings_from_both_seats():
    def play(**options):
        return api.evaluate(*[f"python:{__file__}:Leftmost"] * 2, game="connect4", games=40, **options)

    result = play()
    assert result["opening_moves"] == 3 and 15 <= result["distinct_games"] <= 20
    assert result["players"][0]["mean"] == 0  # Each opening is played from both sides.
    assert play(opening_moves=0)["distinct_games"] == 1
    assert api.evaluate("random", game="connect4", games=40)["opening_moves"] == 0


class Wavering(RandomPlayer):
    """As a search on a clock does, it now and then makes another move."""

    def act(self, rows, rng):
        other = super().act(rows, rng).action
        return Decision(np.where(rng.random(len(other)) < 0.02, other, rows["legal_mask"].argmax(axis=1)))


@pytest.mark.parametrize(
    ("kind", "is_timed", "opening"), [(Wavering, True, 3), (Wavering, False, 0), (RandomPlayer, True, 0)]
)
def test_a_clock_that_varies_a_few_games_does_not_stand_in_for_openings(kind, is_timed, opening):
    make = partial(make_env, game_id("connect4"))
    players, seed = [kind(make(1).spec.encoding())], np.random.SeedSequence(0)
    match = play_match(make, players, [0, 0], 100, seed, 100, is_timed=is_timed)
    assert match.opening_moves == opening and match.distinct_games > 5
