import json
import sys

import imageio_ffmpeg
import numpy as np
import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.core.records import View
from tests.helpers import restored_agent, run_with_bare_tensorflow, seeded_env
from tests.tasks import ACTIONS, OBSERVATIONS, named

SHORT = ["Run.tables = 4", "Run.rollout_length = 16", "Run.evaluation_games = 2", "PPO.sequence_length = 4"]


def train_and_export(folder, config, game, *bindings, steps=128):
    api.train(
        config, folder / "run", game=game, steps=steps, gin_bindings=[*SHORT, *bindings], show_progress=False
    )
    return api.export(folder / "run", folder / "model")


@pytest.fixture(scope="module")
def recurrent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recurrent")
    return folder / "run", train_and_export(folder, "ppo_lstm", named("Cue"))


@pytest.mark.slow
def test_an_lstm_over_20_steps_equals_the_trainer_without_this_package(recurrent, tmp_path):
    run_dir, model = recurrent
    agent, rng = restored_agent(run_dir, "ppo_lstm", SHORT, game=named("Cue")), np.random.default_rng(0)
    assert agent.model.reader.parts[0].moments.count.numpy() > 100
    inputs = {
        "observation": rng.normal(size=(20, 3, 2)).astype(np.float32),
        "legal_mask": np.tile([True, False, True, True], (20, 3, 1)),
        "state": np.zeros((20, 3, 128), np.float32),
    }
    served, memory = run_with_bare_tensorflow(model, inputs, tmp_path), inputs["state"][0]
    for step in range(20):
        decision = agent.explorer.policy.act(
            {name: array[step] for name, array in inputs.items()} | {"state": memory}, rng
        )
        action, memory = decision.action, decision.memory
        np.testing.assert_allclose(served["state"][step], memory, atol=1e-5)
        np.testing.assert_allclose(
            served["probabilities"][step, range(3), action], np.exp(decision.log_probability), atol=1e-5
        )
    assert b"cudnn" not in (model / "saved_model.pb").read_bytes().lower()


@pytest.mark.slow
def test_a_recurrent_bots_state_is_handed_back_and_none_is_a_new_episode(recurrent):
    bot, request = (
        api.load_bot(recurrent[1], greedy=True),
        {"observation": [1, 0], "legal_mask": [1, 1, 0, 1]},
    )
    first = bot.move(request)
    assert bot.move(request | {"state": None}) == first
    assert bot.move(request | {"state": first["state"]})["state"] != first["state"]
    assert "must have shape [128]" in bot.moves([request | {"state": [0]}])[0]["error"]


@pytest.mark.slow
def test_an_export_imports_a_users_game_only_when_it_is_named(recurrent, monkeypatch):
    run_dir, model = recurrent
    assert (
        api.evaluate(run_dir, games=2)["players"][0]["mean"]
        == api.evaluate(model, game=named("Cue"), games=2)["players"][0]["mean"]
    )
    monkeypatch.setitem(sys.modules, "tests.tasks", None)
    assert api.load_bot(model).move({"observation": [1, 0], "legal_mask": [0, 0, 1, 0]})["move"] == 2
    with pytest.raises(SparringError, match="name it with --game"):
        api.evaluate(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("observation", "action", "fields"),
    [
        ("nested", "multi_discrete", {"probabilities"}),
        ("discrete", "discrete", {"probabilities"}),
        ("channels_first", "box", {"mean", "scale"}),
        ("multi_binary", "multi_binary", {"probabilities"}),
    ],
)
def test_any_spaces_export_move_and_play(tmp_path, observation, action, fields):
    bindings = [f"game.observation = {observation!r}", f"game.action = {action!r}"]
    model = train_and_export(tmp_path, "ppo", named("Spaces"), *bindings)
    request = json.loads(
        json.dumps({"observation": OBSERVATIONS[observation].sample()}, default=lambda each: each.tolist())
    )
    for greedy in (False, True):
        answer = json.loads(json.dumps(api.load_bot(model, greedy=greedy).move(request)))
        assert set(answer) == {"move", "value", *fields}
        assert ACTIONS[action].contains(np.array(answer["move"], ACTIONS[action].dtype))
        assert (
            api.evaluate(tmp_path / "run", games=20, greedy=greedy)["players"][0]["mean"] <= 0
        )  # It checks actions.
    if observation == "discrete":
        assert set(answer["probabilities"]) == {"-1", "0", "1"}
        assert "cannot obey" in api.load_bot(model).moves([request | {"legal_mask": [0, 1, 0]}])[0]["error"]
        assert "category" in api.load_bot(model).moves([{"observation": 2}])[0]["error"]


@pytest.mark.slow
def test_an_atari_lstm_run_resumes_with_its_normaliser_and_moves(tmp_path):
    bindings = ["game.max_frames = 400", "Shuffled.size = 32"]
    train_and_export(tmp_path, "atari_ppo_lstm", None, *bindings)
    model = train_and_export(tmp_path, "atari_ppo_lstm", None, *bindings, steps=192)
    agent = restored_agent(tmp_path / "run", "atari_ppo_lstm", [*SHORT, *bindings])
    assert model.name == "2" and agent.model.reader.parts[0].moments.count.numpy() >= 192
    env = seeded_env("atari:pong", 1, size=42, frames=1)
    frame = env.observe(View("default"), env.turns)["observation"][0]
    assert len(api.load_bot(model).move({"observation": frame.tolist()})["probabilities"]) == 6


@pytest.mark.parametrize(
    ("player", "game", "name"),
    [
        ("greedy", "snake", "my game.mp4"),
        ("random", "big2", "cards.GIF"),
        ("random", "gymnasium:CartPole-v1", "pole.webm"),
        pytest.param("random", "atari:breakout", "breakout.mp4", marks=pytest.mark.slow),
    ],
)
def test_a_video_shows_a_game_that_moves(tmp_path, player, game, name):
    api.evaluate(player, game=game, games=1, video=tmp_path / name)
    _, *frames = imageio_ffmpeg.read_frames(str(tmp_path / name))
    assert len(set(frames)) >= 8
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_video_that_cannot_be_made_is_refused(tmp_path):
    with pytest.raises(SparringError, match=r"must end in \.mp4"):
        api.evaluate("random", game="snake", video=tmp_path / "game.txt")
    with pytest.raises(SparringError, match="render mode"):
        api.evaluate("random", game=named("Count"), video=tmp_path / "game.mp4")


@pytest.mark.slow
def test_an_observations_own_mask_is_obeyed(tmp_path):
    bot = api.load_bot(train_and_export(tmp_path, "ppo", named("Masked"), "game.source = 'key'"))
    request = {"observation": {"level": [50, 0, 50], "action_mask": [1, 0, 1]}}
    assert set(bot.move(request)["probabilities"]) == {"0", "2"}
    assert bot.move(request | {"legal_mask": [0, 1, 0]})["move"] == 1
