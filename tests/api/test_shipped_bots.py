import io
import json
from pathlib import Path

import numpy as np
import pytest

from sparring import api
from sparring.core.errors import SparringError
from tests.helpers import REQUEST, TINY, TINY_CONNECT4

# An opponent, and a score that is far out of an untrained bot's reach.
BOTS = {
    "backgammon": (["random"], 0.8),
    "big2": (["greedy"], 4),
    "chess": (["random"], 0.5),
    "chess_engine": (["material"], 0.5),
    "connect4": (["random"], 0.8),
    "durak": (["defensive"], -0.18),
    "snake": ([], 60),
    "witches": (["random"], -1),
}


def test_the_bots_ship_with_their_cards_in_20_megabytes():
    folders = {name: Path(folder) for name, folder in api.catalog()["bots"].items()}
    assert list(folders) == [f"bot:{name}" for name in BOTS]
    assert sum(path.stat().st_size for each in folders.values() for path in each.rglob("*")) < 20e6
    for folder in folders.values():
        card = (folder / "1" / "README.md").read_text(encoding="utf-8")
        assert "`sparring train " in card and "95% interval" in card and " minutes" in card


@pytest.mark.slow
@pytest.mark.parametrize("name", BOTS)
def test_each_plays_well_and_fits_its_config(name):
    opponents, least = BOTS[name]
    games = 24 if name in ("snake", "chess_engine", "backgammon") else 600
    assert api.evaluate(f"bot:{name}", *opponents, games=games)["players"][0]["mean"] > least
    manifest = json.loads(Path(api.catalog()["bots"][f"bot:{name}"], "1", "manifest.json").read_text())
    config = manifest["training"]["config"]
    game = manifest["game"]["name"] if config == "auto" else None
    assert f"'bot:{name}'" in api.describe_config(config, game=game, start_from=f"bot:{name}")


def test_one_can_be_played_and_exported_under_any_spelling(tmp_path):
    api.play(" Bot: Big2", terminal=(io.StringIO("hint\nquit\n"), shown := io.StringIO()), seed=0)
    assert "%" in shown.getvalue()
    assert (api.export("bot:big2", tmp_path, games=0) / "saved_model.pb").exists()
    with pytest.raises(SparringError, match="Did you mean 'durak'"):
        api.load_bot("bot:durac")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "game", "bindings", "asked"),
    [
        ("big2_ppo", None, [*TINY, "PPO.averaged_share = 0.5"], REQUEST),
        ("connect4_alphazero", None, TINY_CONNECT4, {"moves": ["4"]}),
        ("dqn", "gymnasium:CartPole-v1", ["DQN.warm_up = 16"], {"observation": [0, 0.1, 0, 0.2]}),
    ],
    ids=["ppo", "alphazero", "dqn"],
)
def test_a_new_run_starts_from_a_bots_weights(tmp_path, config, game, bindings, asked):
    def answer(name, *more, **options):
        all_bindings = [*bindings, "Run.evaluation_seconds = None", *more]
        api.train(config, tmp_path / name, game=game, steps=64, gin_bindings=all_bindings, **options)
        return api.load_bot(tmp_path / name, greedy=True).move(asked)["value"]

    frozen = "Linear.start = 0" if config == "connect4_alphazero" else "rate/Linear.start = 0"
    frozen = [frozen, "QNetwork.normalize_observations = False"] if config == "dqn" else [frozen]
    first = answer("first", *frozen)
    assert np.isclose(answer("second", *frozen, seed=1, start_from=tmp_path / "first"), first, atol=1e-6)
    assert not np.isclose(answer("control", *frozen, seed=1), first, atol=1e-6)


@pytest.mark.parametrize("binding", ["torso/MLP.widths = (8,)", "torso/MLP.activation = 'tanh'"])
def test_a_bot_with_another_network_is_refused(binding):
    with pytest.raises(SparringError, match=r"cannot start from bot:big2.*big2_ppo"):
        api.describe_config("big2_ppo", start_from="bot:big2", gin_bindings=[binding])
