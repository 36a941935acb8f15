import json

import pytest

from sparring import api
from sparring.core import files
from sparring.core.errors import SparringError
from sparring.core.specs import GameId
from sparring.envs.registry import game_for

OWN_PLAYERS = """
class Last:
    encoding = "cards"
    def act(self, observation, legal_mask):
        return int(legal_mask.nonzero()[0][-1])

class Cheat:
    def act(self, observation, legal_mask):
        return 1693
"""


def test_a_run_a_checkpoint_and_an_export_are_the_same_player(trained_run, tmp_path):
    names = [
        trained_run,
        trained_run / "checkpoints" / "1024",
        api.export(trained_run, tmp_path, games=0).parent,
    ]
    assert len({api.evaluate(name, "random", games=40)["players"][0]["mean"] for name in names}) == 1


def test_a_damaged_checkpoint_gives_way_to_the_one_before(run_copy, caplog):
    (run_copy / "checkpoints" / "1024" / "saved_model.pb").unlink()
    manifest = api.export(run_copy, run_copy.parent / "model", games=0) / "manifest.json"
    assert json.loads(manifest.read_text())["training"]["steps"] == 768
    assert "saved_model.pb is missing" in caplog.text


def test_a_bot_of_another_version_of_its_encoding_is_refused(run_copy):
    path = run_copy / "checkpoints" / "1024" / "manifest.json"
    manifest = files.read_json(path, 1)
    manifest["encoding"]["version"] = 0
    files.write_json(path, manifest)
    with pytest.raises(SparringError, match="version 0 then and 1 now"):
        api.load_bot(run_copy)


def test_a_users_own_player(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_PLAYERS)
    passer = api.evaluate(f"python:{tmp_path}/mine.py:Last", "greedy", game="big2", games=20)["players"][0]
    assert passer["mean"] < -11 and passer["win_rate"] == 0
    with pytest.raises(SparringError, match="chose 1693, which is not a legal action"):
        api.evaluate(f"python:{tmp_path}/mine.py:Cheat", game="big2")
    with pytest.raises(SparringError, match="Did you mean 'Last'"):
        api.evaluate(f"python:{tmp_path}/mine.py:Lost", game="big2")


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        (["gready"], {"game": "big2"}, "Did you mean 'greedy'"),
        (["random"], {"game": "bigtwo"}, "Did you mean 'big2'"),
        (["random"], {}, "--game"),
        (["runs/absent"], {}, "runs/absent does not exist"),
        (["python:absent.py:Mine"], {"game": "big2"}, "not a Python file"),
        (["random"] * 5, {"game": "big2"}, "4 seat.*5 players"),
        (["random"], {"game": "big2", "games": 0}, "games must be"),
        (["random"], {"game": "big2", "seed": -1}, "seed must be"),
    ],
)
def test_bad_matches_are_explained(players, options, message):
    with pytest.raises(SparringError, match=message):
        api.evaluate(*players, **options)


def test_a_folder_without_a_bot_hides_no_player_and_takes_no_pgn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random").mkdir()
    assert api.evaluate("random", game="big2", games=4)["players"][0]["mean"] == 0
    with pytest.raises(SparringError, match="it is a folder"):
        api.evaluate("random", game="chess", pgn=".")


def test_a_bot_brings_its_arguments_only_to_a_sibling_game():
    trained_on = GameId("football:a", {"high_pass": True, "seats": 2})
    assert game_for(trained_on, "football:a") == trained_on
    assert game_for(trained_on, "football:b").arguments == {"high_pass": True}
    assert game_for(trained_on, "snake").arguments == {}
