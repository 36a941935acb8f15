"""Whatever users type, Sparring raises only its own error. FEN has a test of its own."""

import contextlib
import functools
import io
import json
import shutil

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from sparring import api
from sparring.assembly.config import configured
from sparring.assembly.players import Player
from sparring.core.errors import SparringError
from sparring.core.specs import GameId
from sparring.envs.registry import FAMILIES, GAMES, canonical_name, make_env
from sparring.serving.manifest import read_manifest
from tests.helpers import TIC_TAC_TOE

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)
WORDS = ["4", "7", "e2e4", "e7e8q", "pass", "take", "6S", "AH", "G12", "up", "left", 0, 3, 60]
KEYS = [
    "moves",
    "hand",
    "fen",
    "seat",
    "trump",
    "leader",
    "snake",
    "fruit",
    "observation",
    "legal_mask",
    "state",
]
VALUES = JSON | st.sampled_from(WORDS) | st.lists(st.sampled_from(WORDS) | JSON, max_size=15)


def pieced(*pieces, between=""):
    """Text that is mostly made of these, since random characters seldom get past the first check."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=8).map(between.join)


@functools.cache
def random_bot(game):
    return api.load_bot("random", game=game)


@pytest.mark.parametrize("game", [*GAMES, TIC_TAC_TOE], ids=[*GAMES, "python"])
@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(KEYS), VALUES))
def test_requests(game, request):
    (answer,) = random_bot(game).moves([request])
    assert ("move" in answer) != ("error" in answer)


@settings(max_examples=150)
@given(
    st.lists(
        pieced(
            *["position", "startpos", "fen", "moves", "e2e4", "go", "nodes", "wtime", "-1", "²", "9" * 30],
            *["searchmoves", "ponder", "ponderhit", "stop", "8/8/8/8/8/8/8/K1k5", "w", "-", "ucinewgame"],
            between=" ",
        ),
        max_size=4,
    )
)
def test_uci(lines):
    api.uci("random", [*lines, "isready"], answers := io.StringIO())
    assert "readyok" in answers.getvalue()


@settings(max_examples=300)
@given(
    st.sampled_from(["", *FAMILIES]), pieced(*GAMES, ":", "~", "/", ".", "\0", "(", "-v1", "a" * 300, ".py")
)
def test_game_names(family, rest):
    with contextlib.suppress(SparringError):
        name = canonical_name(f"{family}:{rest}" if family else rest)
        assert canonical_name(name) == name
        make_env(GameId(name), 1).close()


@settings(max_examples=300)
@given(
    pieced("random", "bot", "python", ":", "~", "/", "..", "\0", "a" * 300, ".py", "Greedy", " ", "\udc80")
)
def test_player_names(name):
    with contextlib.suppress(SparringError):
        assert Player.named(name).policy(make_env(GameId("big2"), 1)).view


@pytest.mark.slow
@settings(max_examples=300)
@given(
    pieced(
        *[
            "Run",
            "PPO",
            "GAE",
            ".",
            "tables",
            "lam",
            " = ",
            "@",
            "%",
            "()",
            "(",
            "/",
            "'",
            "1",
            "\n",
            "\0",
            ":",
        ],
        *[
            "include ",
            "if_hidden",
            "{",
            "}",
            "[",
            "]",
            "-",
            "Run.tables = ",
            "Run.players = ",
            "game.size = ",
        ],
    )
)
@example("Run.tables = {[]: 1}")
@example("Run.tables = " + "[" * 2000)
def test_gin_text(text):
    with contextlib.suppress(SparringError), configured("big2_ppo", [], [text], {}) as config:
        assert config.run.tables >= 1


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_manifest_reads_as_it_was_written_or_is_refused(trained_run, tmp_path, data):
    source, bot = trained_run / "checkpoints" / "1024", tmp_path / "bot"
    if not bot.exists():
        shutil.copytree(source, bot)
    place = whole = json.loads((source / "manifest.json").read_text())
    key = data.draw(st.sampled_from(list(place)))
    while isinstance(place[key], dict) and place[key] and data.draw(st.booleans()):
        place, key = place[key], data.draw(st.sampled_from(list(place[key])))
    before = json.dumps(place[key])
    place[key] = data.draw(st.just(place[key]) | JSON)
    text = json.dumps(whole, indent="\t").replace("\n", "\r\n")
    (bot / "manifest.json").write_bytes(text.encode(data.draw(st.sampled_from(["utf-8-sig", "utf-16"]))))
    if json.dumps(place[key]) == before:
        assert read_manifest(bot) == read_manifest(source)
    else:
        with pytest.raises(SparringError, match=r"manifest\.json"):
            read_manifest(bot)
