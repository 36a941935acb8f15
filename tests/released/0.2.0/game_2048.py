"""sparring train ppo --game=python:examples/game_2048.py:Game2048 --minutes=10 --run_dir=runs/2048"""

from random import Random
from typing import Any

from sparring.api.rules import CHANCE, Count, Flag, Grid, Rules

DIRECTIONS = ["up", "down", "left", "right"]
FOUR = range(4)
# For each direction: its four lines of squares, each from the edge that the tiles slide to.
LINES = [
    [[(row, column) for row in FOUR] for column in FOUR],
    [[(3 - row, column) for row in FOUR] for column in FOUR],
    [[(row, column) for column in FOUR] for row in FOUR],
    [[(row, 3 - column) for column in FOUR] for row in FOUR],
]


class Game2048(Rules):
    """Slide all tiles one way. Two equal tiles that meet merge into one, and you score its value. After each
    move a 2, or now and then a 4, appears on an empty square. The game ends when no tile can move.
    """

    num_seats = 1
    moves = DIRECTIONS
    symmetries = ("rotate", "mirror")

    board = Grid(4, 4, Count(most=17))  # Exponents: 1 is the tile 2, and 11 is the tile 2048.
    points = Count(most=4_000_000)
    has_slid = Flag()

    def start(self, rng: Random) -> None:
        self.chance(rng)
        self.chance(rng)

    def mover(self) -> int:
        return CHANCE if self.has_slid else 0

    def chance(self, rng: Random) -> None:
        empty = [(row, column) for row in FOUR for column in FOUR if not self.board[row, column]]
        self.board[rng.choice(empty)] = 1 if rng.random() < 0.9 else 2
        self.has_slid = False

    def drawing(self) -> dict[str, Any]:
        """Optional: how `sparring play` lays the fields out."""
        return {"board": {"labels": ["", *(2**power for power in range(1, 18))]}, "has_slid": None}

    def legal_moves(self) -> list[Any]:
        return [way for way in self.moves if self.can_slide(way)]

    def can_slide(self, way: int) -> bool:
        for line in LINES[way]:
            for place in range(3):
                near, far = self.board[line[place]], self.board[line[place + 1]]
                if far and near in (0, far):
                    return True
        return False

    def play(self, way: int) -> None:
        for line in LINES[way]:
            filled, last = 0, 0  # The tile that may still merge.
            for square in line:
                tile, self.board[square] = self.board[square], 0
                if tile and tile == last:
                    self.board[line[filled - 1]], last = tile + 1, 0
                    self.points += 2 << tile
                elif tile:
                    self.board[line[filled]], last, filled = tile, tile, filled + 1
        self.has_slid = True

    def is_over(self) -> bool:
        return not (self.has_slid or any(self.can_slide(way) for way in self.moves))

    def scores(self) -> list[float]:
        return [self.points]
