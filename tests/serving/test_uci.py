import io
import math
import queue
import threading

import chess
import chess.engine
import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.serving.uci_limits import Limits, read_limits
from tests.helpers import COMMAND


@pytest.fixture(scope="module")
def chess_run(tmp_path_factory):
    run_dir = tmp_path_factory.mktemp("chess") / "run"
    bindings = [
        "Run.tables = 4",
        "ResidualMLP.width = 16",
        "WithReplacement.size = 8",
        "Run.evaluation_seconds = None",
    ]
    api.train("chess_alphazero", run_dir, steps=1, gin_bindings=bindings, show_progress=False)
    return run_dir


def answers(player, *commands):
    stream = io.StringIO()
    api.uci(player, commands, stream)
    return stream.getvalue().splitlines()


def test_limits_leave_time_on_the_movers_own_clock():
    assert read_limits(["wtime", "60000", "btime", "900", "winc", "0"], 0).seconds == pytest.approx(1.95)
    assert read_limits(["wtime", "60000", "btime", "900", "binc", "5000"], 1).seconds < 0.45
    assert read_limits(["wtime", "-20", "btime", "900"], 0).seconds <= 0
    assert read_limits(["searchmoves", "a2a3", "b2b3", "nodes", "7"], 0) == Limits(
        math.inf, 7, False, ("a2a3", "b2b3")
    )
    assert read_limits([], 0).waits and read_limits(["infinite", "movetime", "5"], 0) == Limits(waits=True)


def test_unknown_words_are_skipped_and_a_bad_position_gets_no_move():
    lines = answers(
        "material",
        *["\ufeffuci\r\n", "", "xyzzy", "joho isready", "setoption name go value quit", "stop"],
        *[
            "position  startpos\tmoves f2f3 e7e5 G2G4",
            "go depth 1",
            "position startpos moves e2e5",
            "go nodes 1",
        ],
    )
    options = [line.removeprefix("option name ").partition(" type")[0] for line in lines[2:6]]
    assert options == ["Hash", "Threads", "Move Overhead", "Ponder"] and lines[6:8] == ["uciok", "readyok"]
    assert [line for line in lines if line.startswith("bestmove")] == ["bestmove d8h4", "bestmove 0000"]
    assert any(line.startswith("info string Move 1 (e2e5) is not legal") for line in lines)


@pytest.mark.slow
def test_a_bot_of_another_game_is_refused(trained_run):
    with pytest.raises(SparringError, match="plays big2, not chess"):
        answers(trained_run, "uci")


@pytest.mark.slow
def test_nodes_and_searchmoves_are_obeyed(chess_run, monkeypatch):
    monkeypatch.setattr("sparring.serving.uci._OVERTAKEN_SECONDS", math.inf)  # However slow the machine is.
    mate = "position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
    lines = answers(chess_run, "go nodes 200", mate, "go nodes 50 searchmoves e1e2 a1a2", "go nodes 500")
    assert 200 <= int(lines[0].split("nodes ")[1].split()[0]) < 220
    assert lines[5] == "bestmove a1a8" and lines[3].split()[1] in ("e1e2", "a1a2")
    assert "score mate 1 pv a1a8" in lines[4]


@pytest.mark.slow
@pytest.mark.parametrize(("go", "end"), [("go infinite", "stop"), ("go ponder movetime 1", "ponderhit")])
def test_it_answers_while_it_thinks_and_moves_only_when_told(chess_run, go, end):
    commands, heard = queue.Queue(), queue.Queue()

    class Pipe(io.StringIO):
        def write(self, text):
            if not text.startswith("info"):
                heard.put(text.split()[0])

    engine = threading.Thread(target=api.uci, args=(chess_run, iter(commands.get, None), Pipe()), daemon=True)
    engine.start()
    for command in (
        "position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1",
        go,
        "isready",
    ):  # It finds the mate at once.
        commands.put(command)
    assert heard.get(timeout=200) == "readyok"
    with pytest.raises(queue.Empty):
        heard.get(timeout=0.5)
    commands.put(end)
    assert heard.get(timeout=200) == "bestmove"
    for command in ("position startpos", "go infinite", "quit"):
        commands.put(command)
    engine.join(200)
    assert not engine.is_alive()


@pytest.mark.slow
def test_python_chess_plays_a_game_with_it(chess_run):
    board = chess.Board()
    with chess.engine.SimpleEngine.popen_uci([*COMMAND, "uci", str(chess_run)], timeout=200) as engine:
        while not board.is_game_over() and board.ply() < 60:
            result = engine.play(
                board, chess.engine.Limit(white_clock=2, black_clock=2), info=chess.engine.INFO_ALL
            )
            assert result.move in board.legal_moves and result.info["pv"][0] == result.move
            board.push(result.move)


@pytest.fixture(scope="module")
def engine_run(tmp_path_factory):
    run_dir = tmp_path_factory.mktemp("engine") / "run"
    bindings = ["Run.tables = 4", "TD.nodes = 0", "TD.replay_size = 100", "Run.evaluation_seconds = None"]
    api.train("chess_td", run_dir, steps=1, gin_bindings=bindings, show_progress=False)
    return run_dir


@pytest.mark.slow
def test_the_engine_has_true_depths_lines_and_mates(engine_run):
    with chess.engine.SimpleEngine.popen_uci([*COMMAND, "uci", str(engine_run)], timeout=200) as engine:
        engine.configure({"Hash": 2, "Threads": 1, "Move Overhead": 10})
        board = chess.Board()
        with engine.analysis(board, chess.engine.Limit(depth=4)) as analysis:
            infos = list(analysis)
        assert [each["depth"] for each in infos] == [1, 2, 3, 4, 4] and len(infos[-1]["pv"]) > 1
        assert infos[0]["nodes"] < infos[2]["nodes"] and not infos[-1]["score"].is_mate()
        result = engine.play(
            chess.Board("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"),
            chess.engine.Limit(mate=2),
            info=chess.engine.INFO_ALL,
        )
        assert (result.move.uci(), result.info["score"].white().mate()) == ("a1a6", 2)
        assert result.ponder == result.info["pv"][1]


@pytest.mark.slow
def test_a_second_go_ends_the_first(engine_run):
    lines = answers(engine_run, "go depth 60", "go infinite", "go depth 60", "go movetime 1")
    assert sum(line.startswith("bestmove") for line in lines) == 4


@pytest.mark.slow
def test_a_shallow_search_moves_while_the_real_one_is_not_ready(engine_run, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr("sparring.search.players.looking_player", lambda *_: compiled.wait())
    monkeypatch.setattr("sparring.serving.uci._READY_PATIENCE", 0)
    lines = answers(engine_run, "isready", "position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "go wtime 900")
    compiled.set()
    assert (lines[0], lines[-1]) == ("readyok", "bestmove a1a8")
