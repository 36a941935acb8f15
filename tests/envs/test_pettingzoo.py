from contextlib import closing

import numpy as np
import pytest
from pettingzoo.classic.tictactoe.tictactoe import env as tic_tac_toe

from sparring import api
from sparring.arena.players import RandomPlayer
from sparring.core.errors import SparringError
from sparring.core.records import Turns, View
from sparring.core.specs import GameId
from sparring.envs.registry import make_env
from tests import zoo
from tests.helpers import actor_for, seeded_env, transitions

TIC_TAC_TOE = "pettingzoo:pettingzoo.classic.tictactoe_v3"


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("parallel", [False, True])
def test_each_seat_gets_its_own_rewards_and_only_cut_seats_are_bootstrapped(parallel, cut):
    env = seeded_env("pettingzoo:tests.zoo", 1, parallel=parallel, cut=cut)
    assert len(env.turns.seat) == (3 if parallel else 1)
    experience = actor_for(env, RandomPlayer(env.spec.encoding()), 3 if parallel else 7).collect(0)
    last = 3 if cut else None
    expected = [
        (0, (1, None)),
        (0, (2, 1)),
        (0, (3, 1)),
        (1, (2, 2)),
        (1, (3, 2)),
        (2, (2, last)),
        (2, (3, last)),
    ]
    assert transitions(experience.rollout) == expected
    assert experience.scores.tolist() == [[1, 6, 9]] and experience.lengths.tolist() == [7]


def test_tic_tac_toe_is_shown_and_scored_as_pettingzoo_does():
    env, theirs, rng = seeded_env(TIC_TAC_TOE, 1), tic_tac_toe(), np.random.default_rng(0)
    for _ in range(20):
        theirs.reset()
        while not any(theirs.terminations.values()):
            rows, seen = env.observe(View("default"), env.turns), theirs.last()[0]
            np.testing.assert_equal(
                rows, {"observation": [seen["observation"]], "legal_mask": [seen["action_mask"]]}
            )
            move = rng.choice(np.flatnonzero(seen["action_mask"]))
            outcome = env.step(np.int32([move]))
            theirs.step(move)
        assert outcome.terminated[0] and outcome.reward[0].tolist() == list(theirs.rewards.values())


def test_seats_whose_spaces_differ_are_refused_with_the_reason():
    with pytest.raises(SparringError, match=r"action space of a is Discrete\(2.* that of c is Discrete\(3"):
        seeded_env("pettingzoo:tests.zoo", 1, uneven=True)


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [("absent.module", {}, "Cannot import"), ("json", {}, "neither env"), ("tests.zoo", {"x": 1}, "refuses")],
)
def test_mistakes_are_explained(game, arguments, message):
    with pytest.raises(SparringError, match=message):
        api.check(f"pettingzoo:{game}", game_arguments=arguments)


def test_games_that_differ_only_in_one_seats_simultaneous_move_are_distinct():
    assert api.evaluate("random", game="pettingzoo:tests.zoo", games=2000)["distinct_games"] == 2**7


def test_a_seat_that_waits_when_its_game_is_cut_has_moves_to_value():
    env = seeded_env(TIC_TAC_TOE, 1, move_limit=3)
    assert [env.step(np.int32([move])).truncated[0] for move in range(3)] == [False, False, True]
    final = env.observe(View("default"), Turns(np.zeros(2, int), np.arange(2)), final=True)
    assert final["legal_mask"].sum(axis=1).tolist() == [9, 6]


@pytest.mark.parametrize("workers", [0, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("game", ["pettingzoo:pettingzoo.classic.tictactoe_v3", "connect4"])
def test_at_a_move_limit_only_the_seat_whose_turn_it_is_counts_as_a_mover(game, workers):
    with closing(make_env(GameId(game, {"move_limit": 3}), 2, workers=workers)) as env:
        env.reset(np.arange(2, dtype=np.uint64))
        view = View(env.spec.encoding().name)
        for move in range(3):
            outcome = env.step(env.to_moves(view, env.turns, np.int32([move, move])))
        assert outcome.truncated.all()
        assert env.final_movers(Turns(np.array([1, 0, 0]), np.array([1, 0, 1]))).tolist() == [
            True,
            False,
            True,
        ]


class Chatty(zoo.Leavers):
    """Adds a "common" entry to all that it gives, and forbids action 5 by an attribute."""

    def __init__(self, first_masked=0):
        super().__init__(cut=False, uneven=False)
        self.first_masked = first_masked

    @property
    def action_masks(self):
        return {agent: [0, 1] for agent in self.agents} if self.time >= self.first_masked else None

    def step(self, actions):
        assert self.time < self.first_masked or set(actions.values()) == {6}
        return [each | {"common": 1} for each in super().step(actions)]


def test_a_common_key_is_no_agents_and_a_mask_is_obeyed_or_refused():
    assert api.evaluate("random", game=Chatty, games=9)["players"][0]["mean"] == pytest.approx(16 / 3)
    with pytest.raises(SparringError, match="mask after a step"):
        api.evaluate("random", game=lambda: Chatty(first_masked=1), games=3)


def test_a_registered_id_names_an_environment():
    assert seeded_env("pettingzoo:classic/tictactoe-v3", 1).spec.encoding().action.count == 9
    with pytest.raises(SparringError, match=r"Did you mean 'classic/tictactoe.v3'"):
        seeded_env("pettingzoo:classic/tictacto-v3", 1)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_request_may_be_the_observation_as_pettingzoo_gave_it(is_nested):
    shown = {"observation": np.zeros((3, 3, 2)).tolist(), "action_mask": [0] * 8 + [1]}
    assert (
        api.load_bot("random", game=TIC_TAC_TOE).move({"observation": shown} if is_nested else shown)["move"]
        == 8
    )
