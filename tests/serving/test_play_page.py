"""Whole games in headless Chromium. SPARRING_EVERY_SIZE plays each both by touch and by keyboard."""

import os
import random

import pytest

from tests.games import named
from tests.helpers import TIC_TAC_TOE, WHIST
from tests.serving.pages import SIZES, example, look, opened, settle, take_any

pytestmark = pytest.mark.slow
ANY = ("#table button:enabled:not(.quiet)",)
CARDS = ("#actions .primary:enabled", ".hand button:enabled:not([aria-pressed=true])", *ANY)
PARTS = ("button.line", ".nearby button:not(.quiet)", "#actions button:not(.quiet)", *ANY)
GAMES = {
    "big2": (None, "big2", CARDS),
    "connect4": ("random", "connect4", ANY),
    "witches": ("careful", "witches", CARDS),
    "chess": ("material", "chess", ("#actions button", ".target", ".square:enabled")),
    "durak": ("defensive", "durak", CARDS),
    "own": ("random", TIC_TAC_TOE, ANY),
    "hearts": ("random", example("hearts", "Hearts"), ANY),
    "pictures": ("random", "gymnasium:CartPole-v1", ANY),
    "azul": ("random", example("azul", "Azul"), PARTS),
    "love_letter": ("random", example("love_letter", "LoveLetter"), PARTS),
    "snake": ("greedy", "snake", (".way.best",)),
    "2048": ("random", example("game_2048", "Game2048"), ANY),
    "whist": ("random", WHIST, ANY),
    "batched": ("random", example("fast_tic_tac_toe", "TicTacToe"), ANY),
}
ROUNDS = [
    (kind, size)
    for at, kind in enumerate(GAMES)
    for size in (SIZES if os.environ.get("SPARRING_EVERY_SIZE") else [list(SIZES)[at % 2]])
]


@pytest.mark.parametrize(("kind", "size"), ROUNDS)
def test_a_whole_game_by_touch_or_by_keyboard(browser, request, kind, size):
    (player, game, selectors), rng, clicks = GAMES[kind], random.Random(0), 0
    options = {"game": game, "seat": 0, "game_arguments": {"size": 5} if kind == "snake" else None}
    with opened(browser, player or request.getfixturevalue("trained_run"), size, **options) as page:
        while settle(page):
            if clicks == {"own": 2, "big2": 2, "batched": 2, "love_letter": 1, "snake": 1}.get(kind, 5):
                page.click("#ask")
                page.wait_for_selector("#hint div")
                assert ("It expects" in page.inner_text("#hint")) == (player is None)
                look(page, kind)
            if kind == "snake":  # By the hints, as random steps die at once.
                page.keyboard.press("h")
                page.wait_for_selector(".best")
            take_any(page, rng, selectors, touch=size == "phone")
            clicks += 1
        assert (
            clicks > 2 and page.locator("#moves li").count() > 4 and page.locator("#scores dd").count() >= 1
        )
        assert page.inner_text("#series h2") == "Over 1 game"
        look(page, f"{kind}-end")


def test_snake_is_watched_to_its_end(browser):
    with opened(browser, "greedy", game="snake", game_arguments={"size": 6}) as page:
        assert not settle(page) and page.input_value("#seat") == "null"
        assert page.inner_text(".facts").split()[-1] == page.inner_text("#scores dd").lstrip("+") != "0"
        look(page, "snake-end")


def test_keys_alone_play_from_a_chosen_seat_and_a_reload_keeps_the_game(browser):
    with opened(browser, "random", game="chess") as page:
        settle(page)
        page.select_option("#seat", "Black")
        page.wait_for_selector("#moves li")
        assert settle(page) and page.get_attribute(".square", "data-key") == "h1"
        page.keyboard.press("h")
        page.wait_for_selector("#hint div")
        page.focus("[data-key=d7]")
        for key in ("ArrowLeft", "Enter", "ArrowUp", "ArrowUp", "Enter"):
            page.keyboard.press(key)
        page.wait_for_selector("#moves li:nth-child(3)")
        page.reload()
        assert settle(page) and page.inner_text("#moves li:nth-child(2)").endswith("e7\u2013e5")


def test_a_games_text_stays_text(browser):
    with opened(browser, "random", game=named("Markup")) as page:
        assert settle(page) and page.inner_text("pre").endswith("</pre><b>bold</b>")
        assert not page.query_selector("#scene img, #scene b")
