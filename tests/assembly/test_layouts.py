"""Which axis of a picture holds its channels."""

import json

import gymnasium
import numpy as np
import pytest

from sparring import api
from sparring.core.specs import array_spec


class Board(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, shape=(6, 7, 8), **metadata):
        self.observation_space, self.metadata = gymnasium.spaces.Box(0, 1, tuple(shape)), metadata

    def reset(self, *, seed=None, options=None):
        return np.zeros(self.observation_space.shape, np.float32), {}

    def step(self, action):
        return self.reset()[0], 0.0, True, False, {}


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ((12, 8, 8), "first"),
        ((17, 9, 9), "first"),
        ((4, 84, 84), "first"),
        ((8, 8, 12), "last"),
        ((6, 7, 2), "last"),
    ],
)
def test_a_square_board_is_found_at_either_end(shape, layout):
    assert array_spec(shape, "float32", None).layout == f"channels_{layout}"


def test_a_doubtful_guess_is_told_and_a_game_that_says_so_is_obeyed(caplog):
    api.check(Board((12, 8, 8)), games=1)
    assert "(12, 8, 8) as 12 channel(s) of 8 x 8: channels first" in caplog.text
    assert "Run.channels_first = False" in caplog.text
    caplog.clear()
    api.check(Board((12, 8, 8), channels_first=False), games=1)
    assert "channel" not in caplog.text
    assert array_spec((12, 8, 8), "float32", False).layout == "channels_last"


@pytest.mark.slow
def test_a_binding_overrides_the_game_and_a_stored_bot_keeps_its_own(tmp_path):
    def layout(run, game, steps, **options):
        bindings = {"Run.tables": 1, "Run.rollout_length": 4, "Run.evaluation_games": 2} | options.pop(
            "more", {}
        )
        api.train(
            "a2c",
            tmp_path / run,
            game=game,
            steps=steps,
            gin_bindings=bindings,
            show_progress=False,
            **options,
        )
        manifest = json.loads((tmp_path / run / "checkpoints" / str(steps) / "manifest.json").read_text())
        return manifest["encoding"]["observation"]["observation"]["layout"]

    assert layout("run", Board(channels_first=True), 4, more={"Run.channels_first": False}) == "channels_last"
    assert layout("run", Board(), 8, allow_changes=True) == "channels_last"
    assert layout("next", Board(), 4, start_from=tmp_path / "run") == "channels_last"
    assert api.evaluate(tmp_path / "run", game=Board(channels_first=True), games=1)["games"] == 1
