import json
import logging
import re

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from examples.game_2048 import Game2048
from sparring import api
from sparring.api.rules import OWNER, Cards, Deck, Flag, Rules, Seat, Zone
from sparring.arena.recorder import Recorder
from sparring.arena.tables import Tables
from sparring.assembly import auto
from sparring.core.errors import SparringError
from sparring.core.pointers import address_of
from sparring.core.records import TERMINAL
from sparring.core.sparse import Evaluator, evaluate
from sparring.core.specs import GameId
from sparring.core.stepper import Packing
from sparring.search import shallow
from tests.helpers import agent_and_env
from tests.search.dice import DeclaredHeap, Heap, expectimax

pytestmark = pytest.mark.slow
SMALL = ["Run.tables = 16", "Run.evaluation_seconds = None", "ValueNetwork.width = 32", "TD.batch_size = 64"]


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")


CENTRED = ["ValueNetwork.centred = True"]


def played(agent, env, steps):
    seats = np.zeros((env.num_tables, env.spec.num_seats), int)
    recorder = Recorder(seats == 0, 1000)
    env.reset(np.arange(env.num_tables, dtype=np.uint64))
    tables = Tables(env, [agent.explorer.policy], seats, np.random.default_rng(0), recorder)
    for _ in range(steps):
        tables.step()
    return recorder.rollout()


def values_of(evaluator, packed, seats, are_before_chance):
    record, values = evaluator.record[0], np.zeros((len(packed), evaluator.record["seats"][0]))
    for row, (seat, flag) in enumerate(zip(seats.tolist(), are_before_chance.tolist(), strict=True)):
        evaluate(record, address_of(packed[row]), seat, int(flag), values[row])
    return values + record["centre"] * record["are_rivals"]


@pytest.mark.parametrize(
    ("game", "bindings"),
    [
        ("openspiel:backgammon", []),
        ("connect4", ["ValueNetwork.hidden = 0"]),
        (Heap, []),
        (Game2048, []),
        (Heap, CENTRED),
        ("openspiel:backgammon", CENTRED),
    ],
)
def test_numba_and_numpy_give_the_values_that_keras_does(game, bindings):
    with agent_and_env("td", "Run.tables = 4", *bindings, game=game) as (agent, env, _):
        rng, model, seats = np.random.default_rng(0), agent.model, env.spec.num_seats
        model.load_weights([each + np.float32(rng.normal(0, 0.02, each.shape)) for each in model.weights()])
        examples = agent._examples(played(agent, env, 12))[0]
    packing, network, viewers = Packing(agent.spec), model.sparse(), examples["seat"]
    inputs = {name: tf.constant(array) for name, array in examples.items()}
    expected = model.serve(inputs)["seat_values"].numpy()
    by_seat = values_of(
        Evaluator(network, packing, seats), packing.packed(examples), viewers, examples["before_chance"]
    )
    actual = np.take_along_axis(by_seat, (viewers[:, None] + np.arange(seats)) % seats, axis=1)
    np.testing.assert_allclose(actual, expected, atol=1e-4 * network.traits.reach)
    assert expected.std() > 0.01 * network.traits.reach
    if game == "connect4":
        np.testing.assert_allclose(
            shallow._values(network, packing.entries(examples), viewers), expected[:, 0], atol=1e-4
        )
    if not network.traits.is_bounded:
        model.network.rescale(tf.constant(3 * network.traits.reach))
        np.testing.assert_allclose(
            model.serve(inputs)["seat_values"], expected, atol=1e-4 * network.traits.reach
        )


@pytest.mark.parametrize("game", [Heap, "openspiel:pig(winscore=8,players=3)"])
def test_the_targets_are_lambda_returns_along_each_table(game):
    with agent_and_env("td", "Run.tables = 3", "TD.exploring_share = 0.5", game=game) as (agent, env, _):
        rollout = played(agent, env, 40)
    rows, lam, following = rollout.rows, agent.lam, rollout.successor
    assert ((following == TERMINAL) | (following == np.arange(len(following)) + 3)).all()

    def after(row):
        """The return of the move that was made."""
        return rows["seat_rewards"][row] + (0 if following[row] == TERMINAL else target(following[row]))

    def target(row):
        return rows["best"][row] + (lam * (after(row) - rows["chosen"][row]) if rollout.valid[row] else 0)

    valid = np.flatnonzero(rollout.valid)
    own = [(row, target(row)) for row in valid if not rows["stops"][following == row].any()]
    stopped = [(row, after(row) - rows["gain"][row]) for row in valid if rows["stops"][row]]
    expected = [np.roll(values, -rows["viewer"][row]) for row, values in own + stopped]
    np.testing.assert_allclose(agent._examples(rollout)[0]["target"], expected, atol=1e-4)
    assert bool(stopped) == (game is not Heap) and (rows["best"] != rows["chosen"]).any()


def errors(bot, seats):
    """Of its values, from one to five stones."""
    answers = [
        bot.move({"state": {"stones": stones, "seat": 0, "points": [0] * seats}}) for stones in range(1, 6)
    ]
    exact = [max(each[0] for each in expectimax(seats, stones).values()) for stones in range(1, 6)]
    return np.abs(np.array([each["value"] for each in answers]) - exact)


@pytest.fixture(scope="module")
def heap_run(tmp_path_factory):
    run_dir = tmp_path_factory.mktemp("td") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARRING_PLAIN", "1")
        bindings = [
            *SMALL,
            "game.seats = 1",
            "TD.reuse = 16",
            "TD.exploring_share = 0.3",
            "TD.exploring_noise = 1",
        ]
        api.train("td", run_dir, game=DeclaredHeap, steps=4096, gin_bindings=bindings, show_progress=False)
    return run_dir


def test_the_penalty_is_on_the_weights_that_features_do_not_share():
    with agent_and_env("td", "Run.tables = 4", "TD.penalty = 0.5", game="connect4") as (agent, env, _):
        examples = agent._examples(played(agent, env, 4))[0]
    network, batch = agent.model.network, {name: tf.constant(array) for name, array in examples.items()}
    network.shared.assign(tf.ones_like(network.shared))
    loss = agent.loss(batch | {"share": tf.zeros(len(examples["seat"]))})["loss"]
    assert 1 < float(loss) == pytest.approx(0.5 * np.sum(network.own.numpy() ** 2), rel=1e-4)


def test_it_learns_the_values_of_a_game_with_dice(heap_run, tmp_path):
    bindings = [*SMALL, "game.seats = 1", "TD.learning_rate = 0"]
    api.train("td", tmp_path, game=DeclaredHeap, steps=256, gin_bindings=bindings, show_progress=False)
    learned, control = (
        errors(api.load_bot(each, game=DeclaredHeap, seed=0), 1) for each in (heap_run, tmp_path)
    )
    assert learned.mean() < 1 < 2 < control.mean()


def test_an_app_can_pick_moves_as_the_card_says(heap_run, tmp_path):
    folder = api.export(heap_run, tmp_path / "heap", format="tflite", game=DeclaredHeap, games=4)
    card = (folder / "README.md").read_text()
    assert "## Picking a move" in card and '["value"]' in card and "leave it undone" not in card
    bot = api.load_bot(folder, game=DeclaredHeap)
    game, state = bot._game, {"state": {"stones": 5, "seat": 0, "points": [0]}}
    states = game.read_request(state).repeat(2)
    gains = game.play(states, np.arange(2)).reward[:, 0]
    inputs = {"observation": game.encodings[0].observe(states, np.zeros(2, int))["observation"]}
    serve = Interpreter(str(folder / "model.tflite")).get_signature_runner()
    worth = gains + serve(**inputs, seat=np.zeros(2, np.int32), before_chance=np.zeros(2, bool))["value"]
    assert [bot.move(state)["values"][move] for move in ("one", "two")] == pytest.approx(worth, abs=1e-3)

    with pytest.raises(SparringError, match=r"looks ahead with the rules.*not an observation"):
        bot.move({"observation": inputs["observation"][0].tolist(), "legal_mask": [True] * 3})
    deeper = api.load_bot(folder, game=DeclaredHeap, simulations=2000).move(state)
    assert deeper["line"][0] == deeper["move"]


class CountedHeap(DeclaredHeap):
    is_new = Flag()


def test_a_bot_plays_on_and_is_started_from_when_a_field_is_added(heap_run, tmp_path):
    changed = type("DeclaredHeap", (CountedHeap,), {})
    state = {"stones": 5, "seat": 0, "points": [0]}
    before = api.load_bot(heap_run, game=DeclaredHeap).move({"state": state})["values"]["two"]
    bindings = [*SMALL, "game.seats = 1", "TD.learning_rate = 0"]
    api.train(
        "td", tmp_path, game=changed, steps=1, start_from=heap_run, gin_bindings=bindings, show_progress=False
    )
    for player in (heap_run, tmp_path):
        answer = api.load_bot(player, game=changed, allow_changes=True).move(
            {"state": state | {"is_new": True}}
        )
        assert answer["values"]["two"] == pytest.approx(before, abs=1e-3)


def test_a_resumed_run_is_the_unbroken_one(tmp_path):
    def train(folder, steps):
        bindings = [*SMALL, "TD.learning_rate = 1e-3", "TD.nodes = 50", "TD.shards = 2"]
        api.train(
            "td", tmp_path / folder, game="connect4", steps=steps, gin_bindings=bindings, show_progress=False
        )
        return dict(np.load(tmp_path / folder / "checkpoints" / str(steps) / "values.npz"))

    first = train("broken", 256)
    np.testing.assert_equal(resumed := train("broken", 512), train("whole", 512))
    assert (first["kernel"] != resumed["kernel"]).any()


@pytest.mark.parametrize(
    ("game", "cause"), [("big2", "hidden information"), ("gymnasium:CartPole-v1", "needs the game's rules")]
)
def test_it_names_the_config_for_a_game_that_it_cannot_take(game, cause):
    with pytest.raises(SparringError, match=f"{cause}.*config ppo"):
        api.describe_config("td", game=game)


@pytest.mark.parametrize(
    ("game", "config", "opponent"),
    [
        ("gymnasium:CartPole-v1", "ppo", False),
        ("openspiel:leduc_poker", "ppo", True),
        ("openspiel:blackjack", "ppo", False),
        ("openspiel:backgammon", "td", True),
        ("snake", "td", False),
    ],
)
def test_auto_chooses_by_the_kind_of_game(game, config, opponent):
    choice = auto.choose(GameId(game), 10, None, 2)
    assert choice.bindings.startswith(f"include '{config}.gin'")
    assert bool(re.search(r"evaluation_opponent = 'mcts@simulations=\d+'", choice.bindings)) == opponent


class Debts(Rules):
    """Each seat may put off the end, at which both pay."""

    num_seats = 2
    moves = ["wait", "draw"]  # noqa: RUF012
    stock = Cards(Deck(rank=100), hand=Zone(per_seat=True, seen_by=OWNER))
    turn = Seat()

    def mover(self):
        return self.turn

    def legal_moves(self):
        return ["wait", "draw"]

    def play(self, move):
        if move == "draw":
            self.stock.deal(self.hand[self.turn])
        self.turn = 1 - self.turn

    def is_over(self):
        return not self.stock

    def scores(self):
        return [-len(hand) if self.is_over() else 0 for hand in self.hand]


@pytest.mark.parametrize(
    ("game", "is_fitted"),
    [(f"python:{__file__}:Debts", True), ("durak", False), ("python:examples/hearts.py:Hearts", False)],
    ids=["debts", "one loser", "early rewards"],
)
def test_auto_fits_ppo_to_late_rewards_and_to_games_that_all_lose(game, is_fitted):
    bindings = api.describe_config("auto", game=game)
    assert ("Run.rollout_length = 128" in bindings) == is_fitted
    assert ("PPO.move_cost = @" in bindings) == is_fitted


def test_auto_says_what_it_chose_and_never_chooses_again(tmp_path, monkeypatch, caplog):
    def train(steps):
        bindings = ["TD.lam = 0.5", "Run.evaluation_games = 3"]
        return api.train("auto", tmp_path, game=Heap, steps=steps, gin_bindings=bindings, show_progress=False)

    with caplog.at_level(logging.INFO, "sparring"):
        assert train(256)["evaluation"]["opponent"].startswith("mcts@")
    assert re.fullmatch("auto chose TD.*\nThe game hides nothing but chance.*", caplog.messages[0])
    before = json.loads((tmp_path / "run.json").read_text())["bindings"]
    monkeypatch.setattr(auto, "choose", None)
    assert train(512)["steps"] == 512
    assert json.loads((tmp_path / "run.json").read_text())["bindings"] == before | {"Run.steps": "512"}
    assert (before["Run.agent"], before["TD.lam"]) == ("@TD", "0.5")
