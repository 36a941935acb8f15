"""One small game with dice, extra turns and any number of seats, in two forms, and its exact solution."""

from functools import cache

import numpy as np

from sparring.api.rules import Count, Rules, Seat
from sparring.envs.registry import game_id, make_env

MOVES = ["one", "two", "gamble"]
FACES = (0, 0, 1, 4)


def game_of(name, **arguments):
    named = game_id(name)
    return make_env(type(named)(named.name, arguments, named.source), 1).game


def step(stones, move, face):
    """The stones that it takes, its points, and whether the seat moves again."""
    taken = min(stones, {"one": 1, "two": 2, "gamble": 1}[move])
    points = (face if move == "gamble" else 1) + 3 * (taken == stones)
    return taken, points, move == "gamble" and face == 1


class Heap:
    """Taking scores 1, or a die's face. A 1 on the die gives another turn. The last stone scores 3 more."""

    moves, hidden_information = MOVES, False

    def __init__(self, rng, seats=3, stones=5):
        self.rng, self.num_seats, self.stones, self.seat, self.points = rng, seats, stones, 0, [0] * seats

    def mover(self):
        return self.seat

    def legal_moves(self):
        return MOVES

    def play(self, move):
        taken, points, again = step(self.stones, move, self.rng.choice(FACES) if move == "gamble" else 0)
        self.stones -= taken
        self.points[self.seat] += points
        self.seat = (self.seat + (not again)) % self.num_seats

    def is_over(self):
        return not self.stones

    def scores(self):
        return self.points

    def observe(self, seat):
        return [self.stones]

    def read_request(self, request):
        self.stones, self.points = request["stones"], request.get("points", self.points)


class DeclaredHeap(Rules):
    moves, seat = MOVES, Seat()
    points = Count(most=40, per_seat=True)

    def __init__(self, seats=3):
        self.num_seats, self.stones = seats, Count(most=5, start=5)

    mover, legal_moves, play = Heap.mover, Heap.legal_moves, Heap.play
    is_over, scores = Heap.is_over, Heap.scores


@cache
def expectimax(seats, stones):
    """By move: what each seat, from the mover's on, can expect."""
    values = {}
    for move in MOVES:
        values[move] = np.zeros(seats)
        for face in FACES:
            taken, points, again = step(stones, move, face)
            rest = (
                max(expectimax(seats, stones - taken).values(), key=lambda each: each[0])
                if stones > taken
                else np.zeros(seats)
            )
            values[move] += (np.roll(rest, not again) + points * (np.arange(seats) == 0)) / len(FACES)
    return values
