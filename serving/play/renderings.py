"""A table as text or a picture, for the terminal and for a game that has no scene."""

import base64
import contextlib
import io
import warnings

import numpy as np

from ...core.errors import SparringError
from ...core.protocols import Env
from ...core.records import Turns, View

_NUMBERS_SHOWN = 2000


def rendering_of(env: Env, turns: Turns, hides: bool, is_over: bool) -> str | np.ndarray | None:
    """For the first of `turns`. None if the game cannot show its end."""
    if env.game:
        with contextlib.suppress(Exception) if is_over else contextlib.nullcontext():
            return env.game.render(env.game_state(final=is_over))
        return None
    if is_over:
        return None
    if hides:  # Its own rendering is for an onlooker, who sees all.
        return _observation(env, turns) + "\n\nIf the game hides nothing, --reveal shows its own picture."
    with contextlib.suppress(SparringError, NotImplementedError), warnings.catch_warnings(action="ignore"):
        if (rendering := env.render()) is not None:
            return rendering
    return _observation(env, turns)


def as_scene(rendering: str | np.ndarray) -> dict[str, str]:
    if not isinstance(rendering, np.ndarray):
        return {"kind": "text", "text": str(rendering)}
    from PIL import Image  # The terminal needs no extra.

    Image.fromarray(np.ascontiguousarray(rendering, np.uint8)).save(stream := io.BytesIO(), "PNG")
    return {"kind": "picture", "url": "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()}


def _observation(env: Env, turns: Turns) -> str:
    spec = env.spec.encoding()
    rows = env.observe(View(spec.name), turns)
    with np.printoptions(threshold=_NUMBERS_SHOWN, precision=3, suppress=True):
        return "\n".join(f"{name}:\n{rows[name][0]}" for name in spec.observation)
