"""The look-ahead against exact solutions."""

from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.pig import Pig
from benchmarks.twins import azul
from examples.fast_tic_tac_toe import TicTacToe as FastTicTacToe
from examples.game_2048 import Game2048
from examples.tic_tac_toe import TicTacToe
from sparring.api.rules import Count, Rules
from sparring.core import stepper
from sparring.core.errors import SparringError
from sparring.core.records import Rows, copied
from sparring.core.sparse import SparseNetwork
from sparring.envs.chess import notation
from sparring.envs.steppers import stepper_of
from sparring.networks.levels import features_of
from sparring.search.budget import Budget
from sparring.search.deepening import Limits
from sparring.search.lookahead_policy import LookaheadPolicy, plies_to_end
from sparring.search.survey import surveyed
from tests.search import dice
from tests.search.dice import MOVES, DeclaredHeap, Heap, expectimax, game_of
from tests.search.test_fairness import FairCoins, positions

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")


def player(game, budget=None, spread=0.1, **limits):
    """With a random network."""
    encoding, rng = game.encodings[-1], np.random.default_rng(0)
    survey, packing = surveyed(game, encoding), stepper.Packing(encoding.spec)
    features, outputs = (
        features_of(packing, survey.entries),
        1 if survey.traits.are_rivals else game.num_seats,
    )
    shapes = [(1, len(features.terms), 8 + outputs), (game.num_seats, 2, 8 + outputs), (9, 0), (outputs, 8)]
    firsts = np.searchsorted(features.entries, np.arange(packing.num_entries + 1))
    network = SparseNetwork(
        survey.traits, firsts, features.terms, *(rng.normal(0, spread, each) for each in shapes)
    )
    model = SimpleNamespace(version=0, sparse=lambda: network)
    return LookaheadPolicy(game, encoding, model, Limits(**limits), budget or Budget())


def ask(policy, game, states):
    seats = game.mover(states)
    rows = Rows(game.encodings[-1].observe(states, seats), game_state=states, seat=seats)
    return policy.act(rows, np.random.default_rng(0))


def children(game, state):
    encoding = game.encodings[-1]
    actions = np.flatnonzero(encoding.spec.legal_mask(encoding.observe(state, game.mover(state)))[0])
    states = copied(state.repeat(len(actions)))
    return actions, states, game.play(states, encoding.to_moves(states, actions.astype(np.int32)))


def minimax(game, state):
    """Each action's exact value for the mover, in a zero-sum game."""
    seat, (actions, states, outcome) = game.mover(state)[0], children(game, state)
    values = outcome.reward[:, seat].astype(float)
    for row in np.flatnonzero(~outcome.terminated):
        best = max(minimax(game, states[row : row + 1]).values())
        values[row] += best if game.mover(states[row : row + 1])[0] == seat else -best
    return dict(zip(actions, values, strict=True))


@pytest.mark.parametrize(
    ("name", "moves"),
    [(TicTacToe, 3), (FastTicTacToe, 3), ("openspiel:dots_and_boxes", 6), ("openspiel:nim", 4)],
)
def test_alpha_beta_finds_what_minimax_does(name, moves):
    game = game_of(name, **({"pile_sizes": "1;3;4;4"} if name == "openspiel:nim" else {}))
    states = positions(game, moves)
    decision, differ = ask(player(game, Budget(simulations=10**6)), game, states), 0
    for row, action in enumerate(decision.action):
        exact = minimax(game, states[row : row + 1])
        assert exact[action] == max(exact.values()) == pytest.approx(decision.value[row], abs=1e-3)
        differ += len(set(exact.values())) > 1
    assert differ


@pytest.mark.parametrize(("rules", "seats"), [(Heap, 1), (Heap, 2), (DeclaredHeap, 3)])
def test_sampled_chance_and_three_seats_come_near_expectimax(rules, seats):
    game = game_of(rules, seats=seats)
    state = {"state": {"stones": 3, "seat": 0, "points": [0] * seats}}
    states = game.read_request({"stones": 3} if rules is Heap else state).repeat(12)
    decision = ask(player(game, Budget(simulations=10**6), draws=1000), game, states)
    exact = [expectimax(seats, 3)[move][0] for move in MOVES]
    np.testing.assert_allclose(decision.move_values.mean(axis=0), exact, atol=0.25)


@pytest.mark.parametrize("rules", [Heap, DeclaredHeap])
def test_draws_are_spread_evenly(rules):
    """With 128 independent draws, the gamble's value would be off by 0.14."""
    game, state = game_of(rules, seats=1), {"state": {"stones": 1, "seat": 0, "points": [0]}}
    states = game.read_request({"stones": 1} if rules is Heap else state).repeat(20)
    values = ask(player(game, draws=1000), game, states).move_values[:, MOVES.index("gamble")]
    error = np.sqrt(np.mean((values - expectimax(1, 1)["gamble"][0]) ** 2))
    assert error < 0.001


class TwoDice(Heap):
    """A gamble throws two dice, and a third after a first 1. "two" scores 4 with a chance of 0.3."""

    def play(self, move):
        self.stones = 0
        if move == "two":
            self.points[0] += 4 * (self.rng.random() < 0.3)
        elif move == "gamble":
            first, second = self.rng.randint(1, 3), self.rng.choice([1, 2, 7])
            self.points[0] += first * second + (first == 1 and self.rng.randrange(5))


def test_a_plain_classes_few_outcomes_are_listed_and_its_others_are_spread():
    game = game_of(TwoDice, seats=1)
    values = ask(player(game, draws=64), game, game.start(np.arange(20, dtype=np.uint64))).move_values
    np.testing.assert_allclose(values[:, MOVES.index("gamble")], 2 * 10 / 3 + 2 / 3, rtol=1e-6)
    np.testing.assert_allclose(values[:, MOVES.index("two")], 1.2, atol=4 / 16)


class UnseenDie(Heap):
    """After "gamble", only the legal moves show the die: "two" scores 6, and is offered one time in three."""

    offered = ("gamble",)

    def legal_moves(self):
        return list(self.offered)

    def play(self, move):
        if move == "gamble":
            self.offered = ("one", "two") if self.rng.randrange(3) == 0 else ("one",)
        else:
            self.stones, self.points[0] = 0, 6 * (move == "two")


def test_a_die_may_show_only_in_the_legal_moves():
    game = game_of(UnseenDie, seats=1)
    decision = ask(player(game, Budget(simulations=1000)), game, game.start(np.arange(8, dtype=np.uint64)))
    np.testing.assert_allclose(decision.value, 2, atol=1e-3)

    game = game_of("openspiel:einstein_wurfelt_nicht")  # Its text has no die either.
    rules, [root] = stepper_of(game, game.encodings[-1]), game.start(np.zeros(1, np.uint64))
    rolling = root.state.child(root.state.legal_actions()[0])
    assert len({rules.key(rolling.child(face), 0, 0, 0) for face, _ in rolling.chance_outcomes()}) > 1


def test_listed_chance_is_exact():
    game = game_of("openspiel:pig", winscore=4, diceoutcomes=3, horizon=6)

    def value(state):
        if state.is_chance_node():
            return sum(share * value(state.child(action)) for action, share in state.chance_outcomes())
        if state.is_terminal():
            return state.returns()[0]
        return (min if state.current_player() else max)(
            value(state.child(each)) for each in state.legal_actions()
        )

    states = game.start(np.zeros(1, np.uint64))
    decision = ask(player(game, Budget(simulations=10**6)), game, states)
    assert 0.1 < value(states[0].state) == pytest.approx(decision.value[0], abs=1e-3)


@pytest.mark.parametrize(
    ("fen", "move", "plies"),
    [
        ("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "a1a8", 1),
        ("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", "a1a6", 3),
        ("7k/8/6K1/8/8/8/8/R7 b - - 0 1", "h8g8", 2),
    ],
)
def test_it_finds_mates_and_their_distance(fen, move, plies):
    game = game_of("chess")
    decision = ask(player(game, Budget(simulations=300_000), 0.001), game, notation.read_fen(fen))
    assert (decision.line[0][0], len(decision.line[0]), plies_to_end(decision.value[0])) == (
        move,
        plies,
        plies,
    )


def test_a_search_by_nodes_keeps_nothing_from_one_question_to_the_next():
    game, depths = game_of("chess"), []
    policy = player(game, Budget(simulations=30_000), 0.01)
    policy._go_on, policy.on_depth = lambda nodes: True, lambda depth, nodes, *_: depths.append(nodes)
    middle = notation.read_fen("r1bq1rk1/pp2bppp/2n1pn2/2pp4/3P4/2PBPN2/PP1N1PPP/R1BQ1RK1 w - - 0 8")
    ask(policy, game, middle)
    first = depths.copy()
    ask(policy, game, notation.read_fen(notation.START))
    depths.clear()
    ask(policy, game, middle)
    assert depths == first and len(first) >= 3


@pytest.mark.parametrize(
    ("name", "moves"),
    [(Pig, 3), (azul.Azul, 8), (DeclaredHeap, 1), (Game2048, 3), (FairCoins, 1), ("openspiel:pig", 3)],
)
def test_no_answer_depends_on_the_coming_chance(name, moves, monkeypatch):
    game = game_of(name)
    states, policy = positions(game, moves), player(game, Budget(simulations=300))
    others = copied(states)
    game.redeal(others, game.mover(others), np.arange(100, 100 + len(others), dtype=np.uint64))
    np.testing.assert_array_equal(*(ask(policy, game, each).move_values for each in (states, others)))

    if name not in (DeclaredHeap, Game2048, "openspiel:pig"):  # Their steppers reseed each draw themselves.
        monkeypatch.setattr(game, "redeal", lambda *_: None)
        assert not np.array_equal(*(ask(policy, game, each).move_values for each in (states, others)), True)


class Trap(Rules):
    """Taking gains a point, and lets the other seat take three."""

    num_seats, moves = 2, ["take", "wait"]
    ply, lead = Count(most=4), Count(least=-3, most=1)

    def mover(self):
        return self.ply % 2

    def legal_moves(self):
        return self.moves if self.ply == 0 or (self.ply == 1 and self.lead) else ["wait"]

    def play(self, move):
        self.lead += (move == "take") * (-3 if self.ply else 1)
        self.ply += 1

    def is_over(self):
        return self.ply == 4

    def scores(self):
        return [self.lead, -self.lead]


class MarkedTrap(Trap):
    def is_forcing(self, move):
        return move == "take"


@pytest.mark.parametrize(
    ("rules", "action", "plain"), [(Trap, 0, "1"), (MarkedTrap, 1, "1"), (MarkedTrap, 1, "0")]
)
def test_forcing_moves_are_followed_past_the_depth(rules, action, plain, monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", plain)
    game = game_of(rules)
    assert game.releases_lock == (plain == "0")
    assert ask(player(game, spread=0), game, game.start(np.zeros(1, np.uint64))).action == [action]


class Wide:
    num_seats, moves, hidden_information, played = 1, range(5000), False, 0

    def __init__(self, rng):
        self.left = 2

    def mover(self):
        return 0

    def legal_moves(self):
        return self.moves

    def play(self, move):
        self.left, Wide.played = self.left - 1, Wide.played + 1

    def is_over(self):
        return not self.left

    def scores(self):
        return [0]

    def observe(self, seat):
        return [self.left]


@pytest.mark.parametrize(
    ("budget", "limits"), [(Budget(1e-9), {}), (Budget(0, 1), {}), (None, {"moves": 200})]
)
def test_thousands_of_moves_stay_within_a_budget(budget, limits):
    game = game_of(Wide)
    policy, Wide.played = player(game, budget, **limits), 0
    decision = ask(policy, game, game.start(np.zeros(1, np.uint64)))
    assert 200 <= Wide.played <= 256 and decision.move_values[0, decision.action[0]] == np.nanmax(
        decision.move_values
    )


@pytest.mark.parametrize("rules", [Heap, DeclaredHeap])
def test_a_fault_deep_in_a_search_is_raised_with_its_cause(rules, monkeypatch):
    game = game_of(rules, seats=2)
    policy, states = player(game, Budget(simulations=1000)), game.start(np.zeros(1, np.uint64))
    step = dice.step
    monkeypatch.setattr(
        "tests.search.dice.step", lambda stones, *more: step(stones, *more) if stones > 2 else 1 / 0
    )
    with pytest.raises((SparringError, ZeroDivisionError), match="division by zero"):
        ask(policy, game, states)
