"""Each stepper against its game's own batched methods."""

import chess
import numpy as np
import pytest

from benchmarks.pig import Pig
from examples.game_2048 import Game2048
from sparring.core import stepper
from sparring.core.masks import random_legal
from sparring.core.pointers import address_of
from sparring.core.records import copied
from sparring.envs.chess import notation
from sparring.envs.steppers import stepper_of
from tests.search.dice import DeclaredHeap, game_of

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")


@pytest.mark.parametrize(
    "name", ["chess", "connect4", Game2048, DeclaredHeap, Pig, "openspiel:othello", "snake"]
)
def test_a_stepper_agrees_with_its_game(name):
    game, rng = game_of(name), np.random.default_rng(0)
    encoding, states = game.encodings[-1], game.start(np.arange(8, dtype=np.uint64))
    rules, totals = stepper_of(game, encoding), np.zeros((8, game.num_seats))
    room = np.zeros(rules.state_bytes // 8 + 1, np.int64)
    for _ in range(200 if name == "chess" else 30):
        seats = game.mover(states)
        rows, roots = encoding.observe(states, seats), rules.load(copied(states))
        actions = random_legal(mask := encoding.spec.legal_mask(rows), rng.random(len(states)))
        fens = [notation.write_fen(each) for each in states] if name == "chess" else []
        outcome = game.play(states, encoding.to_moves(states, actions))
        for row, root in enumerate(map(address_of, roots)):
            assert rules.ask(stepper.ROOT, root) == seats[row]
            before, listed = rules.scores.copy(), rules.listed[: rules.ask(stepper.LEGAL, root)].copy()
            assert sorted(listed & ~stepper.FORCING) == np.flatnonzero(mask[row]).tolist()
            if fens:
                check_forcing(rules, root, listed, chess.Board(fens[row]), encoding)
            rules.ask(stepper.OBSERVE, root, seats[row])
            np.testing.assert_array_equal(rules.observation[0], rules.packing.packed(rows)[row])
            status = rules.ask(stepper.PLAY, root, actions[row], 0, address_of(room))
            assert bool(status & stepper.OVER) == outcome.terminated[row]
            np.testing.assert_array_equal(rules.scores - before, outcome.reward[row])
        totals[: len(states)] += abs(outcome.reward)
        if not len(states := states[~outcome.terminated]):
            break
    assert totals.any() or name in (Pig, "openspiel:othello")


def check_forcing(rules, root, listed, board, encoding):
    def names(actions):
        states = notation.read_fen(board.fen()).repeat(len(actions))
        return {*map(notation.uci, encoding.to_moves(states, actions & ~stepper.FORCING).tolist())}

    def is_forcing(move):
        return board.is_check() or (
            move.promotion == chess.QUEEN if move.promotion else board.is_capture(move)
        )

    expected = {move.uci() for move in board.legal_moves if is_forcing(move)}
    assert names(listed[listed >= stepper.FORCING]) == expected
    if not board.is_check():
        assert names(rules.listed[: rules.ask(stepper.LEGAL, root, 1)]) >= expected
