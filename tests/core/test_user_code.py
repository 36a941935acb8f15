import ast
import dataclasses
import gc
import sys
import threading
import time

import pytest

from sparring import api
from sparring.core import failures
from sparring.core.errors import SparringError
from sparring.core.sources import parse, sources_checksum
from sparring.core.user_code import load_class
from tests.games import Nim


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("prize", "relay", "heaps", "heaps.prize"):
        sys.modules.pop(name, None)


def load(folder, **files):
    for name, text in files.items():
        (path := folder / f"{name.replace('_in_', '/')}.py").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return load_class(f"python:{path}:Game", ())


def test_two_games_keep_their_own_modules_however_they_import_them(tmp_path):
    rules = "import relay\nclass Game:\n def prize():\n  from prize import PRIZE\n  return PRIZE, relay.PRIZE"
    games = [
        load(tmp_path / str(prize), prize=f"PRIZE = {prize}", relay="from prize import PRIZE", rules=rules)
        for prize in (1, 2)
    ]
    assert [each.prize() for each in games] == [(1, 1), (2, 2)]
    assert sources_checksum(games[0]) != sources_checksum(games[1])


@pytest.mark.parametrize("name", ["calendar", "wave", "gin"])
def test_a_file_beside_the_rules_wins_over_a_library_for_them_alone(tmp_path, name):
    game = load(tmp_path, **{name: "MINE = 1"}, rules=f"import {name}\nclass Game:\n  seen = {name}")
    assert game.seen.MINE == 1 and not hasattr(__import__(name), "MINE")


def test_a_game_in_a_package_imports_in_every_way(tmp_path):
    rules = "from . import prize\nfrom heaps.prize import PRIZE\nclass Game:\n  seen = prize.PRIZE, PRIZE"
    for prize in (1, 2):
        files = {"heaps_in___init__": "", "heaps_in_prize": f"PRIZE = {prize}", "heaps_in_rules": rules}
        assert load(tmp_path / str(prize), **files).seen == (prize, prize)


def test_an_edit_to_an_imported_file_counts_unless_it_is_to_its_words(tmp_path):
    game = load(tmp_path, prize="PRIZE = 1", rules="import prize\nclass Game: pass")
    checksums = [sources_checksum(game)]
    for text in ('"""Points."""\r\n\r\nPRIZE=1  # For a win.', "PRIZE = 2"):
        (tmp_path / "prize.py").write_text(text)
        checksums.append(sources_checksum(game))
    assert checksums[0] == checksums[1] != checksums[2]


def test_rules_that_exit_are_a_failure(tmp_path):
    with pytest.raises(SparringError, match=r'(?s)rules\.py", line 2.*SystemExit'):
        load(tmp_path, rules="import sys\nsys.exit(0)")
    leaving = type("Leaving", (Nim,), {"play": lambda self, move: sys.exit(0)})
    for command in (api.check, lambda game: api.evaluate("random", game=game)):
        with pytest.raises(SparringError, match=r"(?s)test_user_code\.py.*SystemExit"):
            command(leaving)


def test_a_call_that_hangs_is_reported_once_with_its_line(monkeypatch, caplog):
    class Stuck(Nim):
        def play(self, move):
            deadline = time.monotonic() + 60
            while "has not returned" not in caplog.text and time.monotonic() < deadline:
                time.sleep(0.01)
            super().play(move)

    monkeypatch.setattr(failures, "HUNG_SECONDS", 0.2)
    threading.Thread(target=failures._watch, daemon=True).start()
    api.evaluate("random", game=Stuck, games=1)
    assert (
        caplog.text.count("Stuck.play() has not returned") == 1 and 'test_user_code.py", line' in caplog.text
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"observe": lambda self, seat: [[1, 2], 3]},
            r"entry \[0\] is a list of shape \(2,\), and \[1\] is a single",
        ),
        (
            {"observe": lambda self, seat: [1, [2, [3]]]},
            r"entry \[1\]\[0\] is a single value, and \[1\]\[1\]",
        ),
        (
            {
                "__init__": lambda self, rng: (
                    Nim.__init__(self, rng),
                    vars(self).update(num_seats=rng.randint(2, 3)),
                )[0]
            },
            r"num_seats is \d in one deal and \d in another",
        ),
    ],
)
def test_a_common_slip_is_explained(change, message):
    with pytest.raises(SparringError, match=message):
        api.evaluate("random", game=type("Slip", (Nim,), change), games=20)


def test_a_player_that_returns_a_move_is_told_to_return_its_index(tmp_path):
    load(tmp_path, player="class Game:\n  def act(self, observation, legal_mask): return 'one'")
    with pytest.raises(SparringError, match=r"chose 'one'.*must return an index.*choose\(game\)"):
        api.evaluate(f"python:{tmp_path}/player.py:Game", game=Nim)


def test_a_request_on_which_the_rules_raise_spoils_no_other():
    class Fragile(Nim):
        def read_request(self, request):
            self.heap, self.is_cursed = int(request["heap"]), request.get("cursed")

        def play(self, move):
            assert not getattr(self, "is_cursed", False)
            super().play(move)

    bot = api.load_bot("mcts@simulations=8", game=Fragile)
    answers = bot.moves([{"heap": 1e999}, {"heap": 1}, {"heap": 5, "cursed": True}, {"heap": 5}])
    assert ["error" in each for each in answers] == [True, False, True, False]
    assert "AssertionError" in answers[2]["error"] and ".py" not in answers[2]["error"]


def test_a_method_that_python_wrote_is_not_blamed_on_the_user():
    @dataclasses.dataclass
    class Made:
        count: int = dataclasses.field(default_factory=iter)  # Which needs an argument.

    with pytest.raises(TypeError) as raised:
        Made()
    assert "Your code raised" in failures.users_failure(raised.value)
    assert failures.users_failure(raised.value.with_traceback(raised.tb.tb_next)) is None


def test_parsing_survives_a_collection_that_lets_other_code_parse():
    before, interruptions = gc.get_threshold(), []
    gc.callbacks.append(lambda *_: interruptions.append(ast.parse("[[1]]")))
    gc.set_threshold(10)
    try:
        assert len(parse("x = [(1, 2)]\n" * 200).body) == 200
        gc.collect(0)
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*before)
    assert interruptions and gc.isenabled()
