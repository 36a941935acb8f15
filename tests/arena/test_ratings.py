from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from sparring import api
from sparring.arena.ratings import ELO, Pairing, find_cycles, fit_ratings
from sparring.core.errors import SparringError
from tests.games import named
from tests.helpers import sparring

TRUTH = np.array([-250, -60, 0, 90, 220])


def tournament(rng, deals, kind):
    """Two games a deal. They are independent, go alike, or are often drawn."""
    pairings = []
    for first, second in combinations(range(len(TRUTH)), 2):
        share = expit((TRUTH[first] - TRUTH[second]) / ELO)
        draws = rng.random((deals, 1 if kind == "alike" else 2))
        drawn = 0.8 * min(share, 1 - share) * (kind == "draws")
        pairings.append(
            Pairing(first, second, np.mean([draws < share - drawn, draws < share + drawn], axis=(0, 2)))
        )
    return pairings


@pytest.mark.parametrize(
    ("kind", "deals"), [("independent", 100), ("independent", 15), ("alike", 100), ("draws", 100)]
)
def test_intervals_hold_the_truth_nine_to_ten_times_in_ten(kind, deals):
    rng = np.random.default_rng(0)
    fits = [fit_ratings(len(TRUTH), tournament(rng, deals, kind)) for _ in range(200)]
    held = np.mean([abs(ratings - TRUTH) <= reach for ratings, reach in fits])
    print(f"{kind}, {deals} deals: {held:.1%}")
    assert 0.90 <= held <= 0.99


def test_two_players_differ_by_the_log_odds_and_a_sweep_stays_finite():
    ratings, _ = fit_ratings(2, [Pairing(0, 1, np.tile([1, 1, 1, 0], 10_000))])
    assert ratings[0] - ratings[1] == pytest.approx(400 * np.log10(3), rel=1e-3)
    ratings, reach = fit_ratings(3, [Pairing(*pair, np.ones(50)) for pair in combinations(range(3), 2)])
    assert ratings[0] > ratings[1] > ratings[2] and np.isfinite(reach).all()


@pytest.mark.parametrize(("deals", "cycles"), [(40, [(0, 1, 2)]), (1, [])])
def test_a_cycle_needs_evidence(deals, cycles):
    pairings = [Pairing(0, 1, np.ones(deals)), Pairing(1, 2, np.ones(deals)), Pairing(0, 2, np.zeros(deals))]
    assert find_cycles(3, pairings) == cycles


def test_the_command_prints_the_pairings_and_warns_of_a_cycle():
    players = [named(f"Always{sign}") for sign in ("Rock", "Paper", "Scissors")]
    result = sparring("rate", *players, f"--game={named('RockPaperScissors')}", "--games=40")
    assert [sorted(line.split()[-3:]) for line in result.stdout.splitlines()[2:]] == [["-", "0", "100"]] * 3
    assert "Rock beats" in result.stderr and "Scissors, which beats" in result.stderr


@pytest.mark.parametrize("seats", [2, 3])
def test_a_better_player_rates_higher_with_any_number_of_seats(seats):
    result = api.rate("random", "defensive", game="durak", game_arguments={"seats": seats}, games=61)
    best, worst = result["players"]
    assert best["name"] == "defensive" and best["ci95"][0] > 0 > worst["ci95"][1]
    assert result["pairings"][0]["share"] < 0.3 and result["pairings"][0]["margin"] < 0


@pytest.mark.slow
def test_one_run_stands_for_its_snapshots(trained_run):
    names = {
        each["name"].removeprefix(f"{trained_run}/") for each in api.rate(trained_run, games=4)["players"]
    }
    assert names == {"snapshots/256", "checkpoints/512", "checkpoints/768", "checkpoints/1024"}
    assert not (trained_run / "snapshots/256/resume").exists()


@pytest.mark.parametrize(
    ("players", "game", "message"),
    [
        (["random"], "durak", "the only player"),
        (["random"] * 2, "durak", "twice"),
        (["random", "greedy"], "snake", "one seat"),
    ],
)
def test_a_tournament_that_cannot_be_held_is_refused(players, game, message):
    with pytest.raises(SparringError, match=message):
        api.rate(*players, game=game)
