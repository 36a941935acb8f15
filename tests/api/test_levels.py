import json
import re
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from sparring import api
from sparring.arena.spacing import spaced
from sparring.core.errors import SparringError
from tests.helpers import REQUEST


def test_a_lower_level_prefers_the_same_moves_less_firmly():
    answers = [api.load_bot("bot:big2", level=level).move(REQUEST)["probabilities"] for level in (1, 3, 5)]
    assert list(answers[0]) == list(answers[1]) == list(answers[2])
    assert np.diff([max(each.values()) for each in answers]).min() > 0
    assert answers[2] == api.load_bot("bot:big2").move(REQUEST)["probabilities"]
    assert answers[0] == api.load_bot("bot:big2@level=1,seconds=9", level=4).move(REQUEST)["probabilities"]


@pytest.mark.parametrize("seats", [1, 2])
def test_levels_are_spaced_evenly_in_measured_strength(seats):
    def play(sloppiness, skill=2):
        strengths, noise = skill / (1 + np.array(sloppiness)), np.tile([-1, 1], 5000)
        return SimpleNamespace(
            scores=(strengths[0] + noise)[:, None], margins=strengths[0] - strengths[-1] + noise
        )

    firmness = 1 / (1 + np.array(spaced(play, seats)))
    np.testing.assert_allclose(firmness, [0.25, 0.4375, 0.625, 0.8125], atol=0.005)
    assert spaced(lambda each: play(each, skill=0), seats) is None


@pytest.mark.slow
def test_an_export_measures_its_levels_and_each_beats_the_one_below(tmp_path):
    export = api.export("bot:connect4", tmp_path, games=400)
    assert len(re.findall(r"^\| \d \| \+", (export / "README.md").read_text(), re.M)) == 5
    assert len(json.loads((export / "manifest.json").read_text())["levels"]["sloppiness"]) == 4
    ladder = ["random", *(f"{export}@level={level}" for level in range(1, 6))]
    for lower, higher in pairwise(ladder):
        assert api.evaluate(higher, lower, games=300)["players"][0]["ci95"][0] > 0


@pytest.mark.parametrize(
    ("player", "level", "message"),
    [
        ("bot:big2", 6, "from 1 to 5"),
        ("bot:big2@level=0", None, "from 1 to 5"),
        ("random", 2, "needs a trained"),
        ("greedy@level=2", None, "has no levels"),
    ],
)
def test_a_level_that_cannot_be_is_refused(player, level, message):
    with pytest.raises(SparringError, match=message):
        api.load_bot(player, game="big2", level=level)
