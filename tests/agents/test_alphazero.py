import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.strength import PERFECT
from sparring import api
from sparring.agents.replay import Replay
from sparring.arena.players import RandomPlayer
from sparring.assembly.config import configured
from sparring.core.errors import SparringError
from sparring.core.records import TERMINAL, Progress
from sparring.core.specs import ArraySpec
from sparring.envs.game_env import GameEnv
from sparring.search.methods import PUCT
from sparring.training.actor import Actor, LineUp
from sparring.training.gate import Gate
from tests.helpers import (
    TIC_TAC_TOE,
    TINY_CONNECT4,
    ScriptGame,
    actor_for,
    agent_and_env,
    restored_agent,
    run_with_bare_tensorflow,
    seeded_env,
    sparring,
)  # fmt: skip

GATED = [*TINY_CONNECT4, "Run.gate = @Gate()", "Gate.period = 2", "Gate.games = 6", "Gate.percent = 40"]


def whole_game_actor(env, policy, length):
    seats = env.spec.num_seats
    line_up = LineUp([policy], [0] * seats, [True] * seats)
    return Actor(env, line_up, length, np.random.SeedSequence(0), whole_games=True)


def test_whole_games_wait_for_their_end_and_each_row_has_every_seats_rewards():
    game = ScriptGame([(0, [1, 0, 0]), (1, [0, 2, 4]), (1, [8, 0, 0]), (2, [0, 0, 16]), (0, [32, 64, 0])])
    actor = whole_game_actor(GameEnv(game, 1), RandomPlayer(game.encodings[0].spec), length=3)
    assert not actor.collect(0).rollout.valid.any()
    rollout = actor.collect(1).rollout
    assert rollout.valid.tolist() == [True] * 5 + [False]
    assert rollout.successor[:5].tolist() == [4, 2, TERMINAL, TERMINAL, TERMINAL]
    assert rollout.rows["seat_rewards"][:5].tolist() == [
        [9, 2, 20],
        [2, 4, 0],
        [64, 16, 40],
        [16, 32, 64],
        [32, 64, 0],
    ]
    assert actor.collect(2).rollout.rows["observation"][:, 0].tolist() == [0, 1, 2, 3]


def test_the_replay_keeps_the_newest_rows_of_the_last_additions():
    def rows(first, count, width):
        numbers = np.arange(first, first + count)
        return {
            "bits": np.uint8(numbers[:, None] >> np.arange(9) & 1),
            "list": np.tile(numbers[:, None], width),
        }

    replay, twin = (Replay(10, 3, {"bits": ArraySpec((9,), "uint8", binary=True)}) for _ in range(2))
    for first, count, width, kept in [
        (0, 4, 1, 4),
        (4, 8, 3, 10),
        (12, 1, 2, 10),
        (13, 1, 1, 10),
        (14, 1, 1, 3),
    ]:
        replay.add(rows(first, count, width))
        twin.restore(replay.state())
        for each in (replay, twin):
            taken = each.take(each.oldest + np.arange(len(each)))
            np.testing.assert_equal(taken["bits"], rows(first + count - kept, kept, 1)["bits"])
    assert taken["list"].tolist() == [[12, 12, 0], [13, 0, 0], [14, 0, 0]]


@pytest.mark.slow
def test_training_goes_on_when_a_position_has_more_moves_than_any_before():
    bindings = [
        "Run.tables = 4",
        "Gumbel.simulations = 2",
        "ResidualMLP.width = 8",
        "WithReplacement.count = 1",
    ]
    with agent_and_env("chess_alphazero", *bindings) as (agent, env, _):
        actor, widths = actor_for(env, agent.explorer.policy, length=4), set()
        for _ in range(10):
            assert "loss" in agent.update(actor.collect(0).rollout, Progress())
            widths.add(agent.replay.take(np.arange(1))["moves"].shape[1])
    assert len(widths) > 1


@pytest.mark.slow
def test_a_mirrored_example_is_a_true_one():
    with agent_and_env("connect4_alphazero", *TINY_CONNECT4) as (agent, env, _):
        agent.update(actor_for(env, agent.explorer.policy, length=40).collect(0).rollout, Progress())
    index = np.arange(len(agent.replay))
    plain, shown = agent.replay.take(index), agent._batch(index)
    mirrored = (plain["moves"] != shown["moves"]).any(axis=1)
    assert 0.3 < mirrored.mean() < 0.7
    np.testing.assert_equal(shown["observation"][mirrored], plain["observation"][mirrored, :, ::-1])
    np.testing.assert_equal(shown["moves"][mirrored], (8 - plain["moves"][mirrored]) % 8)
    np.testing.assert_equal(shown["observation"][~mirrored], plain["observation"][~mirrored])


@pytest.mark.slow
def test_the_mirror_has_the_sources_settings_and_network_and_one_update_is_its_own():
    with configured("chess_alphazero_original", [], [], {}) as config:
        run, bound = config.run, config.bindings
    assert (run.games, run.rollout_games, run.whole_games, run.checkpoint_updates) == (450, 30, True, 1)
    assert run.gate == Gate(period=1, games=10, percent=55, draws_count_half=False, opening_moves=0)
    assert config.game.arguments == {"move_limit": 300}
    assert [bound[name] for name in ("PUCT.simulations", "Shuffled.epochs", "Shuffled.size")] == [
        "30",
        "2",
        "32",
    ]
    small = ["Run.tables = 1", "PUCT.simulations = 3", "game.move_limit = 12", "Shuffled.epochs = 1"]
    with agent_and_env("chess_alphazero_original", *small) as (agent, env, _):
        rollout = whole_game_actor(env, agent.explorer.policy, length=12).collect(0).rollout
    assert agent.contender.count_params() == 1_472_272
    search = PUCT(
        simulations=3, exploration=2**0.5, unvisited_drop=None, temperatures=((0, 1.0),), prove=False
    )
    assert agent.self_play == agent.play == search and search.reuse and not search.noise_share
    assert (agent.lam, agent.replay_updates, agent.clip_gradients([7])) == (1, 1, [7])
    spreads = [np.std(each) for each in agent.contender.get_weights() if each.ndim > 1 and each.size > 256]
    assert spreads == pytest.approx([0.01] * 6, rel=0.15)
    examples = agent._examples(rollout)
    mask, visits = (rollout.rows[name][rollout.valid] for name in ("legal_mask", "probabilities"))
    weights = {id(each): tf.Variable(each.numpy()) for each in agent.contender.trainable_weights}

    def block(x, layer, norm):
        x = (
            tf.nn.conv2d(x, weights[id(layer.kernel)], 1, "VALID")
            if x.ndim == 4
            else x @ weights[id(layer.kernel)]
        )
        mean, variance = tf.nn.moments(x + weights[id(layer.bias)], list(range(x.ndim - 1)))
        x = (x + weights[id(layer.bias)] - mean) / tf.sqrt(variance + 1e-3)
        return tf.nn.relu(x * weights[id(norm.gamma)] + weights[id(norm.beta)])

    def dense(x, layer):
        return x @ weights[id(layer.kernel)] + weights[id(layer.bias)]

    model = agent.contender
    with tf.GradientTape() as tape:
        x, stack = (
            tf.constant(examples["observation"].transpose(0, 2, 3, 1), tf.float32),
            model.reader.parts[0].picture.stack,
        )
        for first in range(0, 12, 3):
            x = block(x, stack[first], stack[first + 1])
        x, (narrow, wide) = x[:, 0, 0], model.value_tower.stack
        policy = tf.sigmoid(dense(block(x, *list(model.policy_tower.stack)[:2]), model.policy_head)) * mask
        policy /= tf.reduce_sum(policy, axis=1, keepdims=True)
        value = tf.tanh(
            dense(tf.nn.relu(dense(block(x, *list(narrow.stack)[:2]), wide.stack[0])), model.value_head)
        )
        loss = tf.reduce_mean((value[:, 0] - examples["target"][:, 0]) ** 2)
        loss -= tf.reduce_sum(visits * tf.math.log(policy + 1e-30)) / len(visits)
    gradients = tape.gradient(loss, weights)

    figures = agent.update(rollout, Progress())
    assert figures["loss"] == pytest.approx(float(loss), rel=1e-3)
    assert figures["gradient_norm"] == pytest.approx(
        float(tf.linalg.global_norm(list(gradients.values()))), rel=1e-2
    )
    bias, gradient = model.policy_head.bias, gradients[id(model.policy_head.bias)].numpy()
    clear = np.abs(gradient) > 1e-3  # Adam's first step is the learning rate, against the gradient.
    np.testing.assert_allclose(bias.numpy()[clear], -1e-3 * np.sign(gradient[clear]), rtol=1e-2)
    assert clear.sum() > 20 and stack[1].moving_variance.numpy().max() < 1


@pytest.mark.slow
def test_with_lambda_1_the_target_is_the_result_from_the_movers_side():
    with agent_and_env("connect4_alphazero", *TINY_CONNECT4, "AlphaZero.lam = 1") as (agent, env, _):
        rollout = whole_game_actor(env, agent.explorer.policy, length=43).collect(0).rollout
    first_table = rollout.rows["table"][rollout.valid] == 0
    stones = rollout.rows["observation"][rollout.valid][first_table, :, :, :2].sum(axis=(1, 2, 3))
    length = np.flatnonzero(np.append(stones, 0) == 0)[1]
    winner_first = [[1, -1], [-1, 1]] * 21
    assert length < 42
    np.testing.assert_allclose(
        agent._examples(rollout)["target"][first_table][:length][::-1], winner_first[:length], atol=1e-5
    )


@pytest.mark.parametrize(
    ("gate", "wins", "draws", "passes"),
    [
        (Gate(), 0, 100, False),
        (Gate(draws_count_half=False), 0, 100, False),
        (Gate(), 55, 0, True),
        (Gate(), 54, 1, False),
        (Gate(), 10, 90, True),
        (Gate(games=10, draws_count_half=False), 5, 5, False),
        (Gate(games=10, draws_count_half=False), 6, 0, True),
    ],
)
def test_the_gate_counts_in_whole_numbers(gate, wins, draws, passes):
    assert gate.passes(wins, draws) == passes


@pytest.mark.slow
def test_behind_a_gate_the_contender_learns_on_and_only_promotion_changes_the_best():
    with agent_and_env("connect4_alphazero", *TINY_CONNECT4) as (agent, env, _):
        contest, actor, start = (
            agent.contest(),
            actor_for(env, agent.explorer.policy, length=8),
            agent.best.get_weights(),
        )
        agent.update(first := actor.collect(0).rollout, Progress())
        again = actor_for(env, agent.explorer.policy, length=8).collect(0).rollout
    np.testing.assert_equal(again.rows["probabilities"], first.rows["probabilities"])  # The best plays on.
    np.testing.assert_equal(agent.best.get_weights(), start)
    assert not np.array_equal(agent.contender.get_weights()[0], start[0])
    contest.promote()
    np.testing.assert_equal(agent.best.get_weights(), agent.contender.get_weights())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "binding", "message"),
    [
        (
            "connect4_alphazero",
            "AlphaZero.replay_size = 1_000_000_000",
            r"[\d,]+ bytes.*AlphaZero.replay_size",
        ),
        (
            "connect4_alphazero",
            "Gumbel.simulations = 1_000_000",
            r"[\d,]+ bytes.*Gumbel.simulations or Run.tables",
        ),
        ("connect4_alphazero", "PUCT.temperatures = (1, 0)", "temperatures must be like"),
        ("connect4_alphazero", "AlphaZero.play = @PUCT", r"something like @PUCT\(\)"),
        ("alphazero", "Run.game = 'openspiel:kuhn_poker'", "search would peek"),
        ("witches_ppo", "Run.gate = @Gate()", "an agent with a contender"),
    ],
)
def test_what_cannot_work_is_refused_at_once(config, binding, message, tmp_path):
    with pytest.raises(SparringError, match=message):
        api.train(config, tmp_path, gin_bindings=[binding])


@pytest.fixture(scope="module")
def gated_run(tmp_path_factory):
    run_dir = tmp_path_factory.mktemp("gated") / "run"
    api.train("connect4_alphazero", run_dir, steps=6 * 128, gin_bindings=GATED, show_progress=False)
    return run_dir


@pytest.mark.slow
def test_a_resumed_run_ends_with_the_same_best_contender_replay_and_promotions(gated_run, tmp_path):
    copy = shutil.copytree(gated_run, tmp_path / "run")
    shutil.rmtree(copy / "checkpoints/768")  # Only the one before it still has its replay.
    api.train("connect4_alphazero", copy, steps=768, gin_bindings=[*GATED, "Run.evaluation_seconds = 0.01"])
    ours, theirs = (dict(np.load(run / "checkpoints/768/resume/arrays.npz")) for run in (copy, gated_run))
    np.testing.assert_equal(ours, theirs)
    logged = [[json.loads(line) for line in (run / "metrics.jsonl").open()] for run in (copy, gated_run)]
    promotions = [[line["gate/promotions"] for line in lines if "gate/wins" in line][-1] for lines in logged]
    assert promotions[0] == promotions[1] > 0


@pytest.mark.slow
def test_an_export_is_the_best_network_and_can_search(gated_run, tmp_path):
    run = shutil.copytree(gated_run, tmp_path / "run")
    shutil.rmtree(run / "checkpoints/768")  # Between two gates, the contender is not the best.
    model, env = api.export(run, tmp_path / "export"), seeded_env("connect4", 3)
    agent = restored_agent(run, "connect4_alphazero", GATED)
    rows = env.observe(agent.explorer.policy.view._replace(game_state=False), env.turns)
    rows["legal_mask"][:, 2] = False
    steps = run_with_bare_tensorflow(model, {name: each[None] for name, each in rows.items()}, tmp_path)
    outputs = {name: each[0] for name, each in steps.items()}
    np.testing.assert_allclose(outputs["seat_values"], agent.best(rows).seat_values, atol=1e-5)
    assert not np.allclose(outputs["seat_values"], agent.contender(rows).seat_values, atol=1e-5)
    assert not outputs["probabilities"][:, 2].any()

    requests = '{"moves": ["4", "4", "5", "5"]}\n{"moves": ["1", "2", "1", "2", "1"]}\n{"observation": []}\n'
    answers = [
        json.loads(line)
        for line in sparring("move", model, "--simulations=3000", stdin=requests).stdout.splitlines()
    ]
    assert answers[0]["move"] in "36" and answers[0]["value"] == 1 and answers[1]["move"] == "1"
    assert "game's own form" in answers[2]["error"]
    alone, searching = (api.evaluate(model, "random", games=60, simulations=count) for count in (0, 100))
    assert alone["players"][0]["mean"] < 0.7 < searching["players"][0]["mean"]
    with pytest.raises(SparringError, match="need a trained bot"):
        api.evaluate("minimax", game="connect4", simulations=5)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "least", "most"), [("@Linear()", 0, 0.05), (0, 0.5, 1)])
def test_the_network_alone_learns_tic_tac_toe_and_a_frozen_one_does_not(rate, least, most, tmp_path):
    game, steps = TIC_TAC_TOE.replace("/tic", "/fast_tic"), 40_000 if rate else 1
    bindings = [f"AlphaZero.learning_rate = {rate}", "Run.evaluation_seconds = None"]
    api.train("alphazero", tmp_path, game=game, steps=steps, gin_bindings=bindings, show_progress=False)
    result = api.evaluate(tmp_path, PERFECT, game=TIC_TAC_TOE, games=400, greedy=True)
    assert least <= result["players"][0]["loss_rate"] <= most


@pytest.mark.slow
@pytest.mark.parametrize("game", ["openspiel:tic_tac_toe", "python:tests/search/test_search.py:Nim"])
def test_the_general_config_takes_a_board_and_three_seats(game, tmp_path):
    bindings = [
        "Run.tables = 8",
        "Run.evaluation_games = 6",
        "game.move_limit = 4",
        *["game.seats = 3"] * ("Nim" in game),
    ]
    assert api.train("alphazero", tmp_path, game=game, steps=128, gin_bindings=bindings)["evaluation"]
    answer = api.load_bot(tmp_path, simulations=20).move({"moves": []})
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
