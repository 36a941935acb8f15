"""JSON lines in, JSON lines out."""

import codecs
import io
import itertools
import json
from collections.abc import Iterator
from typing import Any, TextIO

from .bot import Bot

MOST_CHARACTERS = 4 << 20  # In one request.
_MOST_BATCHED = 512
_CHUNK = 1 << 16


def answer_lines(bot: Bot, requests: Any, answers: TextIO) -> None:
    """Answers each line of a buffered binary stream that is not blank. Lines that wait are batched."""
    numbers = itertools.count(1)
    for waiting in _waiting_lines(requests):
        lines = [(number, line) for line, number in zip(waiting, numbers, strict=False) if line.strip()]
        for start in range(0, len(lines), _MOST_BATCHED):
            parsed = {number: _parse(line) for number, line in lines[start : start + _MOST_BATCHED]}
            moves = iter(bot.moves([request for request, error in parsed.values() if not error]))
            for number, (_, error) in parsed.items():
                answer = {"error": error} if error else next(moves)
                answers.write(json.dumps({**answer, "line": number} if "error" in answer else answer) + "\n")
            answers.flush()


def _parse(line: str) -> tuple[Any, str | None]:
    if len(line) > MOST_CHARACTERS:
        return None, f"A request may be at most {MOST_CHARACTERS:,} characters long."
    try:
        return json.loads(line.lstrip("\ufeff")), None
    except json.JSONDecodeError as error:
        return None, f"The line is not JSON: {error.msg}, at column {error.colno}."
    except (ValueError, RecursionError) as error:
        return None, f"The line is not JSON: {error}."


def _waiting_lines(stream: io.BufferedIOBase) -> Iterator[list[str]]:
    """The whole lines that each read brings. Of an overlong line, only enough to refuse it is kept."""
    chunk, unfinished = stream.read1(_CHUNK), ""
    is_utf16 = chunk[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # As Windows PowerShell writes files.
    decoder = codecs.getincrementaldecoder("utf-16" if is_utf16 else "utf-8-sig")(errors="replace")
    decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
    while chunk:
        *lines, unfinished = (unfinished + decoder.decode(chunk)).split("\n")
        unfinished = unfinished[: MOST_CHARACTERS + 1]
        yield lines
        chunk = stream.read1(_CHUNK)
    yield [unfinished + decoder.decode(b"", final=True)]
