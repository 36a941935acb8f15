"""`Bot.predict`, on arrays."""

import numpy as np
import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.core.records import View
from tests.helpers import seeded_env
from tests.tasks import named

RELEASED = "tests/released/0.1.0"


@pytest.fixture(scope="module")
def connect4():
    env = seeded_env("connect4", 5)
    env.step(np.arange(5, dtype=np.int32))
    bot = api.load_bot("bot:connect4", greedy=True)
    return bot, env.observe(View(bot._spec.name), env.turns)


def test_one_row_and_many_get_the_moves_that_requests_get(connect4):
    bot, rows = connect4
    expected = [int(bot.move({"moves": [str(column + 1)]})["move"]) - 1 for column in range(5)]
    actions, state = bot.predict(rows["observation"].astype(np.float64), rows["legal_mask"])
    assert (actions.tolist(), state) == (expected, None)
    action, _ = bot.predict({"observation": rows["observation"][3].tolist(), "action_mask": [1] * 7})
    assert action == expected[3] and np.shape(action) == ()
    assert bot.predict(rows["observation"][3], np.arange(7) == 0)[0] == 0


@pytest.mark.parametrize(
    ("observation", "mask", "message"),
    [
        (np.zeros((7, 6, 4)), np.ones(7), r"shape \(6, 7, 4\) or \(rows, 6, 7, 4\), not \(7, 6, 4\)"),
        (np.zeros((0, 6, 7, 4)), np.ones((0, 7)), "must have shape"),
        (np.zeros((6, 7, 4)), None, 'needs "legal_mask"'),
        (np.zeros((6, 7, 4)), np.zeros(7), "allows no action"),
        (np.zeros((2, 6, 7, 4)), np.ones((3, 7)), '"observation" has 2, "legal_mask" has 3'),
        (np.full((6, 7, 4), np.nan), np.ones(7), "not a finite uint8"),
        ((np.zeros((6, 7, 4)), {}), np.ones(7), "must be an array of numbers"),  # What reset() returns.
    ],
)
def test_an_array_that_does_not_fit_is_explained(connect4, observation, mask, message):
    with pytest.raises(SparringError, match=message):
        connect4[0].predict(observation, mask)


def test_nested_observations_and_other_actions_keep_the_games_form():
    from tests.tasks import Spaces

    for action in ("box", "multi_discrete"):
        arguments = {"observation": "nested", "action": action}
        bot, env = api.load_bot("random", game=named("Spaces"), game_arguments=arguments), Spaces(**arguments)
        assert env.action_space.contains(bot.predict(env.reset()[0])[0].astype(env.action_space.dtype))


@pytest.mark.slow
def test_a_recurrent_bots_state_is_what_a_request_gets():
    bot = api.load_bot(f"{RELEASED}/ppo_lstm/export", greedy=True)
    inputs, state, request = (
        {name: np.ones(each.shape, each.dtype) for name, each in bot._spec.inputs.items()},
        None,
        {},
    )
    for _ in range(3):
        action, state = bot.predict(**inputs, state=state)
        answer = bot.move(inputs | request)
        request = {"state": answer["state"]}
        assert (action.tolist(), state.tolist()) == (answer["move"], answer["state"]) and state.any()
