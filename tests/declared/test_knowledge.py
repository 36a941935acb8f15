"""What a seat sees and knows, and new deals."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from sparring.api.rules import Count, Flag, Grid
from sparring.core.errors import RulesError, SparringError
from sparring.envs.declared.encoder import levels
from sparring.envs.declared.states import written
from tests.declared.games import DECK, Corners, Dice, FairDice, Passing, Votes, game_of, seen_by, state_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def passing():
    return game_of(Passing)


def after(rules, moves, seed=0):
    """Each move is the last legal one."""
    position = rules.new_game(seed)
    for _ in range(moves):
        position.make_move(position.legal_moves()[-1])
    return position


def deals(game, position, seat, count):
    states = state_of(game, position).repeat(count)
    game.redeal(states, np.full(count, seat), np.arange(count, dtype=np.uint64))
    return [written(game.schema, cells, None) for cells in game.cells(states)]


def test_a_passed_card_stays_known_to_those_who_saw_it_move(passing):
    position = Passing.new_game()
    position.make_move(card := position.hand[0][0])
    assert f"hand (known)[1, {card}, >=1]" in seen_by(passing, position, 0)
    assert f"(unseen stock)[{card}, >=1]" in seen_by(passing, position, 2)
    assert all(card in deal["hand"][1] for deal in deals(passing, position, 0, 30))
    assert not all(card in deal["hand"][1] for deal in deals(passing, position, 2, 30))


def test_a_seat_forgets_when_a_card_may_have_left_out_of_its_sight(passing):
    assert not any("known" in label for label in seen_by(passing, after(Passing, 2), 0))


def test_a_swap_keeps_what_all_know(passing):
    position = Passing.new_game()
    position.stock.deal(position.hand[2])
    hands = [list(hand) for hand in position.hand]
    position.hand[0].show(card := hands[0][1], 1)
    position.hand[2].swap(position.hand[0])
    assert position.hand == hands[::-1]
    assert f"hand (known)[1, {card}, >=1]" in seen_by(passing, position, 1)
    assert all(deal["hand"][2] == hands[0] for deal in deals(passing, position, 0, 5))


def test_a_card_is_shown_to_one_seat(passing):
    position = after(Passing, 3, seed=1)
    position.make_move(card := position.hand[0][0])
    assert f"hand (known)[1, {card}, >=1]" in seen_by(passing, position, 2)
    assert f"(unseen stock)[{card}, >=1]" in seen_by(passing, position, 1)


@pytest.mark.parametrize("lacking", [[], [(1, "R"), (2, "B")]], ids=["free", "restricted"])
def test_every_deal_that_could_hold_allows_is_equally_likely(passing, lacking):
    position = next(
        each for each in map(Passing.new_game, range(99)) if [c.suit for c in each.hand[0]] == [0, 0, 1]
    )
    for seat, suit in lacking:
        position.lacks[seat][DECK[f"{suit}1"].suit] = True
    unseen = [card for card in DECK if card not in position.hand[0]]
    fits = [
        [
            each
            for each in itertools.combinations(unseen, 3)
            if all(position.could_hold(seat, card) for card in each)
        ]
        for seat in (1, 2)
    ]
    possible = {pair for pair in itertools.product(*fits) if not set(pair[0]) & set(pair[1])}
    found = Counter(
        tuple(tuple(DECK[name] for name in hand) for hand in deal["hand"][1:])
        for deal in deals(passing, position, 0, max(2000, 5 * len(possible)))
    )
    assert set(found) <= possible
    assert chisquare([found[each] for each in possible]).pvalue > 0.001


def test_no_deal_fits(passing):
    position = Passing.new_game()
    position.lacks[1].fill(True)
    with pytest.raises(RulesError, match=r"could_hold\(\) allows no deal"):
        deals(passing, position, 0, 1)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(0, 12), st.integers(0, 2))
def test_a_new_deal_keeps_all_that_its_seat_knows_and_depends_on_nothing_else(passing, seed, moves, seat):
    position = after(Passing, moves, seed)
    other = position.redealt(seat)
    assert seen_by(passing, other, seat) == seen_by(passing, position, seat)
    assert deals(passing, other, seat, 2) == deals(passing, position, seat, 2)


def test_a_hidden_field_needs_redeal():
    with pytest.raises(SparringError, match=r"die is hidden.*redeal\(self, seat, rng\)"):
        game_of(Dice).check_redeal()
    game, position = game_of(FairDice), FairDice.new_game()
    assert {tuple(deal["die"]) for deal in deals(game, position, 0, 60)} == {
        (position.die[0], face) for face in range(1, 7)
    }
    assert (game.hidden_information, game.has_chance()) == (True, True)


def test_the_critic_sees_just_what_the_seat_does_not(passing):
    position, encoding = Passing.new_game(), passing.encodings[0]
    view, labels = (
        encoding.critic_view(state_of(passing, position), np.array([1]))[0],
        encoding.spec.layout.labels("critic_view"),
    )
    shown = {labels[at] for at in np.flatnonzero(view) if labels[at].startswith("hand[")}
    assert shown == {
        f"hand[{step}, {card}, >=1]" for step in (1, 2) for card in position.hand[(1 + step) % 3]
    }


def test_seats_are_counted_from_the_viewer():
    game, position = game_of(Corners), Corners.new_game()
    position.make_move((0, 2))
    assert seen_by(game, position, 0) == {"board[0, 2, 0]", "marks[>=1]", "(seat)[0]", "(mover)[1]"}
    assert seen_by(game, position, 1) == {"board[0, 2, 1]", "marks[>=1]", "(seat)[1]", "(mover)[0]"}
    assert game.encodings[0].spec.observation["observation_grid_3x3"].shape == (3, 3, 2)


def test_moves_at_once_are_unseen_and_name_seats_from_the_mover():
    game = game_of(Votes)
    encoding, states = game.encodings[0], game.start(np.zeros(2, np.uint64))
    game.play(states, np.array([1, 2]))
    rows = encoding.observe(states, game.mover(states))
    assert game.mover(states).tolist() == [1, 1]
    np.testing.assert_array_equal(*rows["observation"])
    assert rows["legal_mask"].tolist() == [[False, True, True, True]] * 2
    assert encoding.to_moves(states, np.array([1, 3])).tolist() == [2, 0]
    game.play(states, np.array([2, 0]))
    assert game.play(states, np.array([3, 3])).reward.tolist() == [[0, 1, 1, 1], [1, 0, 1, 1]]


def test_partners_see_their_secret():
    game, position = game_of(Votes), Votes.new_game()
    assert ["secret[0, >=1]" in seen_by(game, position, seat) for seat in range(4)] == [True, False] * 2


def test_a_symmetry_gives_the_observation_of_the_turned_game():
    game, moves = game_of(Corners), [1, 2, 4]
    encoding = game.encodings[0]

    def shown(moves):
        states = game.start(np.zeros(1, np.uint64))
        for move in moves:
            game.play(states, np.array([move]))
        return encoding.observe(states, game.mover(states))

    assert len({tuple(each.action) for each in encoding.symmetries} - {tuple(range(9))}) == 7
    for symmetry in encoding.symmetries:
        for name, order in symmetry.observation.items():
            np.testing.assert_array_equal(
                shown(moves)[name].ravel()[order], shown(symmetry.action[moves])[name].ravel()
            )


@given(st.integers(-(2**31) + 1, 2**31 - 2), st.integers(1, 2**31), st.sampled_from([4, 8, 12, 16]))
def test_levels_span_a_range_in_few_steps(least, span, width):
    most = min(least + span, 2**31 - 1)
    knots = levels(least, most, width).knots
    assert (knots[0], knots[-1]) == (0, most - least)
    assert len(knots) <= width + 1 and (np.diff(knots) > 0).all()


def test_levels_never_change():
    assert levels(0, 100, 8).knots == (0, 2, 5, 10, 17, 28, 44, 67, 100)


@pytest.mark.parametrize(
    ("field", "limit"),
    [
        (lambda: Flag(200, 200), "state has 40,016 entries, and the limit is 16,384"),
        (lambda: Grid(100, 100, Count(most=30)), "the limit is 32,768"),
    ],
)
def test_too_much_is_refused(field, limit):
    with pytest.raises(SparringError, match=f"with huge, .*{limit}"):
        game_of(type("Huge", (Corners,), {"huge": field()}))
