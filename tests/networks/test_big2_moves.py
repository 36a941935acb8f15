from collections import Counter

import numpy as np
import tensorflow as tf

from sparring.core.masks import random_legal
from sparring.core.records import View
from sparring.envs.big2.actions import POSITIONS
from sparring.networks.big2_moves import move_features
from tests.helpers import seeded_env


def plain_features(observation, action):
    hand, unseen = np.flatnonzero(observation[:52]), np.flatnonzero(observation[52:104])
    played = [hand[position] for position in POSITIONS[action]]
    left = [card for card in hand if card not in played]
    ranks, suits = Counter(card // 4 for card in left), Counter(card % 4 for card in left)
    above = sum(card > max(played) for card in unseen) if played else 0
    return [
        *(sum(card // 4 == rank for card in played) for rank in range(13)),
        *(sum(card % 4 == suit for card in played) for suit in range(4)),
        *(ranks[rank] >= size for size in (1, 2, 3) for rank in range(13)),
        *(suits[suit] >= 5 for suit in range(4)),
        *(all(ranks[first + offset] for offset in range(5)) for first in range(9)),
        *(above <= most for most in (0, 1, 2, 4, 8, 16)),
        *(len(played) == size for size in range(6)),
    ]


def test_move_features_match_a_plain_transcription():
    env, rng = seeded_env("big2", 12), np.random.default_rng(0)
    for _ in range(50):
        rows = env.observe(View("cards"), env.turns)
        row, action = np.int32(np.nonzero(rows["legal_mask"]))
        expected = [plain_features(rows["observation"][r], a) for r, a in zip(row, action, strict=True)]
        np.testing.assert_array_equal(
            move_features(*map(tf.constant, (rows["observation"], row, action))), expected
        )
        env.step(random_legal(rows["legal_mask"], rng.random(12)))
