import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from sparring import api
from sparring.core import files
from sparring.core.errors import SparringError
from sparring.core.masks import random_legal
from sparring.core.records import View
from sparring.serving.loader import SavedModel
from tests.helpers import TINY, restored_agent, run_with_bare_tensorflow, seeded_env


@pytest.fixture(scope="module")
def exported(trained_run, tmp_path_factory):
    return api.export(trained_run, tmp_path_factory.mktemp("models") / "big2")


def positions(encoding, count=257):
    env, rng = seeded_env("big2", count), np.random.default_rng(0)
    for _ in range(70):
        env.step(random_legal(env.observe(View(encoding), env.turns)["legal_mask"], rng.random(count)))
    return env.observe(View(encoding, critic_view=True), env.turns)


def shown(rows):
    return {name: rows[name] for name in ("observation", "legal_mask")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "bindings"),
    [("big2_ppo", [*TINY, "rate/Linear.start = 0.1"]), ("big2_ppo_original", ["Run.evaluation_games = 4"])],
)
def test_bare_tensorflow_gives_the_trainers_probabilities(tmp_path, config, bindings):
    api.train(config, tmp_path / "run", steps=1024, gin_bindings=bindings, show_progress=False)
    agent = restored_agent(tmp_path / "run", config, bindings)
    rows = positions(agent.spec.name)
    model = api.export(tmp_path / "run", tmp_path / "model", games=0)
    served = run_with_bare_tensorflow(
        model, {name: array[None] for name, array in shown(rows).items()}, tmp_path
    )
    probabilities, rng = served["probabilities"][0], np.random.default_rng(0)
    assert (
        np.abs(probabilities - rows["legal_mask"] / rows["legal_mask"].sum(axis=1, keepdims=True)).max()
        > 0.01
    )
    for _ in range(10):
        decision = agent.explorer.policy.act(rows, rng)
        expected = np.exp(decision.log_probability)
        np.testing.assert_allclose(probabilities[np.arange(257), decision.action], expected, atol=1e-5)


def test_any_batch_size_gives_the_same_answers_and_a_mask_is_required(exported):
    model, rows = SavedModel(exported), shown(positions("cards"))
    whole = model(rows)
    assert set(whole) == {"action", "probabilities", "value"}
    assert not whole["probabilities"][~rows["legal_mask"]].any()
    for size in (1, 3):
        for name, part in model({name: array[-size:] for name, array in rows.items()}).items():
            np.testing.assert_allclose(part, whole[name][-size:], atol=1e-5)
    with pytest.raises(TypeError, match="legal_mask"):
        model({"observation": rows["observation"]})


def test_a_malformed_row_leaves_the_others_alone(exported):
    model, rows = SavedModel(exported), shown(positions("cards", 3))
    expected = model(rows)["probabilities"][1:]
    rows["observation"][0] = 255
    np.testing.assert_allclose(model(rows)["probabilities"][1:], expected, atol=1e-6)


def test_the_manifest_and_samples_describe_the_model(exported):
    manifest, samples = (
        json.loads((exported / name).read_text()) for name in ("manifest.json", "samples.json")
    )
    assert (manifest["format_version"], manifest["game"]["name"], manifest["encoding"]["name"]) == (
        1,
        "big2",
        "cards",
    )
    assert (manifest["action_names"][-1], manifest["config"]["Run.tables"]) == ("pass", "16")
    inputs = {
        "observation": np.uint8(samples["inputs"]["observation"]),
        "legal_mask": samples["inputs"]["legal_mask"],
    }
    for name, output in SavedModel(exported)(inputs).items():
        np.testing.assert_allclose(output, samples["outputs"][name], atol=1e-6)
    assert not (exported / "resume").exists()
    assert b"Xla" not in (exported / "saved_model.pb").read_bytes()


def test_each_export_is_the_next_version(trained_run, tmp_path):
    assert [
        api.export(source, tmp_path, games=0).name for source in (trained_run, trained_run / "best", tmp_path)
    ] == ["1", "2", "3"]


def test_a_runs_own_folders_are_no_place_for_an_export(run_copy):
    with pytest.raises(SparringError, match="export to another"):
        api.export(run_copy, run_copy / "checkpoints")


def test_each_damaged_file_is_named(exported, tmp_path):
    needed = set(files.files_in(exported)) - {exported / "README.md"}  # Its owner may edit the card.
    for index, file in enumerate(needed):
        damaged = shutil.copytree(exported, tmp_path / str(index)) / file.relative_to(exported)
        damaged.write_bytes(file.read_bytes()[:-9])
        with pytest.raises(SparringError, match=file.name):
            api.load_bot(tmp_path / str(index))
        damaged.unlink()
        with pytest.raises(SparringError, match=file.name):
            api.load_bot(tmp_path / str(index))


@pytest.mark.parametrize("op", ["WriteFile", "ReadFile", "PyFunc"])
def test_a_model_with_file_or_python_ops_is_refused(tmp_path, op):
    effects = {
        "WriteFile": lambda: tf.io.write_file(str(tmp_path / "written"), "text"),
        "ReadFile": lambda: tf.io.read_file(str(tmp_path / "absent")),
        "PyFunc": lambda: tf.numpy_function(lambda: 0, [], tf.int64),
    }

    @tf.function(input_signature=[tf.TensorSpec([])], autograph=False)
    def serve(observation):
        return {
            "value": tf.cond(observation > 0, lambda: (effects[op](), observation)[1], lambda: observation)
        }

    tf.saved_model.save(tf.Module(), str(tmp_path / "model"), serve)
    with pytest.raises(SparringError, match=f"holds the op {op}"):
        SavedModel(tmp_path / "model")
