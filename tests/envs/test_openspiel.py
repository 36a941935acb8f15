import numpy as np
import pyspiel
import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.core.records import View
from tests.helpers import seeded_env


def test_chance_deals_by_its_probabilities_and_only_the_critic_sees_the_other_card():
    env = seeded_env("openspiel:kuhn_poker", 6000)
    rows = env.observe(View("default", critic_view=True), env.turns)
    own, other = rows["observation"][:, 2:5].argmax(axis=1), rows["critic_view"][:, 2:5].argmax(axis=1)
    deals = np.bincount(3 * own + other, minlength=9).reshape(3, 3)
    np.testing.assert_allclose(deals, 1000 * (1 - np.eye(3)), atol=100)
    assert len(np.unique(rows["observation"], axis=0)) == 3


def test_a_simultaneous_move_is_not_shown_to_the_other_seat():
    env = seeded_env("openspiel:matrix_rps", 3)
    env.step(np.int32([0, 1, 2]))
    assert env.spec.hidden_information and (env.turns.seat == 1).all()
    assert len(np.unique(env.observe(View("default"), env.turns)["observation"], axis=0)) == 1
    assert env.step(np.int32([0, 0, 0])).reward.tolist() == [[0, 0], [1, -1], [-1, 1]]


def test_a_board_is_shown_as_planes_with_one_more_for_each_seat():
    env, state = (
        seeded_env("openspiel:connect_four", 1),
        pyspiel.load_game("connect_four").new_initial_state(),
    )
    env.step(np.int32([3]))
    planes = env.observe(View("default"), env.turns)["observation"][0]
    assert planes[:3].ravel().tolist() == state.child(3).observation_tensor(1)
    assert planes[3:].mean(axis=(1, 2)).tolist() == [0, 1]


def test_parameters_come_from_the_name_or_from_bindings():
    assert seeded_env("openspiel:kuhn_poker(players=3)", 1).spec.num_seats == 3
    assert seeded_env("openspiel:kuhn_poker", 1, players=4).spec.num_seats == 4


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("kuhn_pokr", "'kuhn_poker'"),
        ("kuhn_poker(x=1)", "Unknown parameter"),
        ("mfg_garnet", "mean-field"),
        ("crossword", "ObservationTensorShape"),
    ],
)
def test_mistakes_are_explained_once(game, message, capfd):
    with pytest.raises(SparringError, match=message):
        api.check(f"openspiel:{game}")
    assert not capfd.readouterr().err


def test_requests_use_openspiels_names_for_moves_and_for_chance():
    answer = api.load_bot("random", game="openspiel:tic_tac_toe").move({"moves": ["x(1,1)", "O(0, 0)"]})
    assert len(answer["probabilities"]) == 7 and "x(2,2)" in answer["probabilities"]
    pig = api.load_bot("random", game="openspiel:pig")
    assert set(pig.move({"moves": ["roll", "Roll 3"]})["probabilities"]) == {"roll", "stop"}
    with pytest.raises(SparringError, match="Chance is to move"):
        pig.move({"moves": ["roll"]})
    with pytest.raises(SparringError, match="cannot say what the mover knows"):
        api.load_bot("random", game="openspiel:kuhn_poker").move({"moves": []})


@pytest.mark.parametrize("game", ["negotiation", "bridge_uncontested_bidding"])
def test_the_seed_deals_a_game_that_samples_its_own_chance(game):
    def deals(seed, **arguments):
        env = seeded_env(f"openspiel:{game}", 4, seed, **arguments)
        return env.observe(View("default"), env.turns)["observation"].tolist()

    assert deals(1) == deals(1) != deals(2)
    assert deals(1, rng_seed=7) == deals(2, rng_seed=7)
    game = f"zerosum(game={game}())"
    assert deals(1) == deals(1) != deals(2)


@pytest.mark.parametrize(
    "game", ["python_tic_tac_toe", "open_spiel.python.games.kuhn_poker:python_kuhn_poker"]
)
def test_a_game_that_is_written_in_python_keeps_the_rules(game):
    assert api.check(f"openspiel:{game}", games=3)["games"] == 3
