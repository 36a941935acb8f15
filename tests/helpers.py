"""Toy games, and short cuts that many tests share."""

import atexit
import functools
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from sparring.core.actions import Discrete
from sparring.core.protocols import Encoding, Game
from sparring.core.records import TERMINAL, Outcome, Progress
from sparring.core.specs import ArraySpec, EncodingSpec, GameId
from sparring.envs.game_env import GameEnv
from sparring.envs.registry import make_env
from sparring.training.actor import Actor, LineUp

# With these, an update of big2_ppo is 256 steps.
TINY = [
    "Run.tables = 16",
    "Run.rollout_length = 16",
    "Run.evaluation_games = 8",
    "Run.checkpoint_updates = 1",
    "torso/MLP.widths = (16,)",
    "Big2MoveScorer.width = 8",
]
# With these, an update of connect4_alphazero is 128 steps.
TINY_CONNECT4 = [
    "Run.tables = 16",
    "Run.rollout_length = 8",
    "Run.evaluation_games = 4",
    "Run.checkpoint_updates = 1",
    "Run.log_seconds = 0.001",
    "ResidualMLP.width = 16",
    "Gumbel.simulations = 8",
    "PUCT.simulations = 8",
    "WithReplacement.count = 2",
    "WithReplacement.size = 32",
]
REQUEST = {
    "hand": ["4C", "4H", "5D", "6S", "7D", "7C", "8H", "9S", "TD", "JC", "QH", "AS", "2D"],
    "moves": ["3D", "pass", "5H"],
}
EXAMPLES = Path(__file__).parent.parent / "examples"
TIC_TAC_TOE, WHIST = f"python:{EXAMPLES}/tic_tac_toe.py:TicTacToe", f"python:{EXAMPLES}/whist.py:Whist"
COMMAND = [sys.executable, "-c", "from sparring.cli.main import main; main()"]


@functools.cache
def _warm_server():
    path, script = f"{tempfile.mkdtemp()}/socket", str(Path(__file__).with_name("warm.py"))
    server = subprocess.Popen([sys.executable, script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(lambda: (server.communicate(), shutil.rmtree(Path(path).parent)))
    assert server.stdout.readline() == b"ready\n"
    return sys.executable, "-S", script, path


def warm_python():
    """A command like `python`, for -m and -c, that has imported TensorFlow already where Linux allows it."""
    return list(_warm_server()) if sys.platform == "linux" else [sys.executable]


def sparring(*arguments, stdin=None):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=240, check=False)


def binding_flags(bindings):
    return [f"--gin_bindings={binding}" for binding in bindings]


def seeded_env(name, tables, seed=0, **arguments):
    env = make_env(GameId(name, arguments), tables)
    env.reset(np.random.default_rng(seed).integers(2**64, size=tables, dtype=np.uint64))
    return env


class ScriptGame(Game):
    """Follows a script of (seat to move, every seat's reward), and shows the step's number."""

    name = "script"
    hidden_information = False

    def __init__(self, script, cut=False, legal=None):
        self.num_seats, self.baselines = len(script[0][1]), {}
        self._movers = np.array([seat for seat, _ in script] + [0])
        self._rewards = np.array([reward for _, reward in script], np.float32)
        self._cut = cut
        self._legal = np.array([*(legal or [[True, True]] * len(script)), [False, False]])
        observation = {"observation": ArraySpec((1,), "float32")}
        self.encodings = [
            Encoding(EncodingSpec("step", 1, observation, Discrete(2), masked=True), self._observe)
        ]

    def _observe(self, states, seats):
        return {"observation": states[:, None].astype(np.float32), "legal_mask": self._legal[states]}

    def start(self, seeds):
        return np.zeros(len(seeds), np.int64)

    def mover(self, states):
        return self._movers[states]

    def play(self, states, moves):
        reward = self._rewards[states]
        states += 1
        over = states == len(self._rewards)
        return Outcome(reward, over & (not self._cut), over & self._cut)


def self_play(game, policy, tables=1, length=8, seed=0):
    return actor_for(GameEnv(game, tables), policy, length, seed)


def actor_for(env, policy, length, seed=0):
    seats = env.spec.num_seats
    return Actor(env, LineUp([policy], [0] * seats, [True] * seats), length, np.random.SeedSequence(seed))


@contextmanager
def agent_and_env(config, *bindings, **overrides):
    from sparring.assembly.config import configured
    from sparring.assembly.learner import training_env

    with configured(config, [], bindings, overrides) as settings, closing(training_env(settings)) as env:
        yield settings.run.agent(env.spec.encoding(settings.run.encoding), 0, env.game), env, settings


def transitions(rollout):
    """(step, (reward, the step that follows)) for each valid row of a game that shows its step's number."""
    step, after = rollout.rows["observation"][:, 0], rollout.successor
    return [
        (step[row], (rollout.reward[row], None if after[row] == TERMINAL else step[after[row]]))
        for row in np.flatnonzero(rollout.valid)
    ]


def learn(agent, actor, updates):
    """Trains without a run folder, and returns the last experience."""
    for update in range(updates):
        experience = actor.collect(update)
        agent.update(experience.rollout, Progress(updates=update, fraction=update / updates))
    return experience


def restored_agent(run_dir, config, bindings, **overrides):
    """The trainer's own agent, as its newest checkpoint left it."""
    from sparring.assembly.config import configured
    from sparring.assembly.learner import assemble, training_env

    with configured(config, [], bindings, overrides) as settings, closing(training_env(settings)) as env:
        learner = assemble(settings, env, run_dir, 0)
    learner.agent.restore(learner.checkpoints.load()[1]["agent"])
    return learner.agent


def run_with_bare_tensorflow(model, inputs, scratch):
    np.savez(scratch / "inputs.npz", **inputs)
    script = Path(__file__).parent / "serving" / "bare_tensorflow.py"
    subprocess.run(
        [sys.executable, script, model, scratch / "inputs.npz", scratch / "outputs.npz"], check=True
    )
    with np.load(scratch / "outputs.npz") as outputs:
        return dict(outputs)


def steps_for(rate, steps):
    """A control's weights never move, so its first update shows all that more would."""
    return steps if rate else 1
