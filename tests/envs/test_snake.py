import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import api
from sparring.core.errors import SparringError
from sparring.envs.snake import encodings
from sparring.envs.snake.game import Snake

STEPS = [(-1, 0), (1, 0), (0, 1), (0, -1)]


def board(states):
    return encodings.planes(states, states["size"][0])[0, :, :, 0]


def find(plane, value):
    return {tuple(cell) for cell in np.argwhere(plane == value).tolist()}


@given(st.integers(2, 7), st.integers(0, 2**32))
def test_games_agree_with_plain_rules(size, seed):
    game, rng = Snake(size, patience=12), np.random.default_rng(seed)
    states, hunger = game.start(np.uint64([seed])), 0
    snake = list(find(board(states), 1))
    while True:
        (fruit,) = find(board(states), 2)
        assert (find(board(states), 1), find(board(states), 3)) == ({snake[0]}, set(snake[1:]))
        move = game.baselines["greedy"].act({"game_state": states}, rng).action
        move = move if rng.random() < 0.9 else rng.integers(4, size=1)
        head = (snake[0][0] + STEPS[move[0]][0], snake[0][1] + STEPS[move[0]][1])
        dead, ate = head in snake or not all(0 <= each < size for each in head), head == fruit
        snake, hunger = ([head, *snake], 0) if ate else ([head, *snake[:-1]], hunger + 1)
        outcome = game.play(states, move)
        expected = (ate, dead or len(snake) == size**2, hunger == 12 and not dead)
        assert (outcome.reward[0, 0], outcome.terminated[0], outcome.truncated[0]) == expected
        if any(expected[1:]):
            return


def test_a_full_board_is_a_win():
    game = Snake(4)
    tour = ["1112", "3200", "3112", "3000"]  # Each cell's move, by [y][x], on a closed tour.
    states, fruits = game.start(np.uint64([1])), 0
    for _ in range(16 * 15):
        x, y = divmod(states["head"][0], 4)
        outcome = game.play(states, np.int32([int(tour[y][x])]))
        fruits += outcome.reward[0, 0]
        if outcome.terminated[0] or outcome.truncated[0]:
            break
    assert (fruits, outcome.terminated[0], find(board(states), 0)) == (15, True, set())


def test_the_tail_kills_though_it_is_about_to_move():
    game = Snake(4)
    states = game.read_request({"snake": [[0, 0], [1, 0], [1, 1], [0, 1]], "fruit": [3, 3]})
    assert game.play(states, np.int32([2])).terminated[0]


def test_starts_are_uniform():
    states = Snake(3).start(np.arange(36_000, dtype=np.uint64))
    counts = np.bincount(9 * states["head"] + states["fruit"], minlength=81).reshape(9, 9)
    assert not counts.diagonal().any() and np.abs(counts[~np.eye(9, dtype=bool)] - 500).max() < 90


def test_the_head_view_and_its_turns_do_not_depend_on_the_boards_rotation():
    game, cells, views = Snake(8), [[3, 2], [3, 3], [4, 3], [5, 3], [1, 6]], []
    for _ in range(4):
        states = game.read_request({"snake": cells[:-1], "fruit": cells[-1]})
        after = states.repeat(3)
        game.play(after, game.encodings[1].to_moves(after, np.arange(3)))
        views.append(encodings.head_views(np.concatenate([states, after])))
        cells = [[7 - y, x] for x, y in cells]
    np.testing.assert_array_equal(views, [views[0]] * 4)
    blocked = views[0][0, :121].reshape(11, 11)  # By cells ahead, then to the right; the head is at [5, 5].
    assert blocked[4, 5:8].all() and not blocked[6:8, 5].any() and blocked[8:].all()
    assert game.move_name(None, encodings.MOVE_OF_TURN[3, encodings.TURNS.index("turn right")]) == "right"


def test_the_baseline_answers_requests_and_beats_random():
    assert (
        api.load_bot("greedy", game="snake").move({"snake": [[5, 5], [5, 4]], "fruit": [5, 8]})["move"]
        == "down"
    )
    greedy, random = (
        api.evaluate(name, game="snake", games=200)["players"][0]["mean"] for name in ("greedy", "random")
    )
    assert greedy > 15 and random < 0.5


@pytest.mark.parametrize(
    ("snake", "message"),
    [
        ([], 'needs "snake"'),
        ([[0, 10]], "from 0 to 9"),
        ([[0, 0], [0, 2]], "has a gap"),
        ([[1, 1]], "on the fruit"),
    ],
)
def test_impossible_requests_are_explained(snake, message):
    with pytest.raises(SparringError, match=message):
        Snake().read_request({"snake": snake, "fruit": [1, 1]})
