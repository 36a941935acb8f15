import json

import pytest

from sparring import api
from sparring.core.errors import SparringError
from tests.games import named

pytestmark = pytest.mark.slow
TEACHER = "class Odd:\n    def choose(self, game): return 1 if game.heap % 2 else 2\n"
SMALL = {"Run.tables": 16, "Run.rollout_length": 8, "Run.evaluation_seconds": None, "Run.log_seconds": 1e-6}


@pytest.fixture
def teacher(tmp_path):
    (tmp_path / "odd.py").write_text(TEACHER)
    return f"python:{tmp_path}/odd.py:Odd"


def train(folder, config, imitate, steps, callback=None, **bindings):
    options = {"imitate": imitate, "steps": steps, "callback": callback, "show_progress": False}
    return api.train(config, folder / "run", game=named("Nim"), gin_bindings=SMALL | bindings, **options)


def copied_moves(folder):
    """Of the teacher's five, in its game against itself."""
    bot, played = api.load_bot(folder / "run", greedy=True), ["1", "2", "2", "2", "2"]
    return sum(bot.move({"moves": played[:count]})["move"] == played[count] for count in range(5))


@pytest.mark.parametrize(
    ("config", "bindings"),
    [
        ("ppo", {}),
        ("dqn", {"DQN.warm_up": 1, "DQN.replay_ratio": 0.05}),
        ("alphazero", {"WithReplacement.count": 2, "Run.opening_moves": 0}),
    ],
)
def test_each_kind_of_learner_copies_a_player(tmp_path, teacher, config, bindings):
    train(tmp_path, config, teacher, 2000, **bindings, **{"Run.imitation_share": 1})
    assert copied_moves(tmp_path) == 5


def test_a_run_copies_a_log_goes_on_by_itself_and_resumes_without_the_log(tmp_path, teacher):
    log, lines = tmp_path / "games.jsonl", []
    api.evaluate(teacher, game=named("Nim"), games=30, log=log, opening_moves=0)
    log.write_text(log.read_text() + json.dumps({"moves": ["1"]}))
    stop = lambda line: lines.append(line) or "game/score" not in line  # noqa: E731
    train(tmp_path, "ppo", log, 10**6, lambda line: lines.append(line) or len(lines) < 3)
    train(tmp_path, "ppo", log, 10**6, stop)
    assert ["train/imitation_loss" in each for each in lines] == [True] * 10 + [False]
    assert copied_moves(tmp_path) == 5
    log.unlink()
    train(tmp_path, "ppo", log, 10**6, stop)
    assert "train/policy_loss" in lines[-1]


def test_a_bad_log_is_refused_before_anything_is_written(tmp_path):
    (log := tmp_path / "games.jsonl").write_text('{"moves": ["3"]}')
    with pytest.raises(SparringError, match=r"line 1: Move 1 \(3\) is not legal"):
        train(tmp_path, "ppo", log, 100)
    assert not (tmp_path / "run").exists()
