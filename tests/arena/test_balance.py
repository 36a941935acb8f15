import pytest

from benchmarks.planted import GAME
from sparring import api
from tests.helpers import sparring

GOLDEN = "class Golden:\n    def act(self, observation, legal_mask): return 2\n"


def test_a_planted_edge_is_found_and_told_from_a_fair_setting(tmp_path):
    result = api.balance("random", game=GAME, versus={"edge": 0.1}, games=4000, report_dir=tmp_path)
    assert not result["findings"] and "does not clearly beat random" in result["cautions"][0]
    low, high = result["versus"]["seats"][0]["advantage_ci95"]
    assert 0 < low < 0.05 < high and "Seat 0 has an advantage" in result["versus"]["findings"][0]
    assert "Seat 0's advantage goes from" in result["differences"][0]
    assert result["draws"] == pytest.approx(146 / 1296, abs=0.02) and result["length"]["mean"] == 4
    assert result["against_random"]["luck"] == pytest.approx(1, abs=0.01)  # The doors are alike.
    assert (tmp_path / "balance.html").read_text().count("<img") == 2


def test_a_fair_game_seldom_raises_an_alarm():
    assert (
        sum(bool(api.balance("random", game=GAME, games=100, seed=each)["findings"]) for each in range(40))
        <= 5
    )


@pytest.mark.slow
def test_search_finds_the_move_that_is_always_best_and_who_leads_at_half_time():
    result = api.balance("mcts", game=GAME, game_arguments={"gold": 3}, games=60, simulations=150)
    assert [each["move"] for each in result["moves"]["always"]] == ["gold"] and not result["cautions"][1:]
    assert result["comebacks"]["by"] == "the player's estimate" and 0.05 < result["comebacks"]["rate"] < 0.4
    assert result["against_random"]["skill"] > 0.2


def test_a_bot_is_told_when_its_rules_differ_and_names_stay_text(tmp_path):
    result = api.balance("bot:connect4", game_arguments={"move_limit": 9}, games=8)
    assert "was trained on other rules" in result["cautions"][0]
    (player := tmp_path / "<b>.py").write_text(GOLDEN)
    done = sparring(
        "balance", f"python:{player}:Golden", f"--game={GAME}", "--games=50", f"--report_dir={tmp_path}"
    )
    assert "Nearly always chosen when legal: gold (200 of 200)" in done.stdout
    assert "<b>" not in (tmp_path / "balance.html").read_text()


def test_a_slow_study_keeps_the_games_that_timed_it(monkeypatch):
    monkeypatch.setattr("sparring.api.balancing._USUAL_SECONDS", 1e-9)
    assert api.balance("random", game=GAME) == api.balance("random", game=GAME, games=64)
