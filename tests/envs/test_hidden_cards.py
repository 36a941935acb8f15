"""Deals all that the mover cannot know again, and finds its observation unchanged."""

import numpy as np
import pytest

from sparring.core.masks import random_legal
from sparring.core.records import View, copied
from tests.helpers import WHIST, seeded_env


def cards_in(bits):
    return [card for card in range(64) if int(bits) >> card & 1]


def deal_again(groups, rng):
    """Shuffles cards between lists, keeping their lengths."""
    pool = iter(rng.permutation([card for group in groups for card in group]).tolist())
    return [[next(pool) for _ in group] for group in groups]


def swap_bits(state, fields, mover, known, rng, stock=()):
    places = [(field, seat) for field in fields for seat in range(len(state[field])) if seat != mover]
    *groups, stock = deal_again(
        [*(cards_in(state[field][seat] & ~known) for field, seat in places), stock], rng
    )
    for (field, seat), cards in zip(places, groups, strict=True):
        state[field][seat] = state[field][seat] & known | sum(1 << card for card in cards)
    return stock


def hide_big2(state, mover, rng):
    swap_bits(state, ["hand"], mover, 0, rng)


def hide_witches(state, mover, rng):
    swap_bits(state, ["hand", "passed"] if state["to_pass"] else ["hand"], mover, state["passed"][mover], rng)


def hide_durak(state, mover, rng):
    unseen = [
        place for place in range(state["stock_size"]) if not state["shown"] >> int(state["stock"][place]) & 1
    ]
    state["stock"][unseen] = swap_bits(
        state, ["hand"], mover, state["shown"], rng, state["stock"][unseen].tolist()
    )


def hide_whist(state, mover, rng):
    hands = state.rules.hands
    others = deal_again(hands[:mover] + hands[mover + 1 :], rng)
    state.rules.hands = [*others[:mover], hands[mover], *others[mover:]]


@pytest.mark.parametrize(
    ("name", "arguments", "hide"),
    [
        ("big2", {}, hide_big2),
        ("witches", {}, hide_witches),
        ("durak", {}, hide_durak),
        ("durak", {"seats": 3, "turned_up_trump": True}, hide_durak),
        (WHIST, {}, hide_whist),
    ],
    ids=["big2", "witches", "durak", "durak turned up", "whist"],
)
def test_only_the_critic_sees_hidden_cards(name, arguments, hide):
    env, rng, critic_noticed = seeded_env(name, 8, **arguments), np.random.default_rng(0), 0
    for _ in range(80):
        rows = env.observe(View(env.spec.encoding().name, game_state=True), env.turns)
        states, seats = rows["game_state"], env.turns.seat
        changed = copied(states)
        for state, seat in zip(changed, seats, strict=True):
            hide(state, seat, rng)
        for encoding in env.game.encodings:
            np.testing.assert_equal(encoding.observe(changed, seats), encoding.observe(states, seats))
        assert env.game.render(changed[0]) == env.game.render(states[0])
        critic_noticed += (encoding.critic_view(changed, seats) != encoding.critic_view(states, seats)).any()
        env.step(random_legal(rows["legal_mask"], rng.random(8)))
    assert critic_noticed > 60
