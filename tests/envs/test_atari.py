from contextlib import closing

import numpy as np
import pytest

from sparring.arena.players import RandomPlayer
from sparring.core.errors import SparringError
from sparring.core.records import TERMINAL, View
from tests.helpers import actor_for, seeded_env


def random_play(rom, length, **arguments):
    with closing(seeded_env(f"atari:{rom}", 1, size=16, **arguments)) as env:
        return actor_for(env, RandomPlayer(env.spec.encoding()), length).collect(0)


def test_life_loss_and_clipping_change_rewards_but_not_scores():
    plain = random_play("space_invaders", 1200, clip_rewards=False)
    shaped = random_play("Space-Invaders", 1200, life_loss_ends_episode=True)
    np.testing.assert_array_equal(plain.scores, shaped.scores)
    first_game = slice(plain.lengths[0])
    assert plain.rollout.reward[first_game].sum() == plain.scores[0, 0] > 20
    np.testing.assert_array_equal(shaped.rollout.reward, np.sign(plain.rollout.reward))
    assert [(each.rollout.successor[first_game] == TERMINAL).sum() for each in (plain, shaped)] == [1, 3]
    assert plain.rollout.rows["observation"].dtype == np.uint8


def test_a_cut_game_ends_on_its_last_frames_not_the_next_games_first():
    rollout = random_play("pong", 40, max_frames=120, max_no_ops=0, fire_at_start=False).rollout
    final = np.flatnonzero(~rollout.valid)[0]
    frames = rollout.rows["observation"]
    assert rollout.successor[final - 1] == final
    np.testing.assert_array_equal(frames[final, :-1], frames[final - 1, 1:])
    assert (frames[final] != frames[final + 1]).any()


@pytest.mark.parametrize(
    ("arguments", "varies"),
    [
        ({"max_no_ops": 0}, False),
        ({"max_no_ops": 30}, True),
        ({"max_no_ops": 0, "sticky_actions": 0.5}, True),
    ],
)
def test_no_op_starts_and_sticky_actions_vary_the_games(arguments, varies):
    with closing(seeded_env("atari:pong", 3, **arguments)) as env:
        for step in range(40):
            env.step(np.full(3, 2 + step // 3 % 2, np.int32))
        frames = env.observe(View("default"), env.turns)["observation"]
    assert frames.shape == (3, 4, 84, 84)
    assert (frames != frames[0]).any() == varies


def test_unknown_games_and_arguments():
    with pytest.raises(SparringError, match="Did you mean 'breakout'"):
        seeded_env("atari:brekout", 1)
    with pytest.raises(SparringError, match="cannot run it"):
        seeded_env("atari:combat", 1)
    with pytest.raises(SparringError, match="Did you mean 'sticky_actions'"):
        seeded_env("atari:pong", 1, sticky=0.25)
