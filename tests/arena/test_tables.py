import numpy as np
import pytest

from sparring.arena.players import RandomPlayer
from sparring.core.errors import SparringError
from sparring.core.records import Decision, View
from sparring.envs.game_env import GameEnv
from sparring.training.actor import Actor, LineUp
from tests.helpers import ScriptGame, self_play, transitions

# Seat 0 moves twice running; all are paid on others' turns.
# Seat 2 is paid before its only move, then drops out.
SCRIPT = [
    (0, [1, 0, 2]),
    (0, [0, 4, 0]),
    (1, [8, 0, 0]),
    (2, [0, 16, 32]),
    (1, [64, 0, 0]),
    (0, [0, 128, 256]),
]
TRANSITIONS = {0: (1, 1), 1: (72, 5), 2: (20, 4), 3: (290, None), 4: (128, None), 5: (0, None)}


class Counter:
    """Remembers how many times its seat has been asked."""

    view, memory_size = View("step"), 1

    def __init__(self, skips_forced_moves=False):
        self.skips_forced_moves = skips_forced_moves

    def act(self, rows, rng):
        return Decision(rows["legal_mask"].argmax(axis=1), rows["state"] + 1)


@pytest.mark.parametrize("length", [1, 2, 3, 4, 6, 12])
def test_each_seat_is_paid_what_it_earned_wherever_rollouts_end(length):
    actor = self_play(ScriptGame(SCRIPT), Counter(), tables=2, length=length)
    recorded = [each for _ in range(12 // length) for each in transitions(actor.collect(0).rollout)]
    assert sorted(recorded) == sorted([*TRANSITIONS.items()] * 4)


def test_scores_and_lengths_are_whole_games():
    experience = self_play(ScriptGame(SCRIPT), Counter(), length=13).collect(0)
    assert (experience.scores.tolist(), experience.lengths.tolist()) == ([[73, 148, 290]] * 2, [6, 6])
    assert experience.steps == 13


def test_a_carried_transition_keeps_the_version_that_chose_it():
    actor = self_play(ScriptGame(SCRIPT), Counter(), length=3)
    actor.collect(version=7)
    assert list(actor.collect(version=8).rollout.rows["version"]) == [7, 7, 8, 8, 8]


def test_each_seat_has_its_own_memory_which_a_new_game_clears():
    rollout = self_play(ScriptGame(SCRIPT), Counter(), length=12).collect(0).rollout
    assert list(rollout.rows["state"][:, 0]) == [0, 1, 0, 0, 1, 2] * 2


def test_at_a_time_limit_only_the_seat_to_move_is_valued_at_the_last_position():
    rollout = self_play(ScriptGame(SCRIPT, cut=True), Counter(), length=12).collect(0).rollout
    expected = [
        (step, (reward, following or 6))
        for step, (reward, following) in TRANSITIONS.items()
        if following or SCRIPT[step][0] == 0  # Seat 0 is to move after the script.
    ]
    assert len(expected) == 4 and transitions(rollout) == expected * 2
    assert np.sum(rollout.rows["observation"] == 6) == 2


def test_a_skipped_forced_move_is_played_and_its_reward_goes_to_the_last_decision():
    game = ScriptGame([(0, [1]), (0, [2]), (0, [4])], legal=[[True, True], [False, True], [True, True]])
    experience = self_play(game, Counter(skips_forced_moves=True), length=3).collect(0)
    assert (transitions(experience.rollout), experience.steps) == ([(0, (3, 2)), (2, (4, None))], 3)


def test_only_learning_seats_are_recorded():
    game = ScriptGame(SCRIPT)
    line_up = LineUp([Counter(), RandomPlayer(game.encodings[0].spec)], [0, 0, 1], [False, True, False])
    experience = Actor(GameEnv(game, 1), line_up, 6, np.random.SeedSequence(0)).collect(0)
    assert transitions(experience.rollout) == [(2, (20, 4)), (4, (128, None))]
    assert experience.scores.tolist() == [[148]]


def test_no_legal_action_names_the_game_seat_and_step():
    game = ScriptGame(SCRIPT, legal=[[step != 3] * 2 for step in range(6)])
    with pytest.raises(SparringError, match="script gives seat 2 no legal action at step 3"):
        self_play(game, Counter()).collect(0)


def test_a_rotating_line_up_learns_in_every_seat():
    env = GameEnv(ScriptGame([(0, [0, 0, 0]), (1, [0, 0, 0]), (2, [1, 2, 3])]), 3)
    players = [RandomPlayer(env.spec.encoding()) for _ in range(2)]
    line_up = LineUp(players, [0, 1, 1], [True, False, False], rotates=True)
    experience = Actor(env, line_up, 3, np.random.SeedSequence(0)).collect(0)
    assert experience.scores.tolist() == [[1], [2], [3]]
    assert transitions(experience.rollout) == [(0, (1, None)), (1, (2, None)), (2, (3, None))]
