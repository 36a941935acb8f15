"""sparring train ppo --game=python:examples/azul.py:Azul --minutes=10 --run_dir=runs/azul"""

from random import Random
from typing import Any

from sparring.api.rules import Bag, Count, Flag, Item, Moves, Rules, Seat

COLOURS = ["blue", "yellow", "red", "black", "white"]
FIVE, CENTRE, FLOOR, LAST_ROUND = range(5), 0, 5, 30  # The centre is a source, and the floor a line.
PENALTY = [0, 1, 2, 4, 6, 8, 11, 14]  # By the number of floor spaces filled.


class Azul(Rules):
    """Take all tiles of one colour from a source, and put them on one of your lines. A factory's other tiles
    go to the centre. The lines hold one to five tiles, each of one colour. Spare tiles fall on the floor, and
    cost points. Whoever first takes from the centre pays a floor space, and starts the next round.

    When the sources are empty, each full line puts one tile on your wall, which scores its runs across and
    down. The game ends with the round that fills a row of a wall. A full row then gives 2, a column 7 and a
    colour 10. You score your points less the best other seat's.
    """

    bag = Bag(colour=COLOURS, most=20, start=20)
    lid = Count(colour=COLOURS, most=20)
    wall = Flag(line=5, colour=COLOURS, per_seat=True)  # A tile's column is (line + colour) % 5.
    lines = Count(line=5, colour=COLOURS, most=5, per_seat=True)
    floor = Count(most=7, per_seat=True)
    points = Count(most=400, per_seat=True)
    seat, starter, marker_taken, round = Seat(), Seat(), Flag(), Count(most=LAST_ROUND)

    def __init__(self, seats: int = 2) -> None:
        if seats not in (2, 3, 4):
            raise ValueError("Azul seats 2, 3 or 4.")
        self.num_seats, self.moves = seats, Moves(source=2 * seats + 2, colour=COLOURS, line=6)
        self.sources = Count(source=2 * seats + 2, colour=COLOURS, most=20)

    def start(self, rng: Random) -> None:
        self.seat, self.marker_taken, self.round = self.starter, False, self.round + 1
        for factory in self.sources[1:]:
            for _ in range(4):
                if not any(self.bag):
                    self.bag, self.lid = list(self.lid), [0] * 5
                if any(self.bag):
                    factory[self.bag.draw(rng)] += 1

    def mover(self) -> int:
        return self.seat

    def legal_moves(self) -> list[Any]:
        places = [
            (colour, line) for colour in FIVE for line in range(6) if line == FLOOR or self.fits(line, colour)
        ]
        return [
            (at, colour, line)
            for at, tiles in enumerate(self.sources)
            for colour, line in places
            if tiles[colour]
        ]

    def fits(self, line: int, colour: int) -> bool:
        tiles = self.lines[self.seat][line]
        return sum(tiles) == tiles[colour] <= line and not self.wall[self.seat][line][colour]

    def play(self, move: Item) -> None:
        (source, colour, line), seat = move, self.seat
        spare, self.sources[source][colour] = self.sources[source][colour], 0
        if source != CENTRE:
            self.sources[CENTRE] = [self.sources[CENTRE][each] + self.sources[source][each] for each in FIVE]
            self.sources[source].fill(0)
        takes_marker = source == CENTRE and not self.marker_taken
        if takes_marker:
            self.marker_taken, self.starter = True, seat
        if line != FLOOR:
            placed = min(spare, line + 1 - self.lines[seat][line][colour])
            self.lines[seat][line][colour] += placed
            spare -= placed
        self.floor[seat] = min(7, self.floor[seat] + spare + takes_marker)
        self.lid[colour] += spare
        self.seat = (seat + 1) % self.num_seats
        if self.is_over():
            self.end_round()

    def end_round(self) -> None:
        for seat, wall in enumerate(self.wall):
            for line in FIVE:
                if line + 1 in self.lines[seat][line]:
                    colour = self.lines[seat][line].index(line + 1)
                    self.points[seat] += tile_points(wall, line, colour)
                    wall[line][colour], self.lines[seat][line][colour] = True, 0
                    self.lid[colour] += line
            self.points[seat], self.floor[seat] = max(0, self.points[seat] - PENALTY[self.floor[seat]]), 0
        if self.round < LAST_ROUND and not any(all(row) for wall in self.wall for row in wall):
            self.start(self.rng)
        if self.is_over():
            self.points = [points + bonus(wall) for points, wall in zip(self.points, self.wall, strict=True)]

    def is_over(self) -> bool:
        return not any(map(any, self.sources))

    def scores(self) -> list[float]:
        seats = range(self.num_seats)
        if not self.is_over():
            return [0 for _ in seats]
        return [
            self.points[seat] - max(self.points[other] for other in seats if other != seat) for seat in seats
        ]

    def drawing(self) -> dict[str, Any]:
        """Optional: how `sparring play` lays the fields out."""
        return dict.fromkeys(["bag", "lid", "seat", "starter"]) | {
            "source": {"labels": ["centre", *range(1, 10)]},
            "line": {"labels": [1, 2, 3, 4, 5, "floor"]},
            "lines": {"spaces": [1, 2, 3, 4, 5]},
            "wall": {"order": [[(column - line) % 5 for column in FIVE] for line in FIVE]},
        }


def tile_points(wall: Any, line: int, colour: int) -> int:
    """What a tile placed here scores: its run across and its run down, or 1 if it stands alone."""
    column = (line + colour) % 5
    across = run([wall[line][(each - line) % 5] for each in FIVE], column)
    down = run([wall[each][(column - each) % 5] for each in FIVE], line)
    return across + down if min(across, down) > 1 else max(across, down)


def run(cells: list[bool], at: int) -> int:
    first = max((each for each in range(at) if not cells[each]), default=-1)
    return min((each for each in range(at + 1, 5) if not cells[each]), default=5) - first - 1


def bonus(wall: Any) -> int:
    columns = sum(all(wall[line][(column - line) % 5] for line in FIVE) for column in FIVE)
    return (
        2 * sum(map(all, wall)) + 7 * columns + 10 * sum(all(row[colour] for row in wall) for colour in FIVE)
    )


def tile_worth(wall: Any, line: int, colour: int) -> float:
    """A tile's points, and its share of the bonuses for its column and its colour."""
    in_column = sum(wall[other][(line + colour - other) % 5] for other in FIVE)
    in_colour = sum(row[colour] for row in wall)
    shares = (0, 0.05, 0.15, 0.3, 0.8)
    return tile_points(wall, line, colour) + 1 + 7 * shares[in_column] + 8 * shares[in_colour]


def progress(line: int, count: int) -> float:
    """The part of its tile's worth that a line with `count` tiles has earned."""
    return 1 if count > line else 0.6 * (count / (line + 1)) ** 2


class Heuristic:
    """Greedy: the wall points and the progress that a move brings to its line, less what it drops."""

    def value(self, game: Azul, move: Item) -> float:
        (source, colour, line), seat = move, game.seat
        spare, marker, gain = game.sources[source][colour], source == CENTRE and not game.marker_taken, 0.0
        if line != FLOOR:
            before = game.lines[seat][line][colour]
            after = min(before + spare, line + 1)
            spare -= after - before
            gain = tile_worth(game.wall[seat], line, colour) * (
                progress(line, after) - progress(line, before)
            )
            gain += 0.4 * (after - before) - 0.5 * (before == 0 and after <= line)
        return gain + 0.8 * marker - PENALTY[min(7, game.floor[seat] + spare + marker)]

    def choose(self, game: Azul) -> Item:
        return max(game.legal_moves(), key=lambda move: self.value(game, move))


class Rollouts:
    """No training: `Heuristic` plays each of its best few moves out to the end of the round.

    The outcome is judged by the boards alone, so the next round's draw has no say.
    """

    def __init__(self, width: int = 4) -> None:
        self.width, self.rule = width, Heuristic()

    def choose(self, game: Azul) -> Item:
        ranked = sorted(game.legal_moves(), key=lambda move: self.rule.value(game, move), reverse=True)
        return max(ranked[: self.width], key=lambda move: self.lead_after(game, move))

    def lead_after(self, game: Azul, move: Item) -> float:
        trial = game.copy()
        trial.play(move)
        while trial.round == game.round and not trial.is_over():
            trial.play(self.rule.choose(trial))
        values = [points + self.promise(trial, seat) for seat, points in enumerate(trial.points)]
        return values.pop(game.seat) - max(values)

    def promise(self, game: Azul, seat: int) -> float:
        """What is still to come from the wall and from unfinished lines."""
        if game.is_over():
            return 0
        wall, lines = game.wall[seat], game.lines[seat]
        begun = [(line, colour) for line in FIVE for colour in FIVE if lines[line][colour]]
        unfinished = sum(
            tile_worth(wall, line, colour) * progress(line, lines[line][colour]) for line, colour in begun
        )
        return bonus(wall) + sum(map(sum, wall)) + unfinished
