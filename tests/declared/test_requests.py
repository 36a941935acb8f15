import json

import numpy as np
import pytest

from sparring.core.errors import SparringError
from sparring.core.records import Decision, View
from sparring.serving.bot import Bot
from tests.declared.games import Corners, Dice, Passing, Votes, game_of, state_of

pytestmark = pytest.mark.slow
STATE = {
    "stock": 3,
    "hand": [["R1", "R2", "B6"], 3, 3],
    "played": [],
    "lacks": [[False, False]] * 3,
    "step": 0,
}


@pytest.fixture(scope="module")
def passing():
    return game_of(Passing)


def shown(game, states):
    return {
        name: rows.tolist() for name, rows in game.encodings[0].observe(states, game.mover(states)).items()
    }


@pytest.mark.parametrize("rules", [Passing, Dice, Votes, Corners])
def test_a_request_shows_the_mover_what_the_game_did(rules):
    game = game_of(rules)
    for _, (cells,) in game.engine.walk(1, 40):
        position = game.engine.plain.over(cells)
        request = json.loads(json.dumps(position.to_request()))
        assert shown(game, game.read_request(request)) == shown(game, state_of(game, position))


def test_it_holds_nothing_unseen():
    assert Dice.new_game().to_request()["state"]["die"][1] is None
    assert Passing.new_game().to_request()["state"]["hand"][1:] == [3, 3]


def test_a_loose_request_reads_as_a_clean_one(passing):
    loose = STATE | {"hand": [[" b6", "r1", "R 2"], [None] * 3, 3], "step": 0.0, "lacks": [[0, 0]] * 3}
    assert shown(passing, passing.read_request({"state": loose})) == shown(
        passing, passing.read_request({"state": STATE})
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"step": ...}, "lacks the field step"),
        ({"played": ...}, "lacks the zone played"),
        ({"stpe": 1}, "'stpe'. Did you mean 'step'"),
        ({"step": 14}, "step is declared from 0 to 13"),
        ({"step": "one"}, "step holds a whole number"),
        ({"step": True}, "step is not a flag"),
        ({"step": 13}, "over"),
        ({"step": 1}, r"sees hand\[1\]: list all its cards"),
        ({"lacks": [[False]] * 3}, r"lacks\[0\] must be a list of 2"),
        ({"lacks": [[False, False], [True, True], [False, False]]}, r"could_hold\(\) allows no deal"),
        ({"played": ["R1"], "stock": 2}, r"1 of R1, but more are in hand\[0\] and in played"),
        ({"played": ["R9"], "stock": 2}, "In played: Unknown name 'R9'"),
        ({"stock": 4}, "12 cards, but its zones hold 13: stock 4"),
        ({"stock": 10**12}, "stock is a list of cards, or else its size"),
    ],
)
def test_a_bad_field_is_refused_by_its_name(passing, change, message):
    with pytest.raises(SparringError, match=message):
        passing.read_request(
            {"state": {key: value for key, value in (STATE | change).items() if value is not ...}}
        )


@pytest.mark.parametrize(
    ("die", "message"), [([3, 4], r"does not see die\[1\]"), ([None, None], r"lacks the field die\[0\]")]
)
def test_a_field_is_given_just_where_the_mover_sees_it(die, message):
    with pytest.raises(SparringError, match=message):
        game_of(Dice).read_request({"state": {"die": die, "guess": [0, 0], "is_rolled": True}})


def test_moves_make_a_position_where_nothing_is_hidden():
    game = game_of(Corners)
    assert game.render(game.read_request({"moves": ["0 2", "1 1"]})[0]) == (
        "You are seat 0.\nboard:\n    0 1 2\n  0 . . 0\n  1 . 1 .\n  2 . . .\nmarks: 2"
    )


def test_a_class_may_override_all_that_is_derived():
    class Own(Dice):
        def observe(self, seat):
            return [self.die[seat]]

        def critic_view(self, seat):
            return self.die

        def render(self, seat):
            return f"A {self.die[seat]}."

        def read_request(self, request):
            return {"die": [request["roll"], None], "guess": [0, 0], "is_rolled": True}

    game = game_of(Own)
    states = game.read_request({"roll": 5})
    assert (shown(game, states)["observation"], game.render(states[0])) == ([[5]], "A 5.")
    assert game.encodings[0].critic_view(states, np.array([0]))[0, 0] == 5


def test_a_recurrent_bot_keeps_its_memory_beside_the_state():
    class Counting:
        view, memory_size = View("default"), 1

        def act(self, rows, rng):
            return Decision(rows.legal_mask.argmax(axis=1), rows.memory + 1)

    game, request = game_of(Dice), Dice.new_game().to_request()
    bot = Bot(Counting(), game.encodings[0].spec, game)
    assert [bot.move(request | more)["memory"] for more in ({}, {"memory": [4]})] == [[1], [5]]
