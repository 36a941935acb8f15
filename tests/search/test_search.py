from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from sparring.arena.tables import Tables
from sparring.core.errors import SparringError
from sparring.core.records import Output, Rows, take
from sparring.envs.connect4.game import ConnectFour
from sparring.envs.python_game import game_of_class
from sparring.search.methods import PUCT, Gumbel, halving_schedule
from sparring.search.policy import SearchPolicy
from sparring.search.search import Search
from tests.helpers import WHIST, seeded_env


class Nim:
    """Take 1 to 3 stones, and move again after taking 2. The last stone wins; the next seat is 2nd."""

    moves, hidden_information = (1, 2, 3), False

    def __init__(self, rng, seats=2, stones=7, tolls=False):
        self.num_seats, self.stones, self.seat, self.points, self.tolls = (
            seats,
            stones,
            0,
            [0.0] * seats,
            tolls,
        )

    def mover(self):
        return self.seat

    def legal_moves(self):
        return [move for move in self.moves if move <= self.stones]

    def play(self, move):
        self.stones -= move
        if self.tolls:  # Points on the way, and on others' turns, that leave no two lines of equal worth.
            for seat in range(self.num_seats):
                self.points[seat] += np.sin(self.stones + 3 * move + 7 * seat) / 4
        if not self.stones:
            for place, points in enumerate(np.linspace(1, -1, self.num_seats)):
                self.points[(self.seat + place) % self.num_seats] += points
        self.seat = (self.seat + (move != 2)) % self.num_seats

    def is_over(self):
        return not self.stones

    def scores(self):
        return self.points

    def observe(self, seat):
        return [self.stones]


def exhaustive(seats, stones, tolls):
    """Each first move's scores, if every seat then does its best for itself."""

    @cache
    def outcomes(stones, seat):
        results = {}
        for move in (1, 2, 3)[:stones]:
            game = Nim(None, seats, stones, tolls)
            game.seat = seat
            game.play(move)
            rest = max(outcomes(game.stones, game.seat).values(), key=lambda each: each[game.seat], default=0)
            results[move] = np.array(game.points) + rest
        return results

    return outcomes(stones, 0)


class Blank:
    """A model that knows nothing, and lists the size of each call."""

    version = 0

    def __init__(self, game, logits=None, encoding=None):
        self.spec = next(each.spec for each in game.encodings if encoding in (None, each.spec.name))
        self.game, self.logits, self.calls = game, logits, []

    def __call__(self, rows):
        self.calls.append(count := len(rows["observation"]))
        row = np.zeros(rows["legal_mask"].shape[1]) if self.logits is None else self.logits
        return Output(np.float32([row] * count), np.zeros((count, self.game.num_seats), np.float32))


def search(game, method, states=None, evaluate=None, seed=0, ply=0):
    states = game.start(np.zeros(1, np.uint64)) if states is None else states
    count = len(states)
    return Search(game, game.encodings[0], evaluate or Blank(game), method, count).run(
        np.arange(count), states, np.zeros(count, np.uint64), np.full(count, ply), np.random.default_rng(seed)
    )


@pytest.mark.parametrize(("seats", "tolls"), [(2, False), (2, True), (3, True)])
@pytest.mark.parametrize(
    "method", [PUCT(simulations=3000), PUCT(simulations=3000, prove=False), Gumbel(simulations=3000)]
)
def test_search_agrees_with_exhaustive_search(method, seats, tolls):
    for stones in range(1, 7):
        truth = exhaustive(seats, stones, tolls)
        best = max(truth.values(), key=lambda each: each[0])
        found = search(game_of_class(Nim, {"seats": seats, "stones": stones, "tolls": tolls}), method)
        assert truth[found.action[0] + 1][0] == pytest.approx(best[0], abs=0.02)
        np.testing.assert_allclose(found.values[0], best, atol=0.15)


def test_puct_visits_are_those_of_a_plain_transcription():
    game = ConnectFour()
    weights = np.random.default_rng(0).normal(0, 0.3, (84, 8)).astype(np.float32)

    def evaluate(rows):
        outputs = (rows["observation"].reshape(-1, 84, 1) * weights).sum(axis=1)
        return outputs[:, :7].copy(), np.tanh(outputs[:, 7:]) * np.float32([1, -1])

    tree = {}

    def simulate(states, line):
        """The value for the mover."""
        if line not in tree:
            rows = game.encodings[0].observe(states, game.mover(states))
            logits, values = evaluate(rows)
            prior = np.exp(logits[0]) * rows["legal_mask"][0]
            tree[line] = prior / prior.sum(), np.zeros(7), np.zeros(7)
            return values[0, 0]
        prior, visits, total = tree[line]
        scores = total / np.maximum(visits, 1) + 2**0.5 * prior * np.sqrt(1 + visits.sum()) / (1 + visits)
        move = np.where(prior > 0, scores, -np.inf).argmax()
        outcome = game.play(states, np.int32([move]))
        value = outcome.reward.max() if outcome.terminated[0] else -simulate(states, (*line, move))
        visits[move] += 1
        total[move] += value
        return value

    start = game.read_request({"moves": list("44353")})
    for _ in range(151):
        simulate(start.copy(), ())

    def model(rows):
        return Output(*evaluate(rows))

    model.version = 0
    method = PUCT(simulations=150, exploration=2**0.5, unvisited_drop=None, prove=False)
    found = search(game, method, start.repeat(16), model)  # So many trees take one leaf each at a time.
    np.testing.assert_allclose(150 * found.policy, [tree[()][1]] * 16, atol=1e-3)


def test_a_huge_logit_on_an_illegal_move_leaves_the_legal_prior_whole():
    game = ConnectFour()
    states, logits = game.read_request({"moves": list("111111")}), [1e4, 0, 0, 0, 0, 0, np.log(5)]
    found = search(game, Gumbel(simulations=2), states, Blank(game, logits))  # All values are 0.
    np.testing.assert_allclose(found.policy[0], [0, 0.1, 0.1, 0.1, 0.1, 0.1, 0.5], atol=1e-6)


def test_a_network_that_gives_nan_still_yields_a_legal_move():
    game = ConnectFour()
    states = game.read_request({"moves": list("111111")})
    found = search(game, PUCT(simulations=20), states, Blank(game, [np.nan] * 7))
    assert found.action[0] != 0 and found.policy.sum() == pytest.approx(1)


def test_a_proof_ends_the_search_with_the_quickest_win_and_the_slowest_loss():
    game = ConnectFour()
    evaluate = Blank(game)
    found = search(game, PUCT(simulations=5000), game.read_request({"moves": list("4455")}), evaluate)
    assert found.action[0] in (2, 5) and found.values.tolist() == [[1, -1]] and sum(evaluate.calls) < 2500
    found = search(game, PUCT(simulations=5000), game.read_request({"moves": list("12121")}))
    assert found.action[0] == 0 and found.policy[0, 0] == 1


def test_one_position_is_searched_in_batches_and_many_with_one_call_a_simulation():
    game = ConnectFour()
    one, many = Blank(game), Blank(game)
    search(game, PUCT(simulations=320), evaluate=one)
    search(game, PUCT(simulations=20), game.start(np.zeros(50)), many)
    assert sum(one.calls) == 321 and len(one.calls) < 40
    assert many.calls == [50] * 21


def test_noise_and_temperature_vary_play_until_the_schedule_ends():
    game = ConnectFour()
    states, cooling = game.start(np.zeros(200)), PUCT(simulations=30, temperatures=((0, 1.0), (5, 0.0)))
    warm = search(game, cooling, states, Blank(game, [0, 0, 0, 2, 0, 0, 0]), ply=4)
    assert np.mean(warm.action == 3) == pytest.approx(warm.policy[0, 3], abs=0.1) and warm.policy[0, 3] < 0.8
    assert set(search(game, cooling, states, Blank(game, [0, 0, 0, 2, 0, 0, 0]), ply=5).action) == {3}
    assert len(np.unique(warm.policy, axis=0)) == 1
    assert len(np.unique(search(game, PUCT(simulations=30, noise_share=0.25), states).policy, axis=0)) > 100


def test_gumbel_halves_its_moves_and_samples_the_prior_when_values_tie():
    assert halving_schedule(4, 16)[4].tolist() == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]
    game, prior = ConnectFour(), np.array([1, 1, 2, 10, 3, 2, 1]) / 20
    found = search(
        game, Gumbel(simulations=8, considered=4), game.start(np.zeros(3000)), Blank(game, np.log(prior))
    )
    np.testing.assert_allclose(np.bincount(found.action) / 3000, prior, atol=0.03)


@pytest.mark.parametrize("shards", [1, 2])
def test_a_reused_tree_adds_to_what_it_found_and_never_leaks_into_another_game(shards):
    env, shares = seeded_env("connect4", 40), {}
    for reuse in (False, True):
        method = PUCT(simulations=20, reuse=reuse, prove=False, temperatures=((0, 1.0),))
        player = SearchPolicy(
            env.game, Blank(env.game, [0, 0, 1, 2, 1, 0, 0], "stones"), method, shards=shards
        )
        act, seen = player.act, []

        def watched(rows, rng, act=act, seen=seen):
            decision = act(rows, rng)
            assert not decision.probabilities[~rows["legal_mask"]].any()
            of_twenty = np.isclose(20 * decision.probabilities % 1, 0, atol=1e-4).all(axis=1)
            assert of_twenty[rows["ply"] == 0].all()
            seen.extend(of_twenty[rows["ply"] > 0])
            return decision

        player.act = watched
        env.reset(np.arange(40, dtype=np.uint64))
        tables = Tables(env, [player], np.zeros((40, 2), int), np.random.default_rng(0))
        assert sum(len(tables.step().table) for _ in range(60)) > 40
        shares[reuse] = np.mean(seen)
    assert shares[False] == 1 and shares[True] < 0.5


def test_a_table_that_searches_for_the_first_time_leaves_the_other_trees_as_they_are():
    game, method = ConnectFour(), PUCT(simulations=20, prove=False)
    view = {"line": np.arange(4, dtype=np.uint64), "table": np.arange(4)}
    view |= {"ply": np.zeros(4, int), "seat": np.zeros(4, int), "game_state": game.start(view["line"])}
    second_answers = []
    for first_tables in (2, 4):  # As after a resume, and in a run that has seen all tables before.
        player = SearchPolicy(game, Blank(game, [0, 0, 1, 2, 1, 0, 0]), method)
        first = player.act(Rows(take(view, np.arange(first_tables))), np.random.default_rng(0))
        second_answers.append(player.act(Rows(view), np.random.default_rng(1)).probabilities[:2])
        assert not np.allclose(first.probabilities[:2], second_answers[-1])
    np.testing.assert_array_equal(*second_answers)


def test_a_shuffled_start_is_searched_only_if_it_is_in_plain_view():
    class Shuffled(Nim):
        def __init__(self, rng):
            super().__init__(rng, stones=rng.randint(5, 9))

    with pytest.raises(SparringError, match="start_is_visible"):
        SearchPolicy(game := game_of_class(Shuffled, {}), Blank(game), PUCT())
    Shuffled.start_is_visible = True
    SearchPolicy(game := game_of_class(Shuffled, {}), Blank(game), PUCT())


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        ("big2", "search would peek"),
        (WHIST, "search would peek"),
        ("gymnasium:CartPole-v1", "needs the game's rules"),
    ],
)
def test_a_game_that_search_would_cheat_at_is_refused(game, reason):
    env = seeded_env(game, 1)
    with pytest.raises(SparringError, match=reason):
        SearchPolicy(env.game, SimpleNamespace(spec=env.spec.encoding()), PUCT())
