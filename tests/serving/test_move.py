import io
import json

import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.serving.lines import MOST_CHARACTERS, answer_lines
from tests.helpers import REQUEST

LINE = json.dumps(REQUEST)
LEGAL = {"pass", "6S", "7D", "7C", "8H", "9S", "TD", "JC", "QH", "AS", "2D"}


@pytest.fixture(scope="module")
def bot(trained_run):
    return api.load_bot(trained_run, greedy=True)


@pytest.fixture(scope="module")
def observed(trained_run):
    samples = json.loads((trained_run / "checkpoints" / "1024" / "samples.json").read_text())
    return {name: rows[0] for name, rows in samples["inputs"].items()}, samples["outputs"]


def answers(bot, data):
    written = io.StringIO()
    answer_lines(bot, io.BytesIO(data), written)
    return [json.loads(line) for line in written.getvalue().splitlines()]


def test_an_answer_has_every_legal_move_and_greedy_takes_the_likeliest(bot):
    answer = bot.move(REQUEST)
    assert set(answer["probabilities"]) == LEGAL
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
    assert answer["move"] == max(LEGAL, key=answer["probabilities"].get)
    assert isinstance(answer["value"], float)


def test_sampling_varies_and_a_seed_repeats_it(trained_run):
    first, again = (
        [each["move"] for each in api.load_bot(trained_run, seed=3).moves([REQUEST] * 30)] for _ in "12"
    )
    assert first == again and len(set(first)) > 3


def test_players_that_are_not_trained_answer_too():
    assert api.load_bot("greedy", game="big2").move(REQUEST)["move"] == "6S"
    answer = api.load_bot("random", game="big2").move(REQUEST)
    assert (answer["probabilities"], answer["value"]) == (pytest.approx(dict.fromkeys(LEGAL, 1 / 11)), None)


def test_an_observation_is_answered_with_the_action_itself(bot, observed):
    request, outputs = observed
    assert bot.move(request)["move"] == outputs["action"][0]


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("legal_mask", lambda mask: None, 'no "legal_mask"'),
        ("legal_mask", lambda mask: [0] * len(mask), "allows no action"),
        ("observation", lambda row: row[1:], "must have shape"),
        ("observation", lambda row: [*row[1:], [1]], "array of numbers"),
        ("observation", lambda row: ["1", *row[1:]], "array of numbers"),
        ("observation", lambda row: [float("nan"), *row[1:]], "not a finite uint8"),
        ("observation", lambda row: [256, *row[1:]], "not a finite uint8"),
        ("observation", lambda row: [2, *row[1:]], "only 0 and 1"),
    ],
)
def test_a_bad_observation_is_explained(bot, observed, field, change, message):
    with pytest.raises(SparringError, match=message):
        bot.move(observed[0] | {field: change(observed[0][field])})


def test_a_bad_line_gets_an_error_and_the_next_is_still_answered(bot):
    bad = [b"{", b"[1]", b"{}", b"[" * 100_000, b"\xff\x00", b"1" * 3 * MOST_CHARACTERS, b"9" * 5000]
    replies = answers(bot, b"".join(line + b"\n" + LINE.encode() + b"\n" for line in bad))
    assert [list(reply) for reply in replies] == [
        ["error", "line"],
        ["move", "probabilities", "value"],
    ] * len(bad)
    assert "at most" in replies[10]["error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_as_people_save_them(bot, encoding, ending):
    text = ending.join([LINE, "", " \t", f"\t{LINE.lower()} "])
    assert [reply["move"] for reply in answers(bot, text.encode(encoding))] == [bot.move(REQUEST)["move"]] * 2


def test_waiting_lines_share_a_call(bot, monkeypatch):
    sizes, moves = [], bot.moves
    monkeypatch.setattr(bot, "moves", lambda requests: sizes.append(len(requests)) or moves(requests))
    assert len(answers(bot, f"{LINE}\n".encode() * 100)) == 100
    assert sizes == [100]


def test_an_error_names_its_line():
    text = b'{"moves": []}\r\n\r\n# note\r\n{"moves": ["9"]}'
    answer_lines(api.load_bot("random", game="connect4"), io.BytesIO(text), answers := io.StringIO())
    assert [json.loads(each).get("line") for each in answers.getvalue().splitlines()] == [None, 3, 4]
