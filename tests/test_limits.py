"""Each stated limit is passed in one process whose memory and processor time are capped.

The service's and the play page's limits are passed in their own tests.
"""

import io
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from sparring import api
from sparring.serving.lines import answer_lines
from tests.games import named

CAPS = {resource.RLIMIT_DATA: 4 << 30, resource.RLIMIT_CPU: 120}
WIDE = """
import gymnasium
class Wide(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(10**9), gymnasium.spaces.Discrete(2)
gymnasium.register("Wide-v0", Wide)
from tests.games import Nim
class Many(Nim):
    moves = range(10**12)
"""


def train(config, *bindings, game=None):
    return lambda: api.train(config, "run", game=game, gin_bindings=bindings)


def line(text):
    answer_lines(api.load_bot("random", game="connect4"), io.BytesIO(text.encode()), answers := io.StringIO())
    raise api.SparringError(answers.getvalue())


def many_runs():
    for number in range(1001):
        Path(f"runs/{number}").mkdir(parents=True)
        Path(f"runs/{number}/run.json").touch()
    api.report("runs")


ACTORS, POOL = "Run.actors = @Processes()", ["Run.pool = @Pool()", "Run.players = ('learner', 'pool')"]
CASES = [
    (train("big2_ppo", "Run.tables = 65_537"), "65,536"),
    (train("big2_ppo", "Run.workers = 257"), "256"),
    (train("big2_ppo", ACTORS, "Processes.count = 1025"), "1,024"),
    (train("big2_ppo", ACTORS, "Processes.count = 8", "Run.tables = 4"), "bytes.*Processes.count"),
    (train("big2_ppo", "Run.rollout_length = 2000"), "4,294,967,296 here.*Run.rollout_length"),
    (train("big2_ppo", *POOL, "Pool.size = 1_000_000"), "bytes.*Pool.size"),
    (train("dqn", "DQN.replay_size = 1_000_000_000", game="snake"), "bytes.*DQN.replay_size"),
    (train("connect4_alphazero", "AlphaZero.replay_size = 1_000_000_000"), "bytes.*AlphaZero.replay_size"),
    (train("connect4_alphazero", "Gumbel.simulations = 1_000_000"), "bytes.*simulations"),
    (lambda: api.load_bot("bot:connect4", simulations=1_000_001), "1,000,000"),
    (lambda: api.evaluate("random", game="big2", games=10_000_001), "10,000,000"),
    (lambda: api.rate(*map(str, range(33)), game="big2"), "2 to 32"),
    (many_runs, "1,000"),
    (lambda: api.describe_config("big.gin"), "1,048,576 bytes"),
    (lambda: line("[" * 100_000_000), "4,194,304 characters"),
    (lambda: line('{"moves": [' + "1," * 10_000 + "1]}"), "10,000 moves"),
    (lambda: api.check("gymnasium:wide:Wide-v0"), "100,000"),
    (lambda: api.check("python:wide.py:Many"), "100,000"),
    (lambda: api.check(named("Nim"), game_arguments={"seats": 65}), "64"),
]


def pass_each():
    for kind, most in CAPS.items():
        resource.setrlimit(kind, (most, most))
    Path("wide.py").write_text(WIDE)
    with Path("big.gin").open("wb") as sparse:
        sparse.truncate(1 << 33)
    for call, message in CASES:
        with pytest.raises(api.SparringError, match=re.compile(message, re.S)):
            call()
    print(len(CASES), "refused")


@pytest.mark.slow
def test_each_limit_is_refused_within_the_caps(tmp_path):
    program = f"import sys; sys.path.append({str(Path(__file__).parent.parent)!r}); "
    command = [sys.executable, "-c", program + "from tests.test_limits import pass_each; pass_each()"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.stdout == f"{len(CASES)} refused\n", result.stderr[-3000:]
