import json
import shutil

import numpy as np
import pytest

from sparring import api
from sparring.arena.players import RandomPlayer
from sparring.core.errors import SparringError
from sparring.core.protocols import LivePlayer
from sparring.core.records import Decision, Progress
from sparring.training.actor import FROM_POOL, Actor, LineUp
from sparring.training.opponents import Opponents
from sparring.training.pool import Pool, Snapshots, hardest, newest_or_any, uniform
from tests.helpers import TINY, seeded_env

POOLED = [
    *TINY,
    "Run.players = ('learner', 'pool')",
    "Run.pool = @Pool()",
    "Pool.period = 1",
    "Pool.size = 4",
]
POOLED += ["Pool.choose = @hardest", "Pool.at_once = 3", "Run.rotate_seats = True", "Run.rollout_length = 64"]


def grown(count, **bindings):
    snapshots = Snapshots(Pool(period=1, **bindings), [np.zeros(1)], np.random.SeedSequence(0))
    for steps in range(1, count):
        snapshots.grow(Progress(steps=steps, updates=steps), lambda steps=steps: [np.full(1, steps)])
    return snapshots


def shares(snapshots):
    return np.bincount([snapshots.draw().steps for _ in range(4000)]) / 4000


def test_each_rule_draws_as_it_says():
    np.testing.assert_allclose(shares(grown(4, choose=uniform)), 0.25, atol=0.03)
    np.testing.assert_allclose(shares(grown(10, choose=newest_or_any)), [0.05] * 9 + [0.55], atol=0.03)
    np.testing.assert_allclose(
        shares(grown(20, choose=newest_or_any)), [0.025] * 10 + [0.075] * 10, atol=0.015
    )
    snapshots = grown(3, choose=hardest)
    snapshots.record(0, np.ones(50))
    snapshots.record(1, -np.ones(50))
    np.testing.assert_allclose(shares(snapshots), [0.01, 0.78, 0.21], atol=0.03)


def test_a_full_pool_keeps_the_first_the_newest_and_a_spread_between():
    kept = [each.steps for each in grown(500, size=30).members]
    assert len(kept) == 30 and kept[0] == 0 and kept[-10:] == list(range(490, 500))
    assert np.diff(kept).max() < 60
    assert [each.steps for each in grown(9, size=2).members] == [0, 8]


def test_a_geometric_pool_keeps_about_as_many_of_each_order_of_magnitude():
    kept = [each.steps for each in grown(10_000, size=40, geometric=True).members]
    assert kept[0] == 0 and kept[-10:] == list(range(9990, 10_000))
    assert all(5 <= count <= 10 for count in np.histogram(kept[:-10], [1, 10, 100, 1000, 10_000])[0])


class Named(RandomPlayer):
    """An agent whose weights are a number, and that notes with which it played each game's moves."""

    def __init__(self, spec, played):
        super().__init__(spec)
        self.policy, self.played, self.view = self, played, self.view._replace(game_state=True)

    def load_weights(self, weights):
        self.number = int(weights[0][0])

    def act(self, rows, rng):
        for table, ply in zip(rows["table"], rows["ply"], strict=True):
            self.played[table] += [[]] * bool(ply < 2)
            self.played[table][-1].append(self.number)
        return Decision(super().act(rows, rng).action)


@pytest.mark.parametrize("tables", [1, 40])
def test_each_game_has_one_opponent_from_the_pool_and_only_the_learner_is_recorded(tables):
    env, played = seeded_env("connect4", tables), [[] for _ in range(tables)]
    spec = env.spec.encoding()
    opponents = Opponents(
        [LivePlayer(each := Named(spec, played), each) for _ in range(3)],
        tables,
        grown(2, choose=newest_or_any).draw,
    )
    line_up = LineUp([RandomPlayer(spec)], [0, FROM_POOL], [True, False], True, opponents)
    experience = Actor(env, line_up, 3000, np.random.SeedSequence(0)).collect(0)
    games = [game for table in played for game in table]
    assert all(len(set(game)) == 1 for game in games)
    assert np.mean([game[0] for game in games]) == pytest.approx(0.75, abs=0.12)
    assert 0 <= sum(game[0] for game in games) - experience.opponents.sum() <= tables
    assert len(experience.rollout.valid) + sum(map(len, games)) == experience.steps
    assert (experience.margins == 2 * experience.scores[:, 0]).all()


def test_a_pool_needs_a_seat_and_a_seat_a_pool():
    for binding in ("Run.pool = @Pool()", "Run.players = ('learner', 'pool')"):
        with pytest.raises(SparringError, match="goes with a seat"):
            api.describe_config("big2_ppo", gin_bindings=[binding])


@pytest.mark.slow
def test_a_run_with_a_pool_resumes_bit_for_bit_and_logs_each_opponent(tmp_path):
    bindings = [*POOLED, "Run.evaluation_opponent = ('greedy', 'random')"]
    api.train("big2_ppo", tmp_path / "whole", steps=6144, gin_bindings=bindings)
    shutil.copytree(tmp_path / "whole", tmp_path / "resumed", ignore=shutil.ignore_patterns("5120", "6144"))
    api.train("big2_ppo", tmp_path / "resumed", steps=6144, gin_bindings=bindings)
    whole, resumed = (
        dict(np.load(tmp_path / run / "checkpoints/6144/resume/arrays.npz")) for run in ("whole", "resumed")
    )
    np.testing.assert_equal(resumed, whole)
    figures = {
        k: v for line in (tmp_path / "whole/metrics.jsonl").open() for k, v in json.loads(line).items()
    }
    assert sum(name.startswith("self_play/") for name in figures) > 1 and figures["pool/size"] <= 4
    assert {
        "game/win_rate",
        "game/reward",
        "time/forward",
        "evaluation/score",
        "evaluation/random/score",
    } <= {*figures}
