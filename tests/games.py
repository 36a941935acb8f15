"""Plain Python games for tests: small sound ones, and one that breaks each rule."""

import random


def named(name):
    return f"python:{__file__}:{name}"


class Nim:
    """Take one or two. Whoever leaves a multiple of five moves again. Taking the last wins."""

    moves = (1, 2)
    hidden_information = False

    def __init__(self, rng, seats=2, heap=9):
        self.num_seats, self.heap, self.seat, self.size = seats, heap, 0, heap

    def mover(self):
        return self.seat

    def legal_moves(self):
        return [move for move in self.moves if move <= self.heap]

    def play(self, move):
        self.heap -= move
        if self.heap % 5:
            self.seat = (self.seat + 1) % self.num_seats

    def is_over(self):
        return self.heap == 0

    def scores(self):
        return [int(self.is_over() and seat == self.seat) for seat in range(self.num_seats)]

    def observe(self, seat):
        return [self.heap == count for count in range(self.size + 1)]


class Dice(Nim):
    """Each move also scores a roll, at once."""

    def __init__(self, rng):
        super().__init__(rng)
        self.rng, self.points = rng, [0, 0]

    def play(self, move):
        self.points[self.seat] += self.rng.randint(1, 6)
        super().play(move)

    def scores(self):
        return self.points


class RockPaperScissors:
    """Rock's wins count double, so the equilibrium is (1/4, 1/2, 1/4), not uniform."""

    num_seats, moves, hidden_information = 2, ("rock", "paper", "scissors"), True

    def __init__(self, rng):
        self.picks = []

    def mover(self):
        return len(self.picks) % 2

    def legal_moves(self):
        return self.moves

    def play(self, move):
        self.picks.append(self.moves.index(move))

    def is_over(self):
        return len(self.picks) == 2

    def scores(self):
        first = [[0, -1, 2], [1, 0, -1], [-2, 1, 0]][self.picks[0]][self.picks[1]] if self.is_over() else 0
        return [first, -first]

    def observe(self, seat):
        return [1]


class AlwaysRock:
    def act(self, observation, legal_mask):
        return 0


class AlwaysPaper:
    def act(self, observation, legal_mask):
        return 1


class AlwaysScissors:
    def act(self, observation, legal_mask):
        return 2


class ChangingShape(Nim):
    def observe(self, seat):
        return [1] * self.heap


class Ragged(Nim):
    def observe(self, seat):
        return [[1, 2], [3] * (2 if self.heap > 4 else 1)]


class RaggedFromAList(Nim):
    def observe(self, seat):
        return [[1, 2], 3]


class WrongType(Nim):
    def observe(self, seat):
        return [self.heap if self.heap > 4 else None]


class WrongScores(Nim):
    def scores(self):
        return 0


class WrongMover(Nim):
    def mover(self):
        return self.seat if self.heap > 4 else 2


class UnlistedMove(Nim):
    def legal_moves(self):
        return [1, 2] if self.heap > 4 else ["1"]


class NanObservation(Nim):
    def observe(self, seat):
        return [0, 1 if self.heap > 4 else float("nan")]


class InfiniteScore(Nim):
    def scores(self):
        return [float("inf") if self.is_over() else 0, 0]


class Stuck(Nim):
    def legal_moves(self):
        return super().legal_moves() if self.heap > 2 else []


class Raising(Nim):
    def play(self, move):
        super().play(move)
        self.share = 1 / (self.heap - 3)


class Endless(Nim):
    def play(self, move):
        self.seat = 1 - self.seat


class ClassBoard(Nim):
    taken = []  # noqa: RUF012

    def play(self, move):
        super().play(move)
        self.taken.append(move)

    def observe(self, seat):
        return [len(self.taken)]


class ShallowCopy(Dice):
    """Its copies roll the original's dice, which shows only later."""

    def copy(self):
        twin = ShallowCopy(self.rng)
        twin.heap, twin.seat, twin.points = self.heap, self.seat, list(self.points)
        return twin


class GlobalChance(Dice):
    def play(self, move):
        self.points[self.seat] += random.random()
        Nim.play(self, move)


class Markup(Nim):
    """All of its text looks like HTML."""

    def render(self, seat):
        return "<img src=x onerror=console.error(1)></pre><b>bold</b>"


class NoLastLook(Nim):
    def observe(self, seat):
        return [1 / self.heap]
