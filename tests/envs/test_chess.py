import functools
import io

import chess
import chess.pgn
import numpy as np
import pytest
from hypothesis import given, strategies

from sparring import api
from sparring.core.errors import SparringError
from sparring.envs.chess import notation, rules
from sparring.envs.chess.game import Chess

GAME = Chess()
FULL, BASIC, _ = GAME.encodings
# The six standard positions, with their published counts.
PERFT = [
    (notation.START, 5, 4_865_609),
    ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", 4, 4_085_603),
    ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 6, 11_030_083),
    ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 5, 15_833_292),
    ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2_103_487),
    ("r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10", 4, 3_894_594),
]


@pytest.mark.parametrize(("fen", "depth", "lines"), PERFT)
def test_perft(fen, depth, lines):
    assert rules.perft(notation.read_fen(fen)[0], depth) == lines


def moves_of(encoding, states):
    actions = np.flatnonzero(encoding.observe(states, GAME.mover(states))["legal_mask"][0])
    return encoding.to_moves(states.repeat(len(actions)), actions.astype(np.int32)).tolist()


def oracle_ending(board):
    if outcome := board.outcome():
        return outcome.termination.name
    return "FIFTY" if board.halfmove_clock >= 100 else "REPETITION" if board.is_repetition() else None


@pytest.mark.parametrize("games", [20, pytest.param(1000, marks=pytest.mark.slow)])
def test_random_games_agree_with_python_chess(games):
    endings, uci = set(), functools.cache(notation.uci)
    for seed in range(games):
        rng, states, board = np.random.default_rng(seed), GAME.start(np.zeros(1)), chess.Board()
        ending = oracle_ending(board)
        while not ending:
            moves = {uci(move): move for move in moves_of(FULL, states)}
            assert set(moves) == {move.uci() for move in board.legal_moves}, board.fen()
            name = sorted(moves)[rng.integers(len(moves))]
            board.push(chess.Move.from_uci(name))
            outcome = GAME.play(states, np.int32([moves[name]]))
            ending = oracle_ending(board)
            assert outcome.terminated[0] == bool(ending), board.fen()
        assert notation.write_fen(states[0]) == board.fen()
        assert outcome.reward[0].tolist() == {"1-0": [1, -1], "0-1": [-1, 1]}.get(board.result(), [0, 0])
        endings.add(ending)
    assert len(endings) >= (5 if games > 100 else 3)


def test_the_published_encoding_has_its_codes_and_promotes_to_a_queen():
    states = notation.read_fen("n3k3/1P6/8/8/8/8/8/R3K3 w Q - 0 1")
    rows = BASIC.observe(states, GAME.mover(states))
    planes = rows["observation"][0]
    assert planes[:, 0, 0].tolist() == [1, 1, 0, 1, 1]  # A black knight on a8 is -3.
    assert planes[:, 7, 0].tolist() == [0, 0, 1, 0, 1]  # A white rook on a1 is 2.
    assert rows["legal_mask"][0, 64 * 4 + 2]  # e1c1
    names = set(map(notation.uci, moves_of(BASIC, states)))
    assert names == {name for name in map(notation.uci, moves_of(FULL, states)) if name[4:] in ("", "q")}


def test_the_full_encoding_looks_the_same_from_both_sides_and_misses_nothing():
    def seen(fen, *moves):
        states = GAME.read_request({"fen": fen, "moves": list(moves)})
        return b"".join(each.tobytes() for each in FULL.observe(states, GAME.mover(states)).values())

    fen = "r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQq d6 0 9"
    assert seen(fen) == seen(chess.Board(fen).mirror().fen())
    changes = [("KQq", "KQ"), ("d6", "-"), ("d6 0", "- 40"), ("d6 0", "- 41")]
    assert len({seen(fen), *(seen(fen.replace(*change)) for change in changes)}) == 5
    assert seen(notation.START, "g1f3", "g8f6", "f3g1", "f6g8") != seen(notation.START.replace(" 0 ", " 4 "))


@pytest.mark.parametrize(
    ("fen", "message"),
    [
        ("8/8 w", "six fields"),
        (7, "six fields"),
        (notation.START.replace(" w ", " x "), "side to move"),
        (notation.START.replace("/8/", "/7/", 1), "eight squares"),
        (notation.START.replace("k", "q", 1), "one king"),
        ("P3k3/8/8/8/8/8/8/4K3 w - -", "pawn on the first or last"),
        ("4k3/4R3/8/8/8/8/8/4K3 w - -", "just moved is in check"),
        ("4k3/4Q3/4K3/8/8/8/8/8 b - -", "game is over"),
    ],
)
def test_an_impossible_position_is_explained(fen, message):
    with pytest.raises(SparringError, match=message):
        GAME.read_request({"fen": fen})


@given(
    strategies.integers(0, 70), strategies.text("pPkKqQrR128/ wb-ad36", max_size=3), strategies.integers(0, 3)
)
def test_an_edited_fen_is_refused_or_read_as_python_chess_reads_it(place, new, dropped):
    fen = "r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 9"
    fen = fen[:place] + new + fen[place + dropped :]
    try:
        ours, board = notation.legal_moves(notation.read_fen(fen)[0]), chess.Board(fen)
    except (SparringError, ValueError):
        return
    if board.is_valid():
        assert set(map(notation.uci, ours)) == {move.uci() for move in board.legal_moves}


def test_requests_forgive_case_and_spaces_and_go_on_past_an_unclaimed_draw():
    states = GAME.read_request({"moves": [" G1F3", "g8f6", "f3g1", "f6g8"] * 30})
    assert notation.write_fen(states[0]) == notation.START.replace("0 1", "120 61")
    with pytest.raises(SparringError, match=r"Move 2 \(e2e4\) is not legal"):
        GAME.read_request({"moves": ["e2e4", "e2e4"]})


@pytest.mark.slow
def test_the_baseline_beats_random_and_the_pgn_holds_the_games(tmp_path):
    result = api.evaluate("material", "random", game="chess", games=30, pgn=tmp_path / "games.pgn")
    assert result["players"][0]["mean"] > 0.7
    text, points = (tmp_path / "games.pgn").read_text(), 0
    stream = io.StringIO(text)
    for _ in range(30):
        game = chess.pgn.read_game(stream)
        assert not game.errors and oracle_ending(game.end().board())
        assert " ".join(str(game.mainline_moves()).split()) in " ".join(text.split())
        white = {"1-0": 1, "0-1": -1, "1/2-1/2": 0}[game.headers["Result"]]
        points += white if game.headers["White"] == "material" else -white
    assert points / 30 == pytest.approx(result["players"][0]["mean"])


def test_a_players_name_stays_text_in_a_pgn():
    text = GAME.pgn([], ['a"]\n[Result "1-0', "b\\"], 1)
    assert text.count("\n[Result") == 1 and '[Black "b\\\\"]' in text
