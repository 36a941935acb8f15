"""Every agent and kind of network gives the trainer's answers with bare TensorFlow, LiteRT, ONNX and
JavaScript."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from sparring import api
from sparring.api import exporting
from sparring.arena.positions import positions_met
from sparring.assembly.learner import assemble
from sparring.assembly.players import Player
from sparring.assembly.stored import open_saved_model
from sparring.core.errors import SparringError
from sparring.core.records import Progress, Rows
from sparring.serving import tflite
from sparring.serving.conversions import Conversions
from sparring.serving.manifest import read_manifest
from tests.football import replay_engine
from tests.helpers import agent_and_env
from tests.serving.portable import recorded_requests, require_node, web_answers
from tests.tasks import named

pytestmark = pytest.mark.slow
TINY_STARCRAFT = ["game.screen = 16", "game.minimap = 16", "DQN.replay_size = 10"]
KINDS = [
    (
        "ppo",
        named("Spaces"),
        "game.observation = 'nested'",
        "game.action = 'box'",
        "ActorCritic.core = @GRU()",
    ),
    ("a2c", named("Spaces"), "game.observation = 'channels_first'", "game.action = 'multi_discrete'"),
    ("snake_a2c_original", "snake", "CNN.filters = (4, 4)"),
    ("football_league_original", "football:11_vs_11_kaggle", "Run.actors = None", "Pool.at_once = 2"),
    ("alphazero", "connect4"),
    ("chess_alphazero_original", "chess", "CNN.filters = (4, 4, 4, 4)"),
    ("starcraft_dqn", "starcraft:stand_in", *TINY_STARCRAFT),
    ("starcraft_dqn_original", "starcraft:stand_in", *TINY_STARCRAFT),
]


def stored(folder, config, game, *bindings):
    """A bot with perturbed weights, some positions, and the agent's own answers there."""
    rng = np.random.default_rng(0)
    with agent_and_env(config, *bindings, "Run.tables = 2", "Run.workers = 0", game=game) as (
        _,
        env,
        settings,
    ):
        learner = assemble(settings, env, folder, 0)
        weights = learner.agent.weights()
        learner.agent.load_weights(
            [each + np.float32(rng.normal(0, 0.03, each.shape)) * (each.ndim > 0) for each in weights]
        )
        learner.checkpoints.save_best(Progress(), 0)
        bot = Player.named(folder / "best")
        rows = bot.manifest.inputs_of(positions_met(env, bot.policy(env), 7, rng)[0])
    return rows, learner.agent.serve({name: tf.constant(array) for name, array in rows.items()})


def add_other_formats(model, rows):
    """Each is checked against the SavedModel as it is made."""
    require_node()
    conversions = Conversions(
        model, "bot", read_manifest(model)[0], open_saved_model(model), Rows(rows), [], None
    )
    assert "In 7 positions" in conversions.add_onnx() and "In 7 positions" in conversions.add_web()
    (request, *_), bot = recorded_requests(model), api.load_bot(model, greedy=True)
    python = bot.move({"observation": request["observation"], "legal_mask": request.get("legalMask")})
    np.testing.assert_allclose(web_answers(model, [request])[0]["move"], python["move"], atol=1e-4)


def assert_alike(actual, expected, kind):
    assert set(actual) == set(expected), kind
    for name, tensor in expected.items():
        size = np.abs(tensor).max(where=np.abs(tensor) < 1e29, initial=1)
        np.testing.assert_allclose(
            actual[name], tensor, atol=1e-4 * size, rtol=1e-6, err_msg=f"{kind}: {name}"
        )


@pytest.mark.parametrize("half", [0, 1])
def test_bare_tensorflow_and_litert_give_the_trainers_answers(tmp_path, monkeypatch, half):
    replay_engine(monkeypatch)
    monkeypatch.setattr(exporting, "_POSITIONS", 16)
    arguments, expected = [], {}
    for config, *terms in KINDS[half::2]:
        folder = tmp_path / config
        rows, expected[folder] = stored(folder, config, *terms)
        model = api.export(folder / "best", folder / "model", format="tflite", game=terms[0], games=0)
        assert_alike(
            Interpreter(str(model / "model.tflite")).get_signature_runner()(**rows), expected[folder], config
        )
        add_other_formats(model, rows)
        np.savez(folder / "in.npz", **{name: array[None] for name, array in rows.items()})
        arguments += [model, folder / "in.npz", folder / "out.npz"]
    subprocess.run([sys.executable, Path(__file__).with_name("bare_tensorflow.py"), *arguments], check=True)
    for folder, outputs in expected.items():
        assert_alike(
            {name: array[0] for name, array in np.load(folder / "out.npz").items()}, outputs, folder.name
        )


def test_the_cards_examples_run_and_a_conversion_that_strays_is_refused(trained_run, tmp_path, monkeypatch):
    model = api.export(
        trained_run, tmp_path / "my `bot`", format="TFLite", quantize=True, opponent="greedy", games=40
    )
    card = (model / "README.md").read_text()
    assert re.search(
        r"scored [-+][\d.]+ a game \(95% interval .*\) in 40 games of `big2` against `greedy`", card
    )
    assert float(re.search(r"In 1,024 positions .* best move ([\d.]+)%", card)[1]) >= 98
    assert "| `legal_mask` | bool | batch x 1695 |" in card and "--model_name='my  bot '" in card
    outputs = []
    for example, blocked in zip(
        re.findall(r"```python\n(.*?)```", card, re.S), ("numba", "tensorflow"), strict=True
    ):
        assert len(example.splitlines()) <= 10
        program = f"import sys; sys.modules.update(sparring=None, {blocked}=None)\n{example}"
        outputs.append(subprocess.check_output([sys.executable, "-c", program], cwd=model, text=True))
    assert all(re.fullmatch(r"\[ *\d+ +\d+ +\d+\]\n", each) for each in outputs)

    monkeypatch.setattr(tflite, "_convert", lambda folder, weights: (model / "model.tflite").read_bytes())
    with pytest.raises(SparringError, match="does not answer as the SavedModel does"):
        api.export(trained_run, model.parent, format="tflite", games=0)
    assert [path.name for path in model.parent.iterdir()] == ["1"]
