"""What a release stored or named keeps working. Mend the code, or migrate: never change those files."""

import json
import shutil

import numpy as np
import pytest

from scripts.store_release import RELEASED, public_names
from sparring import api
from sparring.assembly.players import Player
from sparring.serving.manifest import read_samples
from sparring.training.checkpoints import read_checkpoint
from sparring.training.learner import Learner

pytestmark = pytest.mark.slow
STORED = sorted(each.parent for each in RELEASED.glob("*/*/run"))


def leaves(state, path=""):
    if isinstance(state, dict | list | tuple):
        items = state.items() if isinstance(state, dict) else enumerate(state)
        return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}/{key}").items()}
    return {path: np.array(state)}


def test_no_public_name_has_gone():
    promised = {line for file in RELEASED.glob("*/names.txt") for line in file.read_text().splitlines()}
    assert promised and not promised - public_names()
    assert {each.name for each in STORED} >= {"ppo", "ppo_lstm", "a2c", "dqn", "alphazero"}


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_run_resumes_whole_and_an_export_answers_as_it_did(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(stored.parent)  # Where its rules are, if it has its own.
    export = Player.named(stored / "export")
    game = export.manifest.game.name if export.manifest.game.name.startswith("python:") else None
    answers = export.signature(read_samples(export.folder, export.manifest))
    for name, expected in json.loads((export.folder / "samples.json").read_text())["outputs"].items():
        np.testing.assert_allclose(answers[name], expected, rtol=1e-4, atol=1e-5)
    assert api.evaluate(stored / "export", game=game, games=2, simulations=4 * export.searches)["games"] == 2

    run, restored, learn = shutil.copytree(stored / "run", tmp_path / "run"), {}, Learner.learn

    def noting_the_state(learner, *arguments):
        restored.update(leaves(learner.state()))
        return learn(learner, *arguments)

    monkeypatch.setattr(Learner, "learn", noting_the_state)
    _, state = read_checkpoint(run / "checkpoints" / "64")
    del state["has_replay"]
    if "games" not in state["actor"]:  # Another library's games are dealt anew, from this stream.
        del state["actor"]["rng"]
    assert api.train(run / "config.gin", run, game=game, steps=65, show_progress=False)["updates"] == 3
    for path, leaf in leaves(state).items():
        np.testing.assert_array_equal(restored[path], leaf, err_msg=path)
