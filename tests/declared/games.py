"""Small declared games, each for a few features."""

import numpy as np

from sparring.api.rules import (
    CHANCE,
    EVERYONE,
    NOBODY,
    OWNER,
    TEAM,
    Cards,
    Choice,
    Count,
    Deck,
    Flag,
    Grid,
    Moves,
    Rules,
    Seat,
    Zone,
)
from sparring.envs.declared.game import DeclaredGame

DECK = Deck(suit="RB", rank=range(1, 7), names="{suit}{rank}")


def game_of(rules, compiled=False, **arguments):
    return DeclaredGame(rules, arguments, rules.__name__, compiled)


def state_of(game, position):
    return game.states(np.array([position._cells]))


def seen_by(game, position, seat):
    """The labels of the entries that are set."""
    spec, rows = game.encodings[0].spec, game.encodings[0].observe(state_of(game, position), np.array([seat]))
    return {spec.layout.labels(name)[at] for name in spec.observation for at in np.flatnonzero(rows[name])}


class Passing(Rules):
    """Each seat passes a card to its left. Then seat 0 shows one to seat 2, and then all play out."""

    num_seats = 3
    moves = DECK
    stock = Cards(DECK, hand=Zone(per_seat=True, seen_by=OWNER), played=Zone())
    lacks = Flag(suit="RB", per_seat=True)
    step = Count(most=13)

    def start(self, rng):
        self.stock.shuffle(rng)
        for hand in self.hand:
            self.stock.deal(hand, 3)

    def mover(self):
        return self.step % 3

    def legal_moves(self):
        return self.hand[self.mover()]

    def play(self, card):
        hand = self.hand[self.mover()]
        if self.step == 3:
            hand.show(card, 2)
        else:
            hand.move(card, self.hand[(self.step + 1) % 3] if self.step < 3 else self.played)
        self.step += 1

    def is_over(self):
        return self.step == 13

    def scores(self):
        return [self.played[-1].rank * (seat == 0) if self.is_over() else 0 for seat in range(3)]

    def could_hold(self, seat, card):
        return not self.lacks[seat][card.suit]


class Dice(Rules):
    """Each seat sees its own die, and guesses the other's."""

    num_seats = 2
    moves = Moves(face=range(1, 7))
    die = Count(least=1, most=6, per_seat=True, seen_by=OWNER)
    guess = Count(most=6, per_seat=True)
    is_rolled = Flag()

    def mover(self):
        return int(self.guess[0] > 0) if self.is_rolled else CHANCE

    def chance(self, rng):
        self.die, self.is_rolled = [rng.randint(1, 6), rng.randint(1, 6)], True

    def legal_moves(self):
        return self.moves

    def play(self, face):
        self.guess[self.mover()] = face

    def is_over(self):
        return self.guess[1] > 0

    def scores(self):
        return [self.is_over() and self.guess[seat] == self.die[1 - seat] for seat in range(2)]


class FairDice(Dice):
    def redeal(self, seat, rng):
        self.die[1 - seat] = rng.randint(1, 6)


class Votes(Rules):
    """Twice, all but seat 3 vote at once for another seat. Partners share a secret."""

    num_seats = 4
    teams = ((0, 2), (1, 3))
    moves = Moves("vote", target_seat=4)
    secret = Flag(per_team=True, seen_by=TEAM)
    votes = Count(most=6, per_seat=True)
    round = Count(most=2)

    def start(self, rng):
        self.secret = [True, False]

    def redeal(self, seat, rng):
        self.secret[1 - self.team_of[seat]] = rng.random() < 0.5

    def mover(self):
        return EVERYONE

    def legal_moves_of(self, seat):
        return [("vote", other) for other in range(4) if other != seat != 3]

    def play_all(self, moves):
        assert moves[3] == NOBODY
        for move in moves[:3]:
            self.votes[move.target_seat] += 1
        self.round += 1

    def is_over(self):
        return self.round == 2

    def scores(self):
        return self.votes


class Corners(Rules):
    """Four marks are made. A corner scores."""

    num_seats = 2
    moves = Moves(row=3, column=3)
    symmetries = ("rotate", "mirror")
    board = Grid(3, 3, Seat())
    marks = Count(most=4)

    def mover(self):
        return self.marks % 2

    def legal_moves(self):
        return [move for move in self.moves if self.board[move.row, move.column] == NOBODY]

    def play(self, move):
        row, column = move
        self.board[row, column] = self.mover()
        self.marks += 1

    def is_over(self):
        return self.marks == 4

    def scores(self):
        return [sum(self.board[r, c] == seat for r in (0, 2) for c in (0, 2)) for seat in range(2)]


class Scrawl(Rules):
    """<img src=x onerror=console.error(1)>"""

    num_seats = 1
    moves = ("<img src=a>", "<img src=b>")
    said = Choice(moves, optional=True)
    turns = Count(most=2)

    def mover(self):
        return 0

    def legal_moves(self):
        return list(self.moves)

    def play(self, move):
        self.said, self.turns = move, self.turns + 1

    def is_over(self):
        return self.turns == 2

    def scores(self):
        return [self.turns]
