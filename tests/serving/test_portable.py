"""Exports for apps that have no Python: a declared game's fields go in, by ONNX or in JavaScript."""

import functools
import http.server
import json
import re
import subprocess
import sys
import threading

import numpy as np
import pytest
import tensorflow as tf

from sparring import api
from sparring.api import exporting
from sparring.api.rules import OWNER, Cards, CardSets, Choice, Count, Deck, Moves, Rules, Zone
from sparring.arena.players import RandomPlayer
from sparring.arena.positions import positions_met
from sparring.core.errors import SparringError
from sparring.envs.declared.portable import arrays_of
from sparring.envs.game_env import GameEnv
from sparring.serving.field_model import FieldEncoder
from sparring.serving.web_export import writer
from tests.browsers import chromium
from tests.declared.games import Corners, Dice, Passing, Votes, game_of
from tests.serving.portable import recorded_requests, require_node, web_answers

MARKUP = "</script><img src=x onerror=alert(1)>`${x}"
TILES = Deck("low", "high", MARKUP.replace(" ", ""), worth=[1, 5, -2], copies=[4, 3, 2])


class Gifts(Rules):
    """Lay down one or two tiles, or pay another seat."""

    num_seats = 3
    moves = CardSets("hand", among=3, sizes=[1, 2]) + Moves("pay", to_seat=3)
    bag = Cards(TILES, hand=Zone(per_seat=True, seen_by=OWNER), heaps=Zone(piles=2))
    mood = Choice(["calm", MARKUP], optional=True, per_seat=True, seen_by=OWNER)
    coins = Count(least=-9, most=40, per_seat=True)
    turns = Count(most=5)

    def start(self, rng):
        self.bag.shuffle(rng)
        for hand in self.hand:
            self.bag.deal(hand, 3)

    def mover(self):
        return self.turns * 2 % 3

    def legal_moves(self):
        hand = list(self.hand[self.mover()])
        return [[tile] for tile in hand] + [hand[:2]] * (len(hand) > 1) + [("pay", (self.mover() + 1) % 3)]

    def play(self, move):
        seat = self.mover()
        if move.kind == "pay":
            self.coins[move.to_seat] += 7
            self.mood[seat] = MARKUP
        else:
            self.hand[seat].move(self.hand[seat].pick(move), self.heaps[self.turns % 2])
        self.turns += 1

    def is_over(self):
        return self.turns == 5

    def scores(self):
        return self.coins

    def features(self, seat):
        return [self.turns / 5]

    def move_features(self, move):
        return [move.kind == "pay", len(self.hand[self.mover()])]


class Grab(Corners):
    """A die decides whether a mark lands."""

    misses = Count(most=4)

    def play(self, move):
        if self.marks == 2 and self.rng.random() < 0.5:
            self.marks, self.misses = self.marks + 1, 1
        else:
            super().play(move)


@pytest.mark.parametrize("rules", [Passing, Dice, Votes, Corners, Gifts])
def test_the_encoder_in_tensorflow_ops_is_the_games_own(rules):
    env = GameEnv(game := game_of(rules), 8)
    rows, _ = positions_met(env, RandomPlayer(env.spec.encoding()), 100, np.random.default_rng(0))
    fields = arrays_of(game.schema, game.cells(rows.game_state), rows.seat)
    for name, part in FieldEncoder(game)({name: tf.constant(each) for name, each in fields.items()}).items():
        np.testing.assert_array_equal(part, rows[name])


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    require_node()

    @functools.cache
    def export(rules, config, format):
        folder, small = (
            tmp_path_factory.getbasetemp() / rules.__name__,
            {"Run.tables": 8, "Run.evaluation_seconds": None},
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SPARRING_PLAIN", "1")
            patch.setattr(exporting, "_POSITIONS", 64)
            api.train(config, folder / "run", game=rules, steps=1, gin_bindings=small, show_progress=False)
            return api.export(folder / "run", folder / "my bot", format=format, game=rules, games=0)

    return export


@pytest.fixture(autouse=True)
def in_plain_python(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")


@pytest.mark.slow
def test_javascript_answers_a_state_as_python_does_and_names_what_is_wrong_with_one(exported):
    folder = exported(Gifts, "ppo", "web")
    requests = [
        {name: value for name, value in each.items() if name != "seat"} for each in recorded_requests(folder)
    ]
    theirs = api.load_bot(folder, game=Gifts, greedy=True).moves(requests)
    for ours, python, request in zip(web_answers(folder, requests), theirs, requests, strict=True):
        assert ours["move"] == python["move"] == request["legalMoves"][ours["index"]]
        assert ours["probabilities"] == pytest.approx(python["probabilities"], abs=1e-4)
    weaker = api.load_bot(folder, game=Gifts, level=2).move(requests[0])["probabilities"]
    assert web_answers(folder, requests[:1], level=2)[0]["probabilities"] == pytest.approx(weaker, abs=1e-4)

    good, state = requests[0], requests[0]["state"]
    faults = {
        "lacks the field coins": {"state": {name: each for name, each in state.items() if name != "coins"}},
        'no field "gold"': {"state": state | {"gold": 1}},
        r"coins\[1\] is from -9 to 40, and cannot be 41": {"state": state | {"coins": [0, 41, 0]}},
        r'A card in heaps\[0\] cannot be "mid"': {"state": state | {"heaps": [["mid"], []]}},
        "zones hold 10": {"state": state | {"bag": 1}},
        r"mood\[0\] cannot be": {"state": state | {"mood": ["cross", None, None]}},
        "no features": {"features": None},
        r"moveFeatures\[0\] must have the shape": {"moveFeatures": [[1]] * 9},
        'cannot be "pay"': {"legalMoves": ["pay 7"]},
    }
    for message, answer in zip(
        faults, web_answers(folder, [good | each for each in faults.values()]), strict=True
    ):
        assert re.search(message, answer["error"]), answer
    assert "`moveFeatures` has what your Python" in (folder / "README.md").read_text()
    assert "onerror" not in (folder / "index.js").read_text() + (folder / "index.html").read_text()


@pytest.mark.slow
def test_the_package_installs_and_its_page_works_in_a_browser(exported, tmp_path):
    folder = exported(Gifts, "ppo", "web")
    (tmp_path / "package.json").write_text("{}")
    install = ["npm", "install", "--offline", "--install-links", "--no-audit", "--no-update-notifier", folder]
    subprocess.run(install, cwd=tmp_path, check=True, capture_output=True)
    installed, request = tmp_path / "node_modules/my-bot-bot", recorded_requests(folder)[0]
    assert {each.name for each in installed.iterdir()} == {*writer.FILES, "README.md"}
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=installed)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, chromium() as browser:
        threading.Thread(target=server.serve_forever).start()
        try:
            (page := browser.new_page()).goto(f"http://127.0.0.1:{server.server_port}/")
            shown = json.loads(page.wait_for_selector("#answer:text('probabilities')").text_content())
        finally:
            server.shutdown()
        assert not page.query_selector("img")
    assert shown["probabilities"] == pytest.approx(web_answers(installed, [request])[0]["probabilities"])


@pytest.mark.slow
def test_a_value_bot_in_javascript_takes_the_states_that_moves_lead_to(exported):
    folder = exported(Grab, "td", "web")
    requests = recorded_requests(folder)
    theirs = api.load_bot(folder, game=Grab).moves([{"state": each["state"]} for each in requests])
    with_chance = ["outcomes" in each["legalMoves"][0] for each in requests]
    for ours, python, has_chance in zip(web_answers(folder, requests), theirs, with_chance, strict=True):
        assert has_chance or ours["values"] == pytest.approx(python["values"], abs=1e-4)
    assert 0 < sum(with_chance) < len(requests)
    assert "values positions" in web_answers(folder, [requests[0] | {"legalMoves": ["0 0"]}])[0]["error"]


@pytest.mark.slow
def test_onnx_has_a_model_that_takes_the_fields_and_its_example_needs_only_onnxruntime(exported):
    folder = exported(Gifts, "ppo", "onnx")
    card = (folder / "README.md").read_text()
    assert len(re.findall(r"In 64 positions it made the SavedModel's best move 100.0%", card)) == 2
    assert "| `field_heaps` | int32 | batch x 2 x 9 |" in card and "Its opset is 15" in card
    example = next(each for each in re.findall(r"```python\n(.*?)```", card, re.S) if "onnxruntime" in each)
    program = f"import sys; sys.modules.update(sparring=None, tensorflow=None)\n{example}"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True)
    assert printed.strip("[]\n ").split() == [
        *map(str, json.loads((folder / "samples.json").read_text())["outputs"]["action"])
    ]


def test_an_op_that_javascript_lacks_is_named():
    with pytest.raises(SparringError, match=r"needs RFFT2D.*--format=onnx"):
        writer._module({"ADD", "RFFT2D"}, ["policy"])
    assert "CONV_2D" not in writer._module({"ADD"}, ["policy"])
