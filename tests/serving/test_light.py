"""Shipped bots and new exports run with LiteRT, and TensorFlow is never imported."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from sparring import api
from sparring.arena.positions import positions_met
from sparring.assembly.players import Player
from sparring.assembly.shipped import shipped_bots
from sparring.assembly.stored import open_saved_model
from sparring.core import files
from sparring.core.errors import SparringError
from sparring.serving import tflite
from sparring.serving.light import LightModel
from tests.helpers import REQUEST, seeded_env

WITHOUT_TENSORFLOW = """
import io, sys, threading, urllib.request
sys.modules.update(tensorflow=None, keras=None, gin=None)
from sparring import api

assert api.load_bot(sys.argv[1]).move(eval(sys.argv[2]))["move"]
assert api.load_bot("bot:connect4", simulations=8).move({"moves": []})["move"]
assert "pydantic" not in sys.modules
assert api.evaluate(sys.argv[1], "bot:big2", games=4)["games"] == 4
api.play("bot:connect4", watch=True, terminal=(io.StringIO(), io.StringIO()))
api.uci("bot:chess", ["go nodes 8"], answers := io.StringIO())
assert "bestmove" in answers.getvalue()
api.serve(sys.argv[1], port=0, on_ready=lambda address: __import__("os")._exit(0))
"""


def with_runtime(folder, content):
    """A copy of a shipped bot whose manifest vouches for another runtime file."""
    shutil.copytree(shipped_bots()["connect4"] / "1", folder)
    (folder / "runtime.tflite").write_bytes(content)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["files"]["runtime.tflite"] = files.checksums(folder)["runtime.tflite"]
    del manifest["checksum"]
    files.write_json(folder / "manifest.json", manifest)
    return folder


@pytest.mark.slow
def test_every_command_that_only_plays_does_without_tensorflow(trained_run, tmp_path):
    export = api.export(trained_run, tmp_path / "export", games=0)
    subprocess.run([sys.executable, "-c", WITHOUT_TENSORFLOW, export, repr(REQUEST)], check=True, timeout=240)


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_bots())
def test_a_shipped_bot_answers_as_its_saved_model_does(name):
    player = Player.named(f"bot:{name}")
    env = seeded_env(player.manifest.game.name, 32, **player.manifest.game.arguments)
    rows = player.manifest.inputs_of(
        positions_met(env, player.policy(env), 1000, np.random.default_rng(0))[0]
    )
    assert isinstance(player.signature, LightModel)
    light, saved = player.signature(rows), open_saved_model(player.folder)(rows)
    assert light.keys() == saved.keys()
    assert player.manifest.values_only or np.mean(light["action"] == saved["action"]) > 0.998
    for output in saved.keys() - {"action"}:
        np.testing.assert_allclose(light[output], saved[output], atol=1e-4, rtol=0)


def test_threads_get_their_own_answers():
    bot = api.load_bot("bot:connect4", greedy=True)
    requests = [[{"moves": [str(1 + (size + each) % 7)]} for each in range(size)] for size in range(1, 40)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(bot.moves, requests)) == list(map(bot.moves, requests))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: data[:8] + data[:7:-1]]
)
def test_a_damaged_runtime_file_is_named_even_if_its_checksum_fits(damage, tmp_path):
    content = damage((shipped_bots()["connect4"] / "1" / "runtime.tflite").read_bytes())
    with pytest.raises(SparringError, match=r"runtime\.tflite is damaged"):
        api.load_bot(with_runtime(tmp_path / "bot", content))


def test_another_bots_runtime_file_is_refused(tmp_path):
    with pytest.raises(SparringError, match="not the manifest's"):
        api.load_bot(
            with_runtime(tmp_path / "bot", (shipped_bots()["snake"] / "1" / "runtime.tflite").read_bytes())
        )


def test_a_runtime_file_with_a_file_op_is_refused(tmp_path):
    read = tf.function(lambda name: tf.io.read_file(name), autograph=False)
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [read.get_concrete_function(tf.TensorSpec([], tf.string))], read
    )
    converter.allow_custom_ops = True
    with pytest.raises(SparringError, match=r"holds the op \w*ReadFile"):
        api.load_bot(with_runtime(tmp_path / "bot", converter.convert()))


@pytest.mark.slow
def test_an_export_whose_runtime_would_stray_goes_through_tensorflow(
    trained_run, tmp_path, monkeypatch, caplog
):
    other = (shipped_bots()["big2"] / "1" / "runtime.tflite").read_bytes()
    monkeypatch.setattr(tflite, "_convert", lambda folder, weights: other)
    export = api.export(trained_run, tmp_path, games=0)
    assert "through TensorFlow" in caplog.text and not (export / "runtime.tflite").exists()
    assert api.load_bot(export).move(REQUEST)["move"]
