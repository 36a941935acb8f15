"""The engine and network against 600 games recorded from the original program."""

import numpy as np
import pytest

from benchmarks.reference import write_reference_bot
from sparring import api
from sparring.envs.big2 import rules, slot_encoding
from sparring.envs.big2.actions import cards_of
from sparring.serving.loader import SavedModel


@pytest.fixture(scope="module")
def recorded(reference_data):
    with np.load(reference_data / "big2_games.npz") as games:
        return dict(games)


@pytest.fixture(scope="module")
def reference_bot(reference_data, tmp_path_factory):
    return write_reference_bot(reference_data, tmp_path_factory.mktemp("reference"))


def has_the_forgotten_triple(hand, action):
    cards = cards_of(hand, action)
    return any(hand >> shift & 15 == 15 and cards >> shift & 15 == 0b1011 for shift in range(0, 52, 4))


def test_every_observation_mask_and_score_matches(recorded):
    hands = np.stack([((recorded["deal"] == seat) << np.arange(52)).sum(axis=1) for seat in range(4)], axis=1)
    wider_masks = 0
    for game in range(len(hands)):
        states = rules.start(hands[game : game + 1])
        for move in np.flatnonzero(recorded["game"] == game):
            seat = states["mover"].copy()
            assert seat[0] == recorded["seat"][move]
            assert (slot_encoding.observe(states, seat, True)[0] == recorded["observation"][move]).all()
            mask = rules.legal_masks(states)[0]
            differences = np.flatnonzero(mask != recorded["legal"][move])
            assert all(
                mask[each] and has_the_forgotten_triple(states["hand"][0, seat[0]], each)
                for each in differences
            )
            wider_masks += len(differences) > 0
            scores, over = rules.play(states, np.int32([recorded["action"][move]]))
        assert over[0] and (scores[0] == recorded["score"][game]).all()
    assert (len(hands), wider_masks) == (600, 49)


@pytest.mark.slow
def test_the_released_weights_give_the_recorded_probabilities_and_values(recorded, reference_bot):
    inputs = {
        "observation": recorded["observation"].astype(np.uint8),
        "legal_mask": recorded["legal"].astype(bool),
    }
    outputs = SavedModel(reference_bot)(inputs)
    chosen = outputs["probabilities"][np.arange(len(recorded["action"])), recorded["action"]]
    np.testing.assert_allclose(chosen, recorded["reference_probability"], atol=1e-4)
    np.testing.assert_allclose(outputs["value"], 5 * recorded["reference_value"], atol=1e-3)


@pytest.mark.slow
def test_the_released_weights_score_as_they_did_in_their_own_engine(reference_bot):
    assert api.evaluate(reference_bot, "random", games=10_000)["players"][0]["mean"] == pytest.approx(
        13.33, abs=0.35
    )
