import io
import json
import re
from contextlib import closing

import httpx
import numpy as np
import pytest

from sparring import api
from sparring.arena.logs import read_log
from sparring.assembly.players import Player
from sparring.core.errors import SparringError
from sparring.core.specs import GameId
from sparring.envs.big2.notation import CARDS
from sparring.envs.declared.states import written
from sparring.envs.durak.notation import DECK as DURAK
from sparring.envs.registry import canonical_name, make_env
from sparring.envs.witches.notation import DECK as WITCHES
from sparring.serving.play import app, room
from sparring.serving.play.sitting import Sitting
from tests.games import named
from tests.helpers import EXAMPLES, TIC_TAC_TOE, WHIST
from tests.serving.servers import running


def sit(game, seat, seed=0, reveal=False):
    env = make_env(GameId(canonical_name(game)), 1, pictures=True)
    bot = Player("random").policy(env)
    return closing(Sitting(lambda: env, env.spec, bot, seat, np.random.SeedSequence(seed), reveal)), env


@pytest.mark.parametrize(
    ("game", "deck"), [("big2", CARDS), ("witches", WITCHES), ("durak", DURAK), (WHIST, None)]
)
def test_no_card_of_another_hand_is_ever_shown(game, deck):
    for seat in range(2):
        table, env = sit(game, seat, seed=seat)
        known = set()  # Cards that were played face up, or that the person passed on.
        with table as sitting:
            while sitting.scores is None:
                state, shown = env._states[0], sitting.show()
                hands = (
                    [deck.write_set(int(each)).split() for each in state["hand"]]
                    if deck
                    else state.rules.hands
                )
                own_or_open = [each for each in shown["moves"] if each["seat"] == seat or game == "durak"]
                known |= {each["move"] for each in own_or_open}
                hidden = {card for other, hand in enumerate(hands) if other != seat for card in hand} - known
                words = set(re.findall(r"\w+", json.dumps([shown, shown["legal"] and sitting.hint()])))
                assert not hidden & words and (set(hands[seat]) <= words or not (deck or shown["legal"]))
                sitting.advance(*shown["legal"][:1])


@pytest.mark.parametrize("reveal", [False, True])
@pytest.mark.parametrize("game", [named("RockPaperScissors"), "pettingzoo:pettingzoo.classic.tictactoe_v3"])
def test_moves_and_pictures_of_a_game_that_may_hide_things_need_reveal(game, reveal):
    with sit(game, 1, reveal=reveal)[0] as sitting:
        sitting.advance()
        assert (sitting.show()["moves"][0]["move"] is not None) == reveal
        assert isinstance(sitting.show()["rendering"], str) == (not reveal or game.startswith("python"))


def test_a_hint_does_not_change_the_game_and_the_last_position_stays():
    ends = []
    for hints in (False, True):
        with sit("connect4", 0)[0] as sitting:
            while sitting.scores is None:
                if hints and sitting.is_persons_turn:
                    assert set(sitting.hint()["probabilities"]) == set(sitting.legal_moves())
                sitting.advance(*list(sitting.legal_moves())[:1])
            ends.append(sitting.show())
    assert ends[0] == ends[1] and len(re.findall("[XO]", ends[0]["rendering"])) == ends[0]["count"]


def test_a_dealers_hole_card_stays_hidden():
    table, env = sit("openspiel:blackjack", 0)
    with table as sitting:
        everything = re.findall(r"\b[CDHS][2-9TJQKA]\b", str(env.game_state().state))
        assert sum(card in sitting.show()["rendering"] for card in everything) == len(everything) - 1 == 3


@pytest.mark.parametrize(
    "game", [named("NoLastLook"), "pettingzoo:tests.zoo", "gymnasium:tests.tasks:Count-v0"]
)
def test_a_game_that_cannot_show_its_end_or_anything_is_still_played(game):
    out = io.StringIO()
    api.play("random", game=game, seat=0, reveal=True, terminal=(io.StringIO("1\n5\n" * 9), out))
    assert "Final score" in out.getvalue()


def test_a_game_in_the_terminal():
    out, typed = (
        io.StringIO(),
        "\ufeffHINT\r\n10\r\n\r\n 5 \r\nmoves\r\n" + "".join(f"{n}\n" for n in range(1, 10)),
    )
    api.play("random", game=TIC_TAC_TOE, seed=0, terminal=(io.StringIO(typed), out))
    for text in (
        "1 2 3\n4 5 6",
        "1: 11%",
        "Move 1 (10) is not legal",
        "You: 5\nSeat 1: ",
        "Final score. You: ",
    ):
        assert text in out.getvalue()
    with pytest.raises(SparringError, match="from 0 to 1, not 2"):
        api.play("random", game=TIC_TAC_TOE, seat=2, terminal=(io.StringIO(), out))
    with pytest.raises(SparringError, match="can only be watched"):
        api.play("random", game="gymnasium:Pendulum-v1", seat=0, terminal=(io.StringIO(), out))


def test_tables_are_bounded_expire_and_refuse_mistakes(monkeypatch):
    monkeypatch.setattr(app, "MOST_TABLES", 2)
    with (
        running(api.play, "random", game=TIC_TAC_TOE) as address,
        httpx.Client(base_url=address, trust_env=False) as web,
    ):
        first, second = (web.post("/tables", json={"seat": seat}).json()["table"] for seat in (0, 1))
        assert web.post("/tables", json={}).status_code == 503
        for path, body, cause in [
            (f"/tables/{first}/step", {"move": "0"}, "not legal"),
            (f"/tables/{first}/step", {}, "choose a move"),
            (f"/tables/{second}/step", {"move": "1"}, "not your turn"),
            (f"/tables/{second}/hint", {}, "needs your turn"),
            ("/tables", {"seat": "1", "leave": second}, "whole number"),
        ]:
            assert cause in web.post(path, json=body).json()["error"]
        assert web.post("/tables", content="{}").status_code == 415
        assert web.get("/about", headers={"Host": "elsewhere.invalid"}).status_code == 400
        assert web.post("/tables/resume", json={"table": first}).json()["count"] == 0
        monkeypatch.setattr(room, "IDLE_SECONDS", 0)
        assert "expired" in web.post(f"/tables/{first}/step", json={"move": "1"}).json()["error"]


@pytest.mark.parametrize("game", ["connect4", "durak", "gymnasium:CartPole-v1"])
def test_a_take_back_returns_to_the_same_position_and_asks_if_anything_was_shown(game):
    with sit(game, 0)[0] as sitting:
        seen = []
        while len(seen) < 3:
            seen += [sitting.show()] * sitting.is_persons_turn
            sitting.advance(*list(sitting.legal_moves())[:1])
        if game != "connect4":
            with pytest.raises(SparringError, match="may have been shown"):
                sitting.take_back()
        for before in reversed(seen):
            sitting.take_back(anyway=game != "connect4")
            np.testing.assert_equal(sitting.show(), before)
        with pytest.raises(SparringError, match="no move to take back"):
            sitting.take_back(anyway=True)


def test_a_persons_games_are_logged_so_that_they_replay_and_the_seed_stays_secret(tmp_path):
    log, game = tmp_path / "new" / "games.jsonl", GameId("witches")
    api.play("random", game="witches", watch=True, log=log, terminal=(io.StringIO(), io.StringIO()))
    log.write_text(log.read_text().strip())
    with (
        running(api.play, "random", game="witches", log=log) as address,
        httpx.Client(base_url=address, trust_env=False) as web,
    ):
        view = web.post("/tables", json={"seat": 0}).json()
        assert "when the game is over" in web.post(f"/tables/{view['table']}/log", json={}).json()["error"]
        while not view["scores"]:
            step = {"move": next(iter(view["legal"]), None), "turn": view["turn"]}
            view = web.post(f"/tables/{view['table']}/step", json=step).json()
        assert web.post(f"/tables/{view['table']}/step", json=step).status_code == 409
        assert web.post(f"/tables/{view['table']}/log", json={}).json()["line"] in log.read_text()
    assert read_log(log, game, lambda tables: make_env(game, tables), 2).scores[1].tolist() == view["scores"]


def test_a_declared_scene_holds_no_card_of_another_hand(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")
    table, env = sit(f"python:{EXAMPLES}/hearts.py:Hearts", 1)
    with table as sitting:
        while sitting.scores is None:
            hands = written(env.game.schema, env.game.cells(env.game_state()), None)["hand"]
            words = set(re.findall(r"\w+", json.dumps(shown := sitting.show())))
            assert set(hands.pop(1)) <= words and not words & {card for hand in hands for card in hand}
            sitting.advance(*shown["legal"][:1])
