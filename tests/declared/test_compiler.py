"""Each form that docs/rules.md lists gives in compiled code what it gives in Python."""

import collections
import dataclasses
import itertools
import math
import random
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from sparring.api.rules import Bag, Cards, Choice, Count, Flag, Moves, Rules, Zone
from sparring.core.errors import RulesError
from sparring.core.records import View
from sparring.envs.declared import calls
from sparring.envs.declared.compiler import library, program
from sparring.envs.game_env import GameEnv
from tests.declared.games import DECK, Corners, Votes, game_of

pytestmark = pytest.mark.slow


class Pair(NamedTuple):
    low: int
    high: float


@dataclasses.dataclass(frozen=True)
class Tile:
    name: str
    worth: int


class Scale:
    factor = 3

    def of(self, number):
        return self.factor * number


NESTED, PRICES, ODD = [[1, 2], [3], [4, 5, 6]], {"red": 2, "blue": 5}, {1, 3, 5}
PAIRS, TILES, ARRAY, SCALE = (
    [Pair(1, 0.5), Pair(2, 1.5)],
    [Tile("red", 4), Tile("blue", 7)],
    np.arange(7.0),
    Scale(),
)


def loops(game):
    total, left = 0, game.dice[0]
    while left:
        left -= 1
        if left == 3:
            continue
        total += left
    for die in game.dice:
        if die == 6:
            break
    else:
        total += 100
    return total


def matching(game):
    match game.dice[0]:
        case 1 | 2:
            return 10
        case 3:
            return 20
        case _:
            assert game.dice[0] > 3
            return 30


def unpacking(game):
    first, second, third = game.dice
    first, second = second, first
    if (total := first + third) > 99:
        raise ValueError("No two dice show that.")
    return total * 10 + second


def inner_functions(game):
    def above(floor, step=1):
        return sum(die >= floor + step for die in game.dice)

    twice = lambda number: 2 * number  # noqa: E731
    return twice(above(2)) + 10 * above(1, step=3)


def evens(game):
    for die in game.dice:
        if die % 2 == 0:
            yield die


def generators(game):
    return sum(evens(game))


def methods(game):
    return game.total + game.halved(7) + game.named() + game.bonus()


def nothing_and_names(game):
    best = None
    for die in game.dice:
        if die > 4:
            best = die
    return (
        (best is None)
        + 2 * (game.colour == "red")
        + 4 * (game.trump is None)
        + 8 * (game.colour in ("blue",))
    )


def lists(game):
    own = [*game.dice, 0]
    own.sort(reverse=True)
    own.append(own.pop(0))
    own.remove(0)
    own += own[:1]
    return own[-1] + 10 * own.index(max(own)) + 100 * own.count(3) + (own[1:3] == [2, 2])


def sets_and_dicts(game):
    counts = {die: game.dice.count(die) for die in game.dice}
    counts[game.dice[0]] += sum(card.rank for card in sorted(set(game.table))[:2]) + len(
        {c.suit for c in game.table}
    )
    return len({die % 3 for die in game.dice}) + 10 * len(set(game.dice)) + 100 * counts[game.dice[0]]


def nested_constants(game):
    return NESTED[game.dice[0] % 3][-1] + PRICES[game.colour] + PRICES.get("green", 9) + (game.dice[1] in ODD)


def records(game):
    tile, pair = TILES[game.dice[0] % 2], PAIRS[game.dice[1] % 2]
    return (
        tile.worth * (tile.name == game.colour) + pair.low * pair.high + SCALE.of(game.dice[2]) + game.setting
    )


def iteration(game):
    total = sum(place * die for place, die in enumerate(game.dice, start=1))
    total += sum(a * b for a, b in zip(game.dice, reversed(game.dice), strict=True))
    return (
        total
        + sum(map(abs, filter(lambda die: die > 2, game.dice)))
        + next((d for d in game.dice if d > 4), -1)
    )


def extremes(game):
    ranked = sorted(range(3), key=lambda place: -game.dice[place])
    return (
        min(game.dice)
        + 10 * max(game.dice, key=lambda die: die % 3)
        + 100 * ranked[0]
        + any(game.dice)
        + all(game.dice)
    )


def numbers(game):
    whole, rest = divmod(game.dice[0] - 4, 3)
    return (
        whole
        + rest
        + round(game.dice[1] / 4)
        + int(2.5 * game.dice[2])
        + float(bool(rest))
        + len(tuple(game.dice))
    )


def libraries(game):
    pairs = sum(a == b for a, b in itertools.combinations(game.dice, 2))
    pairs += sum(a < b for a, b in itertools.product(game.dice, range(4))) + sum(
        itertools.chain(game.dice, [1])
    )
    return pairs + math.sqrt(game.dice[0]) + np.sum(ARRAY[: game.dice[1]]) + np.zeros(3)[0]


def chance(game):
    rng, own = game.copy().rng, list(game.dice)
    rng.shuffle(own)
    drawn = rng.choices([1, 2, 3], weights=[1, 0, 2], k=2)[1] + rng.sample(range(9), 2)[1] + rng.choice(own)
    return drawn + rng.randrange(5) + rng.randrange(2, 4) + rng.random() + 100 * own[0]


def piles(game):
    game = game.copy()
    game.stock.swap(game.table)
    return len(game.table) and game.table[-1].rank + 10 * ("R1" in game.table) + 100 * game.table[0].suit


def optional_lists(game):
    own = [game.dice[0]] + ([game.dice[1]] if game.dice[2] > 3 else [])
    fresh = [] if game.dice[0] > 3 else list(game.dice)
    fresh.append(7)
    return sum(own) + 10 * sum(fresh) + 1000 * len([die for die in game.dice if die > 4] or [])


def counters(game):
    counts, suits = collections.Counter(game.dice), collections.Counter(card.suit for card in game.table)
    counts[game.dice[0] + 1] += 2
    die, count = counts.most_common(1)[0]
    return die + 10 * count + 100 * counts[6] + 1000 * len(counts) + 10_000 * suits[DECK["R1"].suit]


def dicts_that_start_empty(game):
    sums = collections.defaultdict(float)
    counts = {}
    places = {}
    for place, die in enumerate(game.dice):
        sums[die] += die / 4
        counts[die] = counts.get(die, 0) + 1
        places[die] = place
    return sums[3] + 10 * len(sums) + 100 * max(counts.values()) + 1000 * places[game.dice[0]]


def queues(game):
    queue, total = collections.deque([game.dice[0]]), 0
    queue.appendleft(game.dice[1])
    while queue:
        total = 2 * total + (first := queue.popleft())
        if first > 4:
            queue.append(first - 3)
    return total


def stars(game):
    first, *rest = game.dice
    *_, low, high = sorted(game.dice)
    rows, pair = [list(game.dice), [1, 2, 3, 4]], (game.dice[0], game.dice[1])
    columns = sum(a * b for a, b in zip(*rows))  # noqa: B905
    joined = sum(rows, [])  # noqa: RUF017
    return first + 10 * rest[-1] + 100 * (high - low) + 1000 * columns + difference(*pair) + joined[2]


def difference(first, second):
    return first - second


def orders(game):
    rises = sum(a < b for a, b in itertools.pairwise(game.dice))
    pairs, wholes = list(itertools.permutations(game.dice, 2)), list(itertools.permutations(game.dice))
    return rises + 10 * pairs[3][0] + 100 * pairs[3][1] + 1000 * wholes[3][2] + len(pairs) + len(wholes)


def rows_that_start_empty(game):
    rows, best = [[] for _ in range(2)], None
    for die in game.dice:
        rows[die % 2].append(die)
        if best is None or (die % 3, die) > best:
            best = (die % 3, die)
    return len(rows[0]) + 10 * sum(rows[1]) + 1000 * best[1] + len(set(game.dice) | {2})


def arrays(game):
    total = np.argmax(game.dice) + 10 * np.mean([die / 2 for die in game.dice]) + np.array(game.marks)[1, 0]
    return total + 100 * math.prod(game.dice) + math.comb(game.dice[0], game.dice[1]) / 100


def bits(game):
    number = game.dice[0] * game.dice[1] - 9
    return min(float("inf"), number.bit_count() + 10 * number.bit_length())


FORMS = [
    *(optional_lists, counters, dicts_that_start_empty, queues, stars, orders, bits),
    *(rows_that_start_empty, arrays),
    loops,
    matching,
    unpacking,
    inner_functions,
    generators,
    methods,
    nothing_and_names,
    lists,
    sets_and_dicts,
    nested_constants,
    records,
    iteration,
    extremes,
    numbers,
    libraries,
    chance,
    piles,
]


class Base(Rules):
    def bonus(self):
        return 1


class Forms(Base):
    num_seats, moves, setting = 1, ("roll",), 0.25
    dice, colour, trump = Count(3, least=1, most=6), Choice(["red", "blue"]), Choice(DECK, optional=True)
    stock, bag = Cards(DECK, table=Zone()), Bag(colour=["red", "blue"], most=6, start=6)
    marks = Count(2, 2, most=6)

    def start(self, rng):
        self.stock.shuffle(rng)
        self.marks[1][0] = rng.randint(1, 6)

    def mover(self):
        return 0

    def legal_moves(self):
        return ["roll"]

    def play(self, move):
        self.dice, self.colour = [self.rng.randint(1, 6) for _ in range(3)], self.bag.draw(self.rng)
        self.stock.deal(self.table)
        self.trump = self.table[-1] if self.dice[0] > 3 else None

    def is_over(self):
        return not self.stock

    def scores(self):
        return [0]

    @property
    def total(self):
        return sum(self.dice)

    @staticmethod
    def halved(number):
        return number // 2

    @classmethod
    def named(cls):
        return cls.setting

    def bonus(self):
        return super().bonus() + self.dice[0]

    def features(self, seat):
        return [
            *(optional_lists(self), counters(self), dicts_that_start_empty(self), queues(self)),
            *(stars(self), orders(self), bits(self), rows_that_start_empty(self), arrays(self)),
            loops(self),
            matching(self),
            unpacking(self),
            inner_functions(self),
            generators(self),
            methods(self),
            nothing_and_names(self),
            lists(self),
            sets_and_dicts(self),
            nested_constants(self),
            records(self),
            iteration(self),
            extremes(self),
            numbers(self),
            libraries(self),
            chance(self),
            piles(self),
        ]


@pytest.fixture(scope="module")
def answers():
    engine = game_of(Forms, compiled=True).engine
    states = np.concatenate([each.copy() for _, each in engine.walk(16, 12)])
    compiled = engine.numbers(calls.FEATURES, states, np.zeros(len(states)))
    assert engine.refusal is None
    return compiled, [engine.plain.over(each) for each in states]


def test_each_form_means_what_it_does_in_python(answers):
    compiled, positions = answers
    for form, column in zip(FORMS, compiled.T, strict=True):
        expected = [float(form(each)) for each in positions]
        assert len(set(expected)) > 1, form.__name__
        np.testing.assert_allclose(column, expected, rtol=1e-6, err_msg=form.__name__)


def test_the_list_of_library_methods_is_whole():
    assert library.method_names() == program.LIBRARY_METHODS


def test_moves_at_once_and_teams_compile():
    assert game_of(Votes, compiled=True).engine.refusal is None


class Market(Rules):
    """Its moves have four shapes, which its helpers mix."""

    num_seats = 1
    moves = (
        Moves("bid", price=range(2, 6))
        + Moves("play", card=DECK)
        + Moves("paint", colour=["green", "pink"])
        + Moves("pass")
    )
    stock, paint = Cards(DECK, table=Zone()), Count(colour=["green", "pink"], most=9)
    total, step, wet = Count(most=99), Count(most=9), Choice(["pink", "green"], optional=True)

    def mover(self):
        return 0

    def offers(self):
        found = ["pass"]
        for price in range(2, 3 + self.step % 3):
            found.append(("bid", price))
        found += [("play", card) for card in self.stock]
        return found + ([("paint", "pink"), ("paint", "green")] if self.step % 2 else [])

    def legal_moves(self):
        return [move for move in self.offers() if move != ("bid", 3)]

    def play(self, move):
        self.step += 1
        if move != "pass":
            kind, what = move
            if kind == "play":
                self.stock.move(what, self.table)
                self.total += 10 * (what.suit == "R")
            elif kind == "paint":
                self.paint[what] += 1 + (what == "pink")
                self.wet = what
            else:
                self.total += what

    def is_over(self):
        return self.step == 9

    def scores(self):
        return [self.total]


class Trader:
    def best(self, game):
        best = "pass"
        if game.step % 4 == 1:
            best = ("paint", "pink")
        return best

    def choose(self, game):
        if game.step % 4 == 2:
            worth = {move: move.price for move in game.legal_moves() if move.kind == "bid"}
            return max(worth, key=worth.get)
        return ("play", game.stock[0]) if game.step % 4 == 3 else self.best(game)


@pytest.mark.parametrize("compiled", [True, False])
def test_moves_of_several_shapes_mix_and_unpack_to_their_own_parts(compiled, caplog):
    engine = game_of(Market, compiled).engine
    choose, (_, states), made = engine.chooser(Trader()), next(engine.walk(1, 1)), []
    for _ in range(4):
        made.append(Market.moves.names[(moves := choose(states))[0]])
        engine.play(states, moves)
    game = engine.plain.over(states[0])
    assert made == ["pass", "paint pink", "bid 4", "play R1"]
    assert (list(game.paint), game.wet, game.total, list(game.table)) == ([0, 2], "pink", 14, ["R1"])
    assert (engine.refusal is None) == compiled and not caplog.messages


def test_a_dict_of_items_compiles_whatever_numba_compiled_first(tmp_path):
    program = (
        "import numba; numba.njit(lambda: hash(1))()\n"
        "from tests.declared import games, test_compiler as own\n"
        "import pathlib, sys; from sparring.envs.declared.compiler import cache\n"
        "engine = games.game_of(own.Market, True).engine\n"
        "cache.cache_folder = lambda: pathlib.Path(sys.argv[1])\n"
        "engine.chooser(own.Trader())"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


recursive = lambda number: number and recursive(number - 1)  # noqa: E731


class Printing(Corners):
    def is_over(self):
        print(end="")
        return self.marks == 4


class Trying(Corners):
    def is_over(self):
        try:
            return self.marks == 4
        except ValueError:
            return True


class Drawing(Corners):
    def is_over(self):
        random.random()
        return self.marks == 4


class Recursing(Corners):
    def is_over(self):
        return self.marks == 4 + recursive(2)


@pytest.mark.parametrize(
    ("rules", "function", "reason"),
    [
        (Printing, Printing.is_over, "print"),
        (Trying, Trying.is_over, "try"),
        (Drawing, Drawing.is_over, "own rng"),
        (Recursing, recursive, "calls itself"),
    ],
)
def test_what_does_not_compile_is_named_and_runs_as_python(rules, function, reason):
    game = game_of(rules, compiled=True)
    assert (
        f"{__file__}, line {function.__code__.co_firstlineno + (rules is not Recursing)}: "
        in game.engine.refusal
    )
    assert reason in game.engine.refusal
    for (_, ours), (_, theirs) in zip(
        game.engine.walk(2, 9), game_of(Corners).engine.walk(2, 9), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


class Overflowing(Corners):
    def scores(self):
        return [(self.marks + 2) ** 70 % 11, 0]


def test_rules_that_mean_something_else_compiled_run_as_python():
    assert "64 bits" in game_of(Overflowing, compiled=True).engine.refusal


class Faulty(Rules):
    num_seats = 1
    moves = Moves(
        "fine", "range", "index", "negative", "zones", "full", "name", "raise", "divide", "endless", "unset"
    )
    stock = Cards(DECK, table=Zone(size=1), played=Zone())
    dice, colour, step = Count(3, most=6), Choice(["red", "blue"]), Count(most=9)

    def mover(self):
        return 0

    def legal_moves(self):
        return ["fine"]

    def play(self, move):
        self.step += 1
        if move == "range":
            self.dice[1] = 7
        elif move == "index":
            self.dice[self.step + 1000] = 1
        elif move == "negative":
            self.dice[-self.step] = 1
        elif move == "zones":
            self.table.move("R1", self.played)
        elif move == "full":
            self.stock.deal(self.table, 2)
        elif move == "name":
            self.colour = "green"
        elif move == "raise":
            raise RuntimeError(f"At step {self.step}.")
        elif move == "divide":
            self.step //= self.dice[0]
        elif move == "unset":
            for die in self.table:
                last = die
            self.step = last
        while move == "endless":
            self.dice[0] = 0

    def is_over(self):
        return self.step == 9

    def scores(self):
        return [0]


@pytest.mark.parametrize("compiled", [True, False])
def test_a_mistake_names_its_line_and_field_and_spoils_no_table(compiled):
    game = game_of(Faulty, compiled)
    assert (game.engine.refusal is None) == compiled
    expected = {
        "range": ("self.dice[1] = 7", "dice[1] is declared from 0 to 6, and cannot be 7"),
        "index": ("self.step + 1000", "dice has the places 0 to 2"),
        "negative": ("self.dice[-self.step]", "no place -2"),
        "zones": ('move("R1"', "R1 is not in table. It is in stock"),
        "full": ("deal(self.table, 2)", "table is full"),
        "name": ('"green"', "colour cannot be 'green'"),
        "raise": ("raise RuntimeError", "At step 2."),
        "divide": ("//=", "ZeroDivisionError"),
        "unset": ("self.step = last", "UnboundLocalError"),
    } | ({"endless": ("in play", "A loop goes on")} if compiled else {})
    for move, texts in expected.items():
        env = GameEnv(game, 3)
        env.reset(np.array([5, 6, 7], np.uint64))
        env.step(np.zeros(3, np.int32))
        before = game.cells(env.state()["states"]).copy()
        with pytest.raises(RulesError) as raised:
            env.step(np.array([0, Faulty.moves[move], 0], np.int32))
        for text in (__file__, *texts, f"Seed: 6\nMoves: fine, {move}"):
            assert text in raised.value.message
        np.testing.assert_array_equal(game.cells(env.state()["states"])[1:], before[1:])


class Misspelling(Corners):
    def is_over(self):
        return self.mraks == 4


class Undeclared(Corners):
    flag = Flag()

    def start(self, rng):
        self.history = []


@pytest.mark.parametrize(
    ("rules", "text"),
    [(Misspelling, "Did you mean 'marks'"), (Undeclared, "history is not a declared field")],
)
def test_a_field_that_is_not_declared_is_named(rules, text):
    with pytest.raises(RulesError, match=rf"(?s)test_compiler.py\", line \d+.*{text}.*Seed: 0\nMoves: none"):
        game_of(rules, compiled=True)


def test_threads_share_the_tables_and_change_nothing():
    game, rng = game_of(Votes, compiled=True), np.random.default_rng(0)
    envs = [GameEnv(game, 1024, threads=threads) for threads in (1, 2)]
    for _ in range(8):
        ours, theirs = (env.observe(View("default"), env.turns) for env in envs)
        np.testing.assert_equal(ours, theirs)
        moves = envs[0].to_moves(View("default"), envs[0].turns, rng.integers(1, 4, 1024))
        np.testing.assert_equal(*(tuple(env.step(moves)) for env in envs))
    assert envs[1]._pool
    envs[1].close()
