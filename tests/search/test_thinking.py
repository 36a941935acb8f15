"""Searching players: chance nodes, sampled worlds, budgets and explanations."""

import json
import socket
import threading

import httpx
import numpy as np
import pytest

from sparring import api
from sparring.assembly.players import Player, with_budgets
from sparring.core.errors import SparringError
from sparring.search import budget
from sparring.search.budget import Budget
from tests.helpers import REQUEST, sparring
from tests.search.dice import DeclaredHeap, Heap, expectimax
from tests.serving.servers import running

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("rules", "seats"), [(Heap, 1), (Heap, 2), (DeclaredHeap, 3)])
def test_the_best_moves_are_those_of_exhaustive_expectimax(rules, seats, monkeypatch):
    """Chance is sampled, so a lead of under a quarter of a point may be missed."""
    monkeypatch.setenv("SPARRING_PLAIN", "1")
    bot = api.load_bot("mcts@simulations=4000", game=rules, game_arguments={"seats": seats}, seed=0)
    for stones in range(1, 5):
        exact = {move: values[0] for move, values in expectimax(seats, stones).items()}
        state = {"state": {"stones": stones, "seat": 0, "points": [0] * seats}}
        answer = bot.move({"stones": stones} if rules is Heap else state)
        assert exact[answer["move"]] > max(exact.values()) - 0.25
        assert answer["values"][answer["move"]] == pytest.approx(max(exact.values()), abs=0.5)


def test_points_from_before_a_request_are_not_paid_again():
    bot = api.load_bot("mcts@simulations=300", game=Heap, seed=0)
    assert bot.move({"stones": 1, "points": [100, 0, 0]})["values"]["one"] == 4


def test_a_limit_is_no_proven_end():
    """One step before it starves, the snake is as well off as its model thinks."""
    bot = api.load_bot("bot:snake", game_arguments={"patience": 1}, simulations=50, greedy=True)
    assert bot.move({"snake": [[5, 5], [5, 6]], "fruit": [0, 0]})["value"] > 1


def test_a_tree_gives_its_moves_values_and_its_line():
    answer = api.load_bot("mcts", game="connect4", seed=0).move({"moves": list("3344")})
    assert answer["move"] in "25" and answer["values"][answer["move"]] == 1
    assert len(answer["line"]) == 3 and answer["line"][0] == answer["move"]


def test_worlds_give_the_values_of_the_moves_that_they_tried():
    hand = ["4C", "4H", "5D", "6S", "7D", "7C", "8H", "9S", "TD", "JC", "QH", "AS", "2D"]
    answer = api.load_bot("bot:big2", simulations=64, greedy=True, seed=0).move(
        {"hand": hand, "moves": ["3D", "pass", "5H"]}
    )
    assert len(answer["values"]) > 1 and answer["value"] == answer["values"][answer["move"]]
    assert sum(answer["probabilities"].values()) == pytest.approx(1)


def test_search_gains_with_hidden_cards():
    searching, plain = (
        api.evaluate(player, "random", game="durak", games=100)["players"][0]["mean"]
        for player in ("mcts@simulations=100", "random")
    )
    assert searching > -0.1 > -0.15 > plain


@pytest.mark.parametrize(("player", "request_"), [("bot:big2", REQUEST), ("bot:connect4", {"moves": ["4"]})])
def test_a_budget_too_small_gives_the_models_own_move(player, request_):
    hurried, plain = (
        api.load_bot(player, greedy=True, seconds=seconds).move(request_) for seconds in (1e-9, 0)
    )
    assert hurried["move"] == plain["move"] and not hurried["values"]


def test_a_timed_search_stops_when_its_memory_is_full(monkeypatch):
    monkeypatch.setattr("sparring.search.policy.MOST_TIMED_BYTES", 1 << 20)
    answer = api.load_bot("mcts", game="connect4", seconds=3000, seed=0).move({"moves": []})
    assert len(answer["values"]) == 7 and len(answer["line"]) > 2


def test_a_bare_budget_goes_to_those_without_their_own():
    def budgets(*names, **given):
        return [
            each.budget
            for each in with_budgets([*map(Player.named, names)], **{"seconds": 0, "simulations": 0, **given})
        ]

    assert budgets("bot:big2", "bot:big2@simulations=0", "random", simulations=9) == [
        Budget(0, 9),
        Budget(),
        None,
    ]
    assert budgets("bot:connect4", "bot:big2", "mcts", simulations=9) == [Budget(0, 9), Budget(), Budget()]
    assert budgets("bot:connect4", " MCTS@ Seconds = 2, greedy", seconds=1) == [Budget(1), Budget(2)]


def test_a_path_that_exists_wins_over_options(tmp_path):
    folder = api.export("bot:connect4", tmp_path / "four@greedy", games=0).parent
    assert (Player.named(folder).greedy, Player.named(f"{folder}@greedy").greedy) == (None, True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mcts@second=1", "Did you mean 'seconds'"),
        ("mcts@seconds=soon", "as in PLAYER@"),
        ("mcts@seconds=-1", "seconds must be"),
        ("mcts@seconds=nan", "seconds must be"),
        ("random@seconds=1", "cannot search"),
    ],
)
def test_bad_options_are_refused(name, message):
    with pytest.raises(SparringError, match=message):
        Player.named(name)


def test_a_bot_meets_itself_on_the_command_line():
    done = sparring("evaluate", "bot:connect4@seconds=0.002,greedy", "bot:connect4", "--games=8", "--json")
    assert json.loads(done.stdout)["players"][0]["name"] == "bot:connect4@seconds=0.002,greedy"


def test_a_server_stops_searching_for_a_client_that_has_gone(monkeypatch):
    monkeypatch.setattr("sparring.serving.service.app.MOST_SECONDS", 3000)
    began, left = threading.Event(), budget.Clock.left.fget
    monkeypatch.setattr(
        budget.Clock, "left", property(lambda clock: (clock.seconds < np.inf and began.set()) or left(clock))
    )
    with running(api.serve, "mcts", game="chess", seconds=10) as address:
        monkeypatch.setattr(budget.Clock, "spent", property(lambda clock: 0.0))  # Only leaving can end it.
        host, port = address.removeprefix("http://").split(":")
        with socket.create_connection((host, int(port))) as client:
            client.sendall(
                b'POST /v1/models/mcts:move HTTP/1.1\r\nHost: a\r\nContent-Length: 12\r\n\r\n{"moves":[]}'
            )
            assert began.wait(60)
        answer = httpx.post(
            f"{address}/v1/models/mcts:move?simulations=2", json={"moves": []}, trust_env=False, timeout=60
        )
    assert "move" in answer.json()


def test_alphazero_learns_a_game_with_dice(tmp_path):
    bindings = {
        "Run.evaluation_opponent": "mcts@simulations=8",
        "Run.evaluation_games": 4,
        "Run.tables": 32,
        "Run.opening_moves": 2,
        "game.seats": 2,
    }
    api.train("alphazero", tmp_path, game=Heap, steps=2048, gin_bindings=bindings, show_progress=False)
    bot = api.load_bot(tmp_path, game=Heap, greedy=True)
    best = [max(expectimax(2, stones).items(), key=lambda each: each[1][0])[0] for stones in (2, 3)]
    assert [bot.move({"stones": stones})["move"] for stones in (2, 3)] == best == ["two", "gamble"]
