"""What a survey of random games finds out about their kind."""

import pytest

from benchmarks.twins import azul
from examples.game_2048 import Game2048
from examples.tic_tac_toe import TicTacToe
from sparring.api.rules import CHANCE, Count, Flag, Rules
from sparring.search.survey import surveyed
from tests.search.dice import Heap, game_of

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")


class Bets(Rules):
    """Its observation does not show the bet that waits for the coin."""

    num_seats, moves = 1, ["low", "high"]
    stake, points, tosses, waits = Count(most=2), Count(most=6), Count(most=3), Flag()

    def mover(self):
        return CHANCE if self.waits else 0

    def legal_moves(self):
        return self.moves

    def play(self, move):
        self.stake, self.waits = 1 + (move == "high"), True

    def chance(self, rng):
        self.points, self.tosses, self.waits = (
            self.points + self.stake * rng.randint(0, 1),
            self.tosses + 1,
            False,
        )

    def is_over(self):
        return self.tosses == 3

    def scores(self):
        return [self.points]

    def observe(self, seat):
        return [self.tosses]


@pytest.mark.parametrize(
    ("name", "traits"),
    [
        (TicTacToe, (True, True, 0, 1, False, False)),
        ("openspiel:backgammon", (True, True, 0, 1, True, False)),
        (Game2048, (False, False, 0, None, True, False)),
        (azul.Azul, (True, False, 0, None, False, True)),
        (Heap, (False, False, 0, None, False, False)),
        (Bets, (False, False, 0, None, False, False)),
    ],
)
def test_the_survey_tells_kinds_of_game_apart(name, traits):
    game = game_of(name)
    found = surveyed(game, game.encodings[0])
    assert found.traits == (*traits[:3], traits[3] or found.traits.reach, *traits[4:])
    assert found.seats_differ == (name in ("openspiel:backgammon", Heap))  # All see the same heap.
