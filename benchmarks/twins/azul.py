"""Azul for two to four seats, on the coloured wall. A seat scores its points minus the best other's, at the
end.

A move is (source, colour, line). Source 0 is the centre and the others are factories; line 5 is the
floor. Where the rule book is silent: if nobody takes the marker, the same seat starts again, and a game
that no row ends is scored when no tile is left to draw or after LAST_ROUND rounds. Equal points are a
tie.

sparring train ppo --game=python:benchmarks/twins/azul.py:Azul --minutes=5 --run_dir=runs/azul
"""

import copy
from collections.abc import Mapping
from random import Random
from typing import Any

Move = tuple[int, int, int]
FIVE, CENTRE, FLOOR, LAST_ROUND = range(5), 0, 5, 30
PENALTY = [0, 1, 2, 4, 6, 8, 11, 14]  # By the number of floor spaces filled.
TABLE = ("seat", "starter", "marker_taken", "round", "bag", "lid", "sources")


def column_of(row: int, colour: int) -> int:
    return (row + colour) % 5


class Board:
    """One seat's wall, pattern lines, floor and points."""

    def __init__(self) -> None:
        self.wall = [[0] * 5 for _ in FIVE]
        self.colours, self.counts = [-1] * 5, [0] * 5
        self.floor = self.points = 0

    def copy(self) -> "Board":
        twin = Board.__new__(Board)
        twin.wall, twin.colours, twin.counts = [row[:] for row in self.wall], self.colours[:], self.counts[:]
        twin.floor, twin.points = self.floor, self.points
        return twin

    def lines_for(self, colour: int) -> list[int]:
        return [
            row
            for row in FIVE
            if self.colours[row] in (-1, colour)
            and self.counts[row] <= row
            and not self.wall[row][column_of(row, colour)]
        ]

    def tile_points(self, row: int, column: int) -> int:
        """What a tile placed here scores: its run across and its run down, or 1 if it stands alone."""
        runs = []
        for cells, at in (self.wall[row], column), ([each[column] for each in self.wall], row):
            first = last = at
            while first > 0 and cells[first - 1]:
                first -= 1
            while last < 4 and cells[last + 1]:
                last += 1
            runs.append(last - first + 1)
        return sum(runs) if min(runs) > 1 else max(runs)

    def tile_wall(self, lid: list[int]) -> None:
        for row, colour in enumerate(self.colours):
            if self.counts[row] > row:
                self.points += self.tile_points(row, column_of(row, colour))
                self.wall[row][column_of(row, colour)] = 1
                lid[colour] += row
                self.colours[row], self.counts[row] = -1, 0
        self.points, self.floor = max(0, self.points - PENALTY[self.floor]), 0

    def bonus(self) -> int:
        rows, columns = sum(map(all, self.wall)), sum(map(all, zip(*self.wall, strict=True)))
        colours = sum(all(self.wall[row][column_of(row, colour)] for row in FIVE) for colour in FIVE)
        return 2 * rows + 7 * columns + 10 * colours


class Azul:
    hidden_information = False
    start_is_visible = True

    def __init__(self, rng: Random, seats: int = 2) -> None:
        if seats not in (2, 3, 4):
            raise ValueError("Azul seats 2, 3 or 4.")
        self.rng, self.num_seats = rng, seats
        self.sources = [
            [0] * 5 for _ in range(2 * seats + 2)
        ]  # Like the bag and the lid: a count for each colour.
        self.moves = [
            (at, colour, line) for at in range(2 * seats + 2) for colour in FIVE for line in range(6)
        ]
        self.bag, self.lid = [20] * 5, [0] * 5
        self.boards = [Board() for _ in range(seats)]
        self.starter = self.round = 0
        self.start_round()

    def start_round(self) -> None:
        self.seat, self.marker_taken, self.round = self.starter, False, self.round + 1
        for factory in self.sources[1:]:
            for _ in range(4):
                if not any(self.bag):
                    self.bag, self.lid = self.lid, [0] * 5
                if any(self.bag):
                    colour = self.rng.choices(FIVE, self.bag)[0]
                    self.bag[colour] -= 1
                    factory[colour] += 1

    def mover(self) -> int:
        return self.seat

    def legal_moves(self) -> list[Move]:
        lines = [[*self.boards[self.seat].lines_for(colour), FLOOR] for colour in FIVE]
        return [
            (at, colour, line)
            for at, tiles in enumerate(self.sources)
            for colour in FIVE
            if tiles[colour]
            for line in lines[colour]
        ]

    def play(self, move: Move) -> None:
        at, colour, line = move
        board, tiles = self.boards[self.seat], self.sources[at]
        spare, tiles[colour] = tiles[colour], 0
        if at != CENTRE:
            self.sources[CENTRE] = [old + new for old, new in zip(self.sources[CENTRE], tiles, strict=True)]
            self.sources[at] = [0] * 5
        elif not self.marker_taken:
            self.marker_taken, self.starter = True, self.seat
            board.floor += 1
        if line != FLOOR:
            placed = min(spare, line + 1 - board.counts[line])
            board.colours[line] = colour
            board.counts[line] += placed
            spare -= placed
        board.floor = min(7, board.floor + spare)
        self.lid[colour] += spare  # Floor tiles reach the lid before the next draw, so they may go there now.
        self.seat = (self.seat + 1) % self.num_seats
        if not any(map(any, self.sources)):
            self.end_round()

    def end_round(self) -> None:
        for board in self.boards:
            board.tile_wall(self.lid)
        if self.round < LAST_ROUND and not any(all(row) for board in self.boards for row in board.wall):
            self.start_round()
        if self.is_over():
            for board in self.boards:
                board.points += board.bonus()

    def is_over(self) -> bool:
        return not any(map(any, self.sources))

    def scores(self) -> list[int]:
        if not self.is_over():
            return [0] * self.num_seats
        points = [board.points for board in self.boards]
        return [own - max(points[:seat] + points[seat + 1 :]) for seat, own in enumerate(points)]

    def observe(self, seat: int) -> list[float]:
        """The table, then each board from this seat on. Lines and walls are both told by row and colour."""
        seen = [count / 4 for tiles in self.sources for count in tiles]
        seen += [count / 20 for count in self.bag + self.lid]
        seen += [self.marker_taken, self.round / 10]
        for other in ((seat + step) % self.num_seats for step in range(self.num_seats)):
            board = self.boards[other]
            for row, tiles in enumerate(board.wall):
                line = [0.0] * 5
                line[board.colours[row]] = board.counts[row] / (row + 1)
                seen += [*line, board.counts[row] > row, *tiles[row:], *tiles[:row]]
            seen += [board.floor / 7, board.points / 50, other == self.starter, other == self.seat]
        return seen

    def copy(self) -> "Azul":
        twin = copy.copy(self)
        twin.rng = Random(0)
        twin.rng.setstate(self.rng.getstate())
        twin.sources, twin.bag, twin.lid = [tiles[:] for tiles in self.sources], self.bag[:], self.lid[:]
        twin.boards = [board.copy() for board in self.boards]
        return twin

    def request(self) -> dict[str, Any]:
        """The whole table: nothing is hidden but the draws to come."""
        table = {name: copy.deepcopy(getattr(self, name)) for name in TABLE}
        return table | {"boards": [vars(board.copy()) for board in self.boards]}

    def read_request(self, request: Mapping[str, Any]) -> None:
        if (len(request["boards"]), len(request["sources"])) != (self.num_seats, len(self.sources)):
            raise ValueError(f"This table has {self.num_seats} boards and {len(self.sources)} sources.")
        for name in TABLE:
            setattr(self, name, copy.deepcopy(request[name]))
        for board, given in zip(self.boards, request["boards"], strict=True):
            vars(board).update({name: copy.deepcopy(given[name]) for name in vars(board)})
        if self.count_tiles() != [20] * 5:
            raise ValueError("Each colour has 20 tiles.")

    def count_tiles(self) -> list[int]:
        counts = [sum(each) for each in zip(self.bag, self.lid, *self.sources, strict=True)]
        for board in self.boards:
            for row in FIVE:
                counts[board.colours[row]] += board.counts[row]
                for colour in FIVE:
                    counts[colour] += board.wall[row][column_of(row, colour)]
        return counts


def tile_worth(board: Board, row: int, colour: int) -> float:
    """A tile's points, and its share of the bonuses for its column and its colour."""
    column = column_of(row, colour)
    in_column = sum(tiles[column] for tiles in board.wall)
    in_colour = sum(board.wall[other][column_of(other, colour)] for other in FIVE)
    shares = (0, 0.05, 0.15, 0.3, 0.8)
    return board.tile_points(row, column) + 1 + 7 * shares[in_column] + 8 * shares[in_colour]


def progress(row: int, count: int) -> float:
    """The part of its tile's worth that a line with `count` tiles has earned."""
    return 1 if count > row else 0.6 * (count / (row + 1)) ** 2


class Heuristic:
    """Greedy: the wall points and the progress that a move brings to its line, less what it drops."""

    def ranked(self, game: Azul) -> list[Move]:
        board, moves = game.boards[game.seat], game.legal_moves()
        worth = {(line, colour): 0.0 for _, colour, line in moves if line != FLOOR}
        worth = {place: tile_worth(board, *place) for place in worth}

        def value(move: Move) -> float:
            at, colour, line = move
            spare, marker, gain = game.sources[at][colour], at == CENTRE and not game.marker_taken, 0.0
            if line != FLOOR:
                before = board.counts[line]
                after = min(before + spare, line + 1)
                spare -= after - before
                gain = worth[line, colour] * (progress(line, after) - progress(line, before))
                gain += 0.4 * (after - before) - 0.5 * (before == 0 and after <= line)
            return gain + 0.8 * marker - PENALTY[min(7, board.floor + spare + marker)]

        return sorted(moves, key=value, reverse=True)

    def choose(self, game: Azul) -> Move:
        return self.ranked(game)[0]


class Rollouts:
    """No training: `Heuristic` plays each of its best few moves out to the end of the round.

    The outcome is judged by the boards alone, so the next round's draw has no say.
    """

    def __init__(self, width: int = 4) -> None:
        self.width, self.rule = width, Heuristic()

    def choose(self, game: Azul) -> Move:
        return max(self.rule.ranked(game)[: self.width], key=lambda move: self.lead_after(game, move))

    def lead_after(self, game: Azul, move: Move) -> float:
        trial = game.copy()
        trial.play(move)
        while trial.round == game.round and not trial.is_over():
            trial.play(self.rule.choose(trial))
        values = [board.points + (0 if trial.is_over() else self.promise(board)) for board in trial.boards]
        return values.pop(game.seat) - max(values)

    def promise(self, board: Board) -> float:
        """What is still to come from the wall and from unfinished lines."""
        lines = [(row, board.colours[row], count) for row, count in enumerate(board.counts) if count]
        unfinished = sum(
            tile_worth(board, row, colour) * progress(row, count) for row, colour, count in lines
        )
        return board.bonus() + sum(map(sum, board.wall)) + unfinished
