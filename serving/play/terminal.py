"""A sitting in text."""

import textwrap
import time
from typing import Any, TextIO

import numpy as np

from ...core.errors import SparringError
from ...envs.manual import Manual
from .sitting import Sitting

_COLUMNS, _HINTS, _SECONDS_A_PICTURE = 40, 5, 0.05
_HELP = "Type a move, or hint, moves, rules, back or quit."


def play_in_text(sitting: Sitting, manual: Manual, lines: TextIO, out: TextIO) -> None:
    """Plays to the game's end, or to "quit" or the end of `lines`."""

    def say(text: str, end: str = "\n") -> None:
        print(_harmless(text), end=end, file=out, flush=True)

    def draw() -> None:
        if isinstance(rendering := sitting.show()["rendering"], str):
            say(f"\n{rendering}")
        elif out.isatty():
            print("\x1b[H\x1b[J" * (sitting.seat is None) + _blocks(rendering), file=out, flush=True)
            time.sleep(_SECONDS_A_PICTURE)

    say("You are watching." if sitting.seat is None else f"You have seat {sitting.seat}. {_HELP}")
    while sitting.scores is None:
        before = sitting.count
        if sitting.is_persons_turn or sitting.seat is None:
            draw()
        if not sitting.is_persons_turn:
            sitting.advance()
        elif not _take_turn(sitting, manual, lines, say):
            return
        for entry in list(sitting.moves)[before - sitting.count :] if sitting.count > before else []:
            say(_entry(entry, sitting.seat))
    if sitting.is_shown_anew:
        draw()
    names = [_who(seat, sitting.seat) for seat in range(len(sitting.scores))]
    say(
        "Final score. "
        + ", ".join(f"{name}: {score:+g}" for name, score in zip(names, sitting.scores, strict=True))
    )


def _take_turn(sitting: Sitting, manual: Manual, lines: TextIO, say: Any) -> bool:
    """Whether the game goes on. A legal move's name wins over a command's."""
    legal = sitting.legal_moves()
    say("Your moves: " + ", ".join(legal))
    while True:
        say("> ", end="")
        line = lines.readline()
        typed = line.strip().lstrip("\ufeff")
        command = "" if typed in legal else typed.lower()
        if not line or command == "quit":
            say("")
            return False
        if command == "hint":
            hint = sitting.hint()
            likeliest = list(hint.get("q_values", hint["probabilities"]).items())[:_HINTS]
            form = "{}: {:+.2f}" if "q_values" in hint else "{}: {:.0%}"
            say(", ".join(form.format(*each) for each in likeliest))
            if values := hint.get("values"):
                say(
                    "Values: "
                    + ", ".join(f"{move}: {value:+.2f}" for move, value in [*values.items()][:_HINTS])
                )
            if len(hint.get("line", ())) > 1:
                say("Likely line: " + ", ".join(hint["line"]))
            say("" if hint["value"] is None else f"The bot expects {hint['value']:+.2f} from here.")
        elif command == "moves":
            say("\n".join(_entry(each, sitting.seat) for each in sitting.moves) or "None yet.")
        elif command == "rules":
            say("\n\n".join(textwrap.fill(each, 100) for each in manual.rules) or "It has no docstring.")
        elif command in ("back", "back anyway"):
            try:
                sitting.take_back(anyway=command != "back")
                return True
            except SparringError as error:
                say(error.message + ' Type "back anyway".' * bool(sitting.show()["back"]))
        elif typed:
            same_words = [name for name in legal if sorted(name.lower().split()) == sorted(command.split())]
            try:
                sitting.advance(same_words[0] if len(same_words) == 1 else typed)
                return True
            except SparringError as error:
                say(f"{error.message} {_HELP}")


def _who(seat: int, own: int | None) -> str:
    return "You" if seat == own else f"Seat {seat}"


def _entry(entry: dict[str, Any], own: int | None) -> str:
    return f"{_who(entry['seat'], own)}: {'(hidden)' if entry['move'] is None else entry['move']}"


def _harmless(text: str) -> str:
    """A game's text must not steer the terminal."""
    return "".join(each if each.isprintable() or each in "\n\t" else "?" for each in text)


def _blocks(picture: np.ndarray) -> str:
    """Two pixels to a character."""
    stride = max(1, picture.shape[1] // _COLUMNS)
    rows = picture[stride // 2 :: stride, stride // 2 :: stride, :3].tolist()
    cell = "\x1b[38;2;{};{};{}m\x1b[48;2;{};{};{}m▀"
    return "\n".join(
        "".join(cell.format(*top, *bottom) for top, bottom in zip(*pair, strict=True)) + "\x1b[0m"
        for pair in zip(rows[::2], rows[1::2], strict=False)
    )
