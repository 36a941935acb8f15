import json
import os
import subprocess
import sys

import pytest

import bootstrap
from sparring.cli.main import COMMANDS
from tests.helpers import COMMAND, REQUEST, TINY, binding_flags, sparring


@pytest.mark.parametrize("command", COMMANDS)
def test_help_needs_no_heavy_import(command):
    module = [sys.executable, "-X", "importtime", "-m", f"sparring.cli.{command}", "--help"]
    result = subprocess.run(module, capture_output=True, text=True, check=True)
    assert result.stdout.startswith(f"Usage: sparring {command}")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "absl" in imported and not imported & {"tensorflow", "numba"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "Did you mean 'train'"),
        (["train"], "Too few arguments"),
        (["train", "big2_ppo"], "--run_dir"),
        (["train", "big2_ppo", "--minuts=1"], "Did you mean '--minutes'"),
        (["train", "big2_ppo", "--steps=many"], "--steps"),
        (["train", "big2_ppo", "--run_dir=unused", "--steps=1", "--minutes=1"], "not both"),
        (["evaluate", "random", "--game=big"], "Did you mean 'big2'"),
        (["evaluate", "random", "--game=snake", "--gin_bindings=game.size = 1"], "game.size must be"),
        (["move", "random", "--game=snake", "--gin_bindings=Run.tables = 1"], "Only a game's arguments"),
        (["export", "absent", "--export_dir=unused"], "absent does not exist"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(arguments, message):
    result = sparring(*arguments)
    assert result.returncode != 0 and not result.stdout
    assert len(result.stderr.splitlines()) == 1 and message in result.stderr


@pytest.mark.slow
def test_list_shows_configs_games_and_players():
    assert all(name in sparring("list").stdout for name in ["big2_ppo_original", "greedy"])


@pytest.mark.slow
def test_a_newcomers_path(tmp_path):
    run, model = tmp_path / "my run", tmp_path / "my model"
    assert "Run.tables = 16" in sparring("config", "big2_ppo", *binding_flags(TINY)).stdout
    trained = sparring(
        "train",
        "big2_ppo",
        f"--run_dir={run}",
        "--minutes=0.01",
        "--threads=1",
        "--json",
        *binding_flags(TINY),
    )
    assert json.loads(trained.stdout)["seconds"] >= 0.6
    assert all(
        " steps, " in line and " left" in line for line in trained.stderr.splitlines()[1:]
    )  # And no noise.
    assert trained.stderr.startswith("Training big2_ppo on big2, on the ")
    assert "score" in trained.stderr.splitlines()[-1]

    assert sparring("export", run, f"--export_dir={model}").stdout == f"{model / '1'}\n"
    scored = sparring("evaluate", model, "greedy", "--games=42", "--json")
    result = json.loads(scored.stdout)
    assert (result["game"], result["games"], scored.stderr) == ("big2", 42, "")
    assert [player["name"] for player in result["players"]] == [str(model), "greedy"]
    assert list(result["players"][0]) == ["name", "mean", "ci95", "win_rate", "loss_rate"]


def test_move_answers_each_line_before_the_next_arrives():
    command = [*COMMAND, "move", "greedy", "--game=big2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for request, key in [({"hand": []}, "error"), (REQUEST, "move")]:
            print(json.dumps(request), file=process.stdin, flush=True)
            assert key in json.loads(process.stdout.readline())
    assert process.returncode == 0


@pytest.mark.slow
def test_another_backend_and_layout_for_keras_are_set_aside(tmp_path):
    settings = {"backend": "jax", "image_data_format": "channels_first", "floatx": "float16"}
    (tmp_path / "keras.json").write_text(json.dumps(settings))
    program = (
        "import os; from sparring.api.parts import PPO; from keras import config as c; "
        "print(c.backend(), c.image_data_format(), c.floatx(), os.environ['KERAS_BACKEND'])"
    )
    variables = os.environ | {"KERAS_HOME": str(tmp_path), "KERAS_BACKEND": "torch"}
    done = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True, check=True)
    assert done.stdout.split() == [b"tensorflow", b"channels_last", b"float32", b"torch"]


def test_bootstrap_says_where_tensorflow_has_no_wheel():
    assert not bootstrap.missing_wheel((3, 11), "Darwin", "arm64")
    assert "Intel" in bootstrap.missing_wheel((3, 11), "Darwin", "x86_64")
    assert "3.11 to" in bootstrap.missing_wheel((3, 15), "Linux", "x86_64")
