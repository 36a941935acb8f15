"""The play page in a browser. SPARRING_SCREENSHOTS names a folder for pictures of it."""

import os
from contextlib import contextmanager

from sparring import api
from tests.helpers import EXAMPLES
from tests.serving.servers import running

SIZES = {"phone": (360, 740), "laptop": (1280, 760)}


def example(file, name):
    return f"python:{EXAMPLES / file}.py:{name}"


@contextmanager
def tab(browser, address, size="laptop", pace="instant", strict=True):
    """With `strict`, nothing may go wrong on it. Its questions are agreed to while `page.agrees`."""
    width, height = SIZES[size]
    with browser.new_context(
        viewport={"width": width, "height": height}, has_touch=size == "phone"
    ) as context:
        page, problems = context.new_page(), []
        page.agrees, page.questions = True, []

        def answer(dialog):
            page.questions.append(dialog.message)
            dialog.accept() if page.agrees else dialog.dismiss()

        page.on("dialog", answer)
        page.on(
            "console",
            lambda note: strict and note.type in ("error", "warning") and problems.append(note.text),
        )
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on(
            "request",
            lambda sent: sent.url.startswith((address, "data:", "blob:")) or problems.append(sent.url),
        )
        page.set_default_timeout(float(os.environ.get("SPARRING_PAGE_SECONDS", "120")) * 1000)
        page.goto(address)
        page.select_option("#pace", pace)
        try:
            yield page
        finally:
            assert not problems
        assert not strict or page.is_hidden("#error")


@contextmanager
def opened(browser, player, size="laptop", pace="instant", strict=True, **options):
    with (
        running(api.play, player, **{"seed": 3, **options}) as address,
        tab(browser, address, size, pace, strict) as page,
    ):
        yield page


def settle(page):
    """Waits for the person's turn or the end, and says whether the game goes on."""
    return page.evaluate(
        """async () => {
          const get = (id) => document.getElementById(id), start = Date.now();
          const isSettled = () => /^Your move|win|draw|over/.test(get("status").textContent);
          while (get("table").ariaBusy !== "false" || !isSettled()) {
            if (Date.now() - start > 120000) throw new Error(get("error").textContent);
            await new Promise((resolve) => setTimeout(resolve, 2));
          }
          return get("result").hidden;
        }"""
    )


def moves(page):
    """As the page lists them, the oldest first. A card is given by its label."""
    return page.eval_on_selector_all(
        "#moves li",
        "all => all.map(li => [...li.childNodes].map(each => each.ariaLabel ?? each.textContent).join(' '))",
    )[::-1]


def labels(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(each => each.ariaLabel)")


def middle(node):
    box = node.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def take_any(page, rng, selectors, touch=False):
    """One of what the first selector that finds anything finds, by touch or else by the keyboard."""
    x, y, is_picked = page.evaluate(
        """([selectors, share, touch]) => {
          const found = selectors.map((each) => document.querySelectorAll(each)).find((all) => all.length);
          const node = found[Math.floor(share * found.length)];
          touch ? node.scrollIntoView({ block: "center" }) : node.focus();
          const { x, y, width, height } = node.getBoundingClientRect();
          return [x + width / 2, y + height / 2, node.ariaPressed !== null];
        }""",
        [selectors, rng.random(), touch],
    )
    page.touchscreen.tap(x, y) if touch else page.keyboard.press("Space" if is_picked else "Enter")


def look(page, name):
    """The page never scrolls sideways."""
    own = page.viewport_size
    for size, (width, height) in SIZES.items():
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("SPARRING_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{size}.png")
    page.set_viewport_size(own)
