import json
from functools import partial

import numpy as np
import pytest

from sparring import api
from sparring.arena.logs import read_log
from sparring.core.errors import SparringError
from sparring.envs.registry import game_id, make_env
from tests.games import named
from tests.helpers import TIC_TAC_TOE


def logged(path, game, games=7):
    result = api.evaluate("random", game=game, games=games, log=path, opening_moves=0)
    return result, [json.loads(line) for line in path.read_text().splitlines()]


def read(path, game, tables=3):
    return read_log(path, game_id(game), partial(make_env, game_id(game)), tables)


@pytest.mark.parametrize(
    ("game", "tables"),
    [
        ("big2", 3),
        (named("Dice"), 3),
        ("openspiel:pig", 3),
        ("gymnasium:Pendulum-v1", 1),
        ("pettingzoo:tests.zoo", 1),
    ],
)
def test_a_log_replays_to_its_scores(tmp_path, monkeypatch, game, tables):
    monkeypatch.setattr("sparring.core.specs._MOST_MATCH_BYTES", 1)  # Each table then plays several games.
    result, lines = logged(tmp_path / "log", game, 9)
    assert list(lines[0]) == ["version", "game", "arguments", "seed", "players", "moves", "scores"]
    scores = [each["scores"] for each in lines]
    assert len(scores) == 9 and np.mean(scores) == pytest.approx(result["players"][0]["mean"], abs=1e-4)
    np.testing.assert_allclose(read(tmp_path / "log", game, tables).scores, scores, rtol=1e-5)


def test_a_log_as_people_save_it_reads_like_a_clean_one(tmp_path):
    logged(path := tmp_path / "log", TIC_TAC_TOE)
    clean, lines = read(path, TIC_TAC_TOE).moves, path.read_text().splitlines()
    path.write_bytes(("\ufeff\r\n" + " \r\n\r\n".join([*lines, lines[0][:30]]) + "\r\n").encode())
    assert read(path, TIC_TAC_TOE).moves == clean


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"moves": ["1", "2", "9"]}', r"line 3: Move 3 \(9\) is not legal"),
        ('{"moves": [1, 2, 1, 2, 1, 2, 1, 2]}', "line 3: The game is over before move 8"),
        ('{"game": "chess", "moves": []}', "line 3: This is a game of chess .* not of connect4"),
        ('{"arguments": {"move_limit": 5}, "moves": []}', "line 3: .*'move_limit': 5"),
        ('{"version": 2, "moves": []}', "line 3: Its version is 2"),
        ('{"seed": -1, "moves": []}', 'line 3: "seed" must be'),
        ('{"moves": ["1"', "line 3: This is not a line of JSON"),
        ("[1]", "line 3: A game is an object"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(tmp_path, line, message):
    (path := tmp_path / "log").write_text(f'{{"moves": ["4"]}}\n\n{line}\n{{"moves": []}}\n')
    with pytest.raises(SparringError, match=message):
        read(path, "connect4")
