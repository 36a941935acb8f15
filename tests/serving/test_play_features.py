"""What a person must be able to follow and do on the play page, in headless Chromium."""

import json
import random
import re
from urllib.parse import urlsplit

import pytest

from sparring import api
from tests.declared import games as declared
from tests.helpers import TIC_TAC_TOE, WHIST
from tests.serving.pages import example, labels, look, middle, moves, opened, settle, tab, take_any
from tests.serving.servers import running

pytestmark = pytest.mark.slow
HAND = ".hand button:enabled"


def own_moves(page):
    return [each for each in moves(page) if each.startswith("You")]


def press(page, selector):
    page.focus(selector)
    page.keyboard.press("Enter")
    return settle(page)


@pytest.mark.parametrize(
    ("game", "title"),
    [("witches", "{} took the trick"), (example("hearts", "Hearts"), "last trick, then {}")],
)
def test_a_trick_lies_in_the_order_played_and_stays_when_it_is_taken(browser, game, title):
    with opened(browser, "random", game=game) as page:
        while settle(page) and "Pass two" in page.inner_text(".felt"):
            press(page, HAND)
        passed = 8 * (game == "witches")
        for number in range(5):
            settle(page)
            made = [re.match(r"(You|Seat \d) (.*)", each).groups() for each in moves(page)[passed:]]
            last, current = made[4 * number - 4 : 4 * number] if number else [], made[4 * number :]
            for selector, plays in ((".current", current), (".swept", last)):
                assert labels(page, f"{selector} .card") == [card for _, card in plays]
                names = page.locator(f"{selector} small").all_text_contents()
                assert names == [who + " led" * (not at) for at, (who, _) in enumerate(plays)]
            if last:
                assert page.inner_text(".swept figcaption") == title.format(
                    current[0][0] if current else "You"
                )
            press(page, HAND)


def test_each_defence_lies_on_its_attack(browser):
    with opened(browser, "aggressive", game="durak") as page:
        rng, most = random.Random(1), 0
        while settle(page) and most < 3:
            cards = [card for each in moves(page) if " of " in (card := re.sub(r"You |Seat \d ", "", each))]
            pairs = page.eval_on_selector_all(
                ".current .pair", "all => all.map(pair => [...pair.children].map(card => card.ariaLabel))"
            )
            count, most = sum(map(len, pairs)), max(most, len(pairs))
            lying = cards[len(cards) - count :]
            assert pairs == [lying[at : at + 2] for at in range(0, count, 2)]
            take_any(page, rng, (HAND, "#actions button"))
        assert most >= 3


def test_a_duplicated_tab_has_a_game_of_its_own(browser):
    with opened(browser, "random", game="connect4") as page:
        settle(page)
        press(page, "[data-key='4']")
        with page.expect_popup() as popup:
            page.evaluate("open(location.href)")  # Like a duplicate, it inherits the session's storage.
        twin, before = popup.value, moves(page)
        twin.wait_for_selector("#moves li")
        assert settle(twin) and moves(twin) == before
        press(twin, "[data-key='1']")
        twin.on("dialog", lambda dialog: dialog.accept())
        twin.click("#new")
        twin.wait_for_selector("#moves li", state="detached")
        press(page, "[data-key='7']")
        assert own_moves(page) == ["You Column 4", "You Column 7"]


def test_the_game_goes_on_when_the_network_or_the_server_is_back(browser):
    server = running(api.play, "random", game="witches", game_arguments={"passing": False})
    with tab(browser, address := server.__enter__(), strict=False) as page:
        settle(page)
        page.context.set_offline(True)
        page.click(HAND)
        assert "does not answer" in page.wait_for_selector("#error").inner_text()
        page.context.set_offline(False)
        assert settle(page) and page.is_hidden("#error") and len(own_moves(page)) == 1

        held, before = labels(page, ".hand .card"), moves(page)
        server.__exit__(None, None, None)
        page.focus(HAND)
        page.keyboard.press("Enter")
        page.wait_for_selector("#error")
        with running(
            api.play, "random", game="witches", game_arguments={"passing": False}, port=urlsplit(address).port
        ):
            assert settle(page) and page.is_hidden("#error") and moves(page)[: len(before)] == before
            assert len(own_moves(page)) == 2 and set(labels(page, ".hand .card")) < set(held)


def test_a_move_whose_answer_is_lost_is_made_once(browser):
    with opened(browser, "random", game="connect4", strict=False) as page:
        settle(page)
        page.route("**/step", lambda route: (route.fetch(), route.abort()), times=1)
        page.click("[data-key='4']")
        page.wait_for_selector("#moves li:nth-child(2)")
        assert settle(page) and own_moves(page) == ["You Column 4"]
        assert "changed nothing" in page.inner_text("#error")


def test_a_game_is_left_only_after_a_question_and_a_double_tap_is_one_move(browser):
    with opened(browser, "mcts", "phone", game="connect4", level=1) as page:
        settle(page)
        spot = middle(page.locator("[data-key='4']"))
        page.clock.set_fixed_time(0)  # Both taps then come at once, however slow the machine is.
        for _ in range(2):
            page.touchscreen.tap(*spot)
            settle(page)
        assert len(own_moves(page)) == 1
        page.agrees = False
        page.click("#new")
        page.select_option("#seat", "Yellow")
        page.select_option("#level", "2")
        assert len(page.questions) == 3 and len(moves(page)) == 2
        assert (page.input_value("#seat"), page.input_value("#level")) == ("0", "1")
        page.agrees = True
        page.select_option("#level", "2")
        page.wait_for_selector("#moves li", state="detached")
        assert settle(page) and press(page, "[data-key='1']")
        with page.expect_download() as download:
            page.click("#log")
        entry = json.loads(download.value.path().read_text())
        assert entry["players"] == ["person", "mcts@level=2"] and entry["moves"][0] == "1"


def test_big_2_on_a_phone_with_a_hint_and_a_take_back(browser):
    with opened(browser, "greedy", "phone", game="big2", seat=1) as page:
        settle(page)
        boxes = [each.bounding_box() for each in page.locator(".hand .card").all()]
        assert len(boxes) == 13 and len({each["y"] for each in boxes}) == 1
        assert moves(page)[0].endswith("3 of diamonds") and "3 of diamonds" in labels(page, ".felt .card")
        page.keyboard.press("h")
        box = page.wait_for_selector("#hint div").bounding_box()
        assert 0 <= box["y"] <= 740 - box["height"]
        assert labels(page, "#hint .card") == labels(page, ".hand .best") != []

        assert "Space picks a card, and Enter plays" in page.text_content("#keys")
        page.focus(".hand .best")
        page.keyboard.press("Space")
        picked, before = labels(page, "[aria-pressed=true]"), moves(page)
        page.keyboard.press("Enter")
        assert settle(page) and own_moves(page) == [f"You {picked[0]}"] and page.is_hidden("#log")
        page.click("#back")
        assert settle(page) and moves(page) == before and "hidden card" in page.questions[0]
        assert "3 of diamonds is played" in page.text_content("#rules")


def test_connect_four_by_keyboard_keeps_the_focus_and_marks_the_four(browser):
    with opened(browser, "minimax", game="connect4") as page:
        settle(page)
        page.focus("[data-key='7']")
        while settle(page):
            key = page.evaluate("document.activeElement.dataset.key")
            assert key == "7" or page.is_disabled("[data-key='7']")
            page.keyboard.press("Enter")
        assert page.locator(".winning.yellow").count() == page.locator(".winning").count() >= 4
        assert page.evaluate("document.activeElement.id") == "status"
        page.keyboard.press("u")
        assert settle(page) and not page.questions and page.is_hidden("#series")


def test_a_piece_is_dragged_and_check_is_announced(browser):
    with opened(browser, "material", game="chess") as page:
        settle(page)
        page.mouse.move(*middle(page.locator("[data-key=e2]")))
        page.mouse.down()
        page.mouse.move(*middle(page.locator("[data-key=e4]")), steps=3)
        page.mouse.up()
        assert settle(page) and own_moves(page) == ["You e2\u2013e4"]
        rng = random.Random(0)
        while settle(page) and not page.locator(".check").count():
            assert "Check" not in page.inner_text("#status")
            take_any(page, rng, ("#actions button", ".target", ".square:enabled"))
        assert "Check" in page.inner_text("#status")


def test_the_arrows_steer(browser):
    with opened(browser, "greedy", game="snake", game_arguments={"size": 30}, pace="slow") as page:
        page.wait_for_selector("canvas")
        page.select_option("#seat", "0")
        page.wait_for_selector("#actions .way")
        for key in ("ArrowUp", "ArrowLeft", "ArrowDown"):
            page.keyboard.press(key)
        page.wait_for_selector("#moves li:nth-child(3)")
        assert moves(page) == ["You up", "You left", "You down"]


def test_a_view_from_the_last_turn_is_marked_as_old(browser):
    with opened(browser, "random", game=WHIST, pace="slow") as page:
        assert settle(page) and not page.inner_text(".rendering figcaption")
        page.click("#actions button")
        assert "last turn" in page.wait_for_selector(".old figcaption").inner_text()
        assert "Follow suit" in page.text_content("#rules") and "sparring" not in page.text_content("#rules")


def test_a_move_of_several_parts_is_chosen_part_by_part(browser):
    with opened(browser, "random", game=example("azul", "Azul")) as page:
        settle(page)
        assert page.locator("#table button").count() <= 20
        (first, *_) = labels(page, "button.tiles")
        press(page, "button.tiles")
        assert page.locator("button.line").count() == 5 and page.is_visible(".nearby :text('floor')")
        press(page, "button.line >> nth=2")
        source, colour, _ = first.removeprefix("sources: ").split(", ")
        assert page.text_content("#moves li:last-child") == f"You{source}, {colour}, line 3"
        assert page.locator(".changed").count() and "Take all tiles" in page.text_content("#rules")


@pytest.mark.parametrize("name", ["Corners", "Passing", "Dice", "Votes", "Scrawl"])
def test_other_declared_games_draw_themselves_and_their_text_stays_text(browser, name):
    with opened(browser, "random", game=getattr(declared, name), seat=0) as page:
        rng, clicks = random.Random(0), 0
        while settle(page):
            if clicks == 1:
                look(page, name)
            assert not page.query_selector("main img") and (
                name != "Corners" or page.is_visible("button.cell >> nth=0")
            )
            take_any(
                page,
                rng,
                (".primary:enabled", "#table button:enabled:not(.quiet, .chosen, [aria-pressed=true])"),
            )
            clicks += 1
        assert own_moves(page) and (name != "Scrawl" or page.text_content("main").count("<img") >= 3)


def test_an_expired_table_says_so(browser, monkeypatch):
    with opened(browser, "random", game=TIC_TAC_TOE, strict=False) as page:
        settle(page)
        monkeypatch.setattr("sparring.serving.play.room.IDLE_SECONDS", 0)
        page.click("#actions button")
        assert "expired" in page.wait_for_selector("#error").inner_text() and not moves(page)
