"""Whole games by clicks in headless Chromium. SPARRING_SCREENSHOTS names a folder for pictures of them."""

import os
import random
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from sparring import api
from tests.games import named
from tests.helpers import TIC_TAC_TOE
from tests.serving.servers import running

pytestmark = pytest.mark.slow
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
OFFLINE += ["--no-first-run", "--disable-gpu", "--no-proxy-server"]
SIZES = {"phone": (375, 740), "laptop": (1280, 760)}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        assert not os.environ.get("SPARRING_NEEDS_BROWSER")
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@contextmanager
def opened(browser, player, **options):
    with running(api.play, player, seed=3, **options) as address, browser.new_page() as page:
        problems = []
        page.on(
            "console", lambda message: message.type in ("error", "warning") and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((address, "data:")) or problems.append(request.url),
        )
        page.set_default_timeout(120_000)
        page.goto(address)
        page.select_option("#pace", "instant")
        yield page
        assert not problems and page.is_hidden("#error")


def settle(page):
    """Waits for the person's turn or the end, and says whether the game goes on."""
    page.wait_for_selector("#table[aria-busy=false] #status:text-matches('^Your move|win|draw|over')")
    return page.is_hidden("#result")


def look(page, name):
    for size, (width, height) in SIZES.items():
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("SPARRING_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{size}.png", full_page=True)


def click_any(page, rng, *selectors):
    """Clicks one of what the first selector that finds anything finds."""
    found = next(each for each in map(page.query_selector_all, selectors) if each)
    box = rng.choice(found).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


CARDS = (
    "#actions .primary:enabled",
    ".hand button:enabled:not([aria-pressed=true])",
    "#actions button:enabled",
)
GAMES = {
    "big2": (None, "big2", CARDS),
    "witches": ("careful", "witches", CARDS),
    "durak": ("defensive", "durak", CARDS),
    "connect4": ("random", "connect4", (".column:enabled",)),
    "chess": ("material", "chess", ("#actions button", ".target", ".square:enabled")),
    "own": ("random", TIC_TAC_TOE, ("#actions button",)),
    "pictures": ("random", "gymnasium:CartPole-v1", ("#actions button",)),
}


@pytest.mark.parametrize("kind", GAMES)
def test_a_whole_game_by_clicks(browser, request, kind):
    (player, game, selectors), rng, clicks = GAMES[kind], random.Random(0), 0
    with opened(browser, player or request.getfixturevalue("trained_run"), game=game, seat=0) as page:
        page.set_viewport_size({"width": 1280, "height": 760})
        while settle(page):
            if clicks == (2 if kind in ("own", "big2") else 5):
                page.click("#ask")
                page.wait_for_selector("#hint progress")
                assert ("It expects" in page.inner_text("#hint")) == (player is None)
                look(page, kind)
            click_any(page, rng, *selectors)
            clicks += 1
        assert (
            clicks > 2 and page.locator("#moves li").count() > 4 and page.locator("#scores dd").count() >= 1
        )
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
        page.wait_for_selector("#hint progress")
        page.focus("[data-key=d7]")
        for key in ("ArrowLeft", "Enter", "ArrowUp", "ArrowUp", "Enter"):
            page.keyboard.press(key)
        page.wait_for_selector("#moves li:nth-child(3)")
        page.reload()
        assert settle(page) and page.inner_text("#moves li:nth-child(2)").endswith("e7e5")


def test_a_games_text_stays_text(browser):
    with opened(browser, "random", game=named("Markup")) as page:
        assert settle(page) and page.inner_text("pre").endswith("</pre><b>bold</b>")
        assert not page.query_selector("#scene img, #scene b")
