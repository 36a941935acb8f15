import json
import shutil

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sparring import api
from sparring.core import files
from sparring.core.errors import SparringError
from sparring.training import run_folder
from tests.helpers import EXAMPLES, TINY

pytestmark = pytest.mark.slow


def train(run_dir, *bindings, steps=1024, **options):
    return api.train(
        "big2_ppo", run_dir, steps=steps, gin_bindings=[*TINY, *bindings], show_progress=False, **options
    )


def checkpoints(run_dir):
    return [int(path.name) for path in files.numbered_folders(run_dir / "checkpoints")]


def metrics(run_dir):
    return [json.loads(line) for line in (run_dir / "metrics.jsonl").read_text().splitlines()]


def final_arrays(run_dir):
    with np.load(run_dir / "checkpoints" / "1024" / "resume" / "arrays.npz") as arrays:
        return {name: array.tobytes() for name, array in arrays.items()}


def test_a_run_folder_says_what_the_run_is(trained_run):
    record = json.loads((trained_run / "run.json").read_text())
    assert (record["config"], record["seed"], record["bindings"]["PPO.value_weight"]) == (
        "big2_ppo",
        0,
        "0.5",
    )
    assert record["versions"]["numpy"] == np.__version__
    assert api.describe_config(trained_run / "config.gin") == (trained_run / "config.gin").read_text()
    assert checkpoints(trained_run) == [512, 768, 1024]


def test_tensorboard_and_the_json_lines_hold_the_same_figures(trained_run):
    figures, events = metrics(trained_run)[-1], EventAccumulator(str(trained_run / "tensorboard")).Reload()
    assert figures.pop("steps") == 1024
    assert {name.split("/")[0] for name in figures} == {"train", "game", "time", "memory", "evaluation"}
    for name, value in figures.items():
        assert (events.Scalars(name)[-1].step, events.Scalars(name)[-1].value) == (1024, pytest.approx(value))


def test_a_finished_run_is_left_alone_and_a_larger_budget_continues_it(run_copy):
    before = files.checksums(run_copy / "checkpoints")
    assert train(run_copy)["updates"] == 4
    assert files.checksums(run_copy / "checkpoints") == before
    assert train(run_copy, "Run.checkpoints_kept = None", steps=1536)["updates"] == 6
    assert checkpoints(run_copy) == [512, 768, 1024, 1280, 1536]


@pytest.mark.parametrize("file", ["resume/arrays.npz", "resume/state.json", "variables/variables.index"])
def test_a_damaged_checkpoint_is_named_and_the_one_before_gives_the_same_end(
    trained_run, run_copy, caplog, file
):
    damaged = run_copy / "checkpoints" / "1024" / file
    damaged.write_bytes(damaged.read_bytes()[:100])
    train(run_copy)
    assert str(damaged) in caplog.text and "Falling back" in caplog.text
    assert (run_copy / "checkpoints" / "1024.damaged").is_dir()
    assert final_arrays(run_copy) == final_arrays(trained_run)
    assert [line["steps"] for line in metrics(run_copy)].count(1024) == 1


def test_a_run_whose_checkpoints_are_all_damaged_does_not_start_afresh(run_copy):
    for path in (run_copy / "checkpoints").glob("*/manifest.json"):
        path.write_text("{")
    with pytest.raises(SparringError, match="no earlier one"):
        train(run_copy)
    assert checkpoints(run_copy) == [512, 768, 1024]


def test_changed_settings_are_shown_and_refused_unless_allowed(run_copy):
    with pytest.raises(SparringError, match=r"(?s)Run.tables: 16 -> 32.*seed: 0 -> 5.*--allow_changes"):
        train(run_copy, "Run.tables = 32", seed=5)
    with pytest.raises(SparringError, match="holds a run of big2_ppo with other settings"):
        api.train("big2_ppo_original", run_copy)
    with pytest.raises(SparringError, match="do not fit the network"):
        train(run_copy, "torso/MLP.widths = (4,)", allow_changes=True)
    assert json.loads((run_copy / "run.json").read_text())["bindings"]["torso/MLP.widths"] == "(16,)"
    assert train(run_copy, "Run.tables = 32", steps=1025, allow_changes=True)["steps"] == 1536


def test_a_folder_in_use_or_of_other_files_is_refused(run_copy, tmp_path):
    with run_folder.claim(run_copy), pytest.raises(SparringError, match="still training"):
        train(run_copy)
    with pytest.raises(SparringError, match="is not empty"):
        train(tmp_path)
    with pytest.raises(SparringError, match="is a file"):
        train(run_copy / "run.json")


def test_the_best_evaluation_is_kept_and_evaluating_does_not_change_learning(trained_run, tmp_path):
    train(tmp_path, "Run.evaluation_seconds = 1e-6")
    scores = {line["steps"]: line["evaluation/score"] for line in metrics(tmp_path)}
    assert len(scores) == 4
    assert [int(path.name) for path in (tmp_path / "best").iterdir()] == [max(scores, key=scores.get)]
    assert final_arrays(tmp_path) == final_arrays(trained_run)


def test_another_seed_gives_another_run(trained_run, tmp_path):
    train(tmp_path, seed=1)
    assert final_arrays(tmp_path) != final_arrays(trained_run)


def test_any_player_can_take_any_seat(trained_run, tmp_path):
    opponent = shutil.copytree(trained_run / "best", tmp_path / "opponent")
    players = f"Run.players = ('greedy', 'learner', {str(opponent)!r}, 'learner')"
    train(tmp_path / "run", players, "Run.learning_seats = (3,)", "Run.checkpoint_updates = None", steps=4096)
    folder = tmp_path / "run" / "checkpoints" / "4096" / "resume"
    recorder = json.loads((folder / "state.json").read_text())["state"]["actor"]["recorder"]
    with np.load(folder / "arrays.npz") as arrays:
        is_open = arrays[recorder["open"]["$array"]] >= 0
    assert is_open.any(axis=0).tolist() == [False, False, False, True]
    assert metrics(tmp_path / "run")[-1]["game/score"] < 0  # In self-play it would be exactly 0.


def test_a_change_that_was_allowed_but_never_saved_still_resumes(run_copy):
    changed = ["Run.tables = 32", "Run.evaluation_opponent = 'random'"]
    train(run_copy, *changed, allow_changes=True)  # The budget is spent, so nothing is saved.
    best = json.loads((run_copy / "best" / "1024" / "manifest.json").read_text())
    assert best["config"]["Run.evaluation_opponent"] == "'random'"
    assert train(run_copy, *changed, steps=1025)["steps"] == 1536


def test_a_run_can_go_on_with_workers(run_copy):
    assert train(run_copy, "Run.workers = 2", "Run.evaluation_seconds = None", steps=1025)["steps"] == 1280


def test_an_evaluation_that_fails_costs_no_training(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.arena.match.MOST_GAME_STEPS", 1)
    with pytest.raises(SparringError, match="has not ended"):
        train(tmp_path, "Run.evaluation_seconds = 1e-6", "Run.checkpoint_updates = None")
    assert checkpoints(tmp_path) == [256]


def test_an_altered_state_is_noticed(run_copy, caplog):
    path = run_copy / "checkpoints" / "1024" / "resume" / "state.json"
    path.write_text(path.read_text().replace('"updates": 4', '"updates": 5'))
    assert train(run_copy)["updates"] == 4 and "state.json is damaged" in caplog.text


def test_a_binding_that_a_later_release_adds_is_no_change_at_its_default(run_copy):
    record = run_folder.read_record(run_copy / "run.json")
    del record["bindings"]["PPO.averaged_share"]
    files.write_json(run_copy / "run.json", record)
    with pytest.raises(SparringError, match=r"averaged_share: not bound -> 0\.5"):
        train(run_copy, "PPO.averaged_share = 0.5")
    assert api.train(run_copy / "config.gin", run_copy, steps=1025)["steps"] == 1280
    assert run_folder.read_record(run_copy / "run.json")["config"] == "big2_ppo"


def test_a_checkpoint_stands_in_for_a_lost_record(run_copy, caplog):
    (run_copy / "run.json").unlink()
    with pytest.raises(SparringError, match="seed: 0 -> 5"):
        train(run_copy, seed=5)
    assert train(run_copy)["updates"] == 4 and "run.json cannot be read" in caplog.text


def test_a_run_that_moves_with_its_rules_keeps_its_best_bot_and_exports_no_path(tmp_path):
    def go(home, steps):
        game, few = f"python:{home}/tic_tac_toe.py:TicTacToe", ["Run.tables = 4", "Run.evaluation_games = 8"]
        api.train("ppo", home / "run", game=game, steps=steps, gin_bindings=few)

    (old := tmp_path / "old").mkdir()
    shutil.copy(EXAMPLES / "tic_tac_toe.py", old)
    go(old, 1)
    best = files.read_json(path := old / "run/best/128/manifest.json", 1)
    best["training"]["evaluation_score"] = 2  # Beyond reach.
    files.write_json(path, best)
    go(new := old.rename(tmp_path / "déjà vu"), 129)
    assert [each.name for each in (new / "run/best").iterdir()] == ["128"]
    for file in files.files_in(api.export(new / "run", tmp_path / "model", games=2)):
        assert tmp_path.name.encode() not in file.read_bytes(), file
