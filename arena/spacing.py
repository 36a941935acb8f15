"""Spaces a bot's levels evenly in strength, by measuring it."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ..core.levels import TOP_LEVEL
from .match import Match

LADDER = (0.0, 0.4, 1.0, 2.0, 4.0, 8.0, 20.0, math.inf)  # Of sloppiness. The last is random play.
_WEAKEST = 0.25  # Level 1's share of the way from random play to full strength.
_MOST_STEP = 2.0  # A clean sweep shows no size.


def spaced(play: Callable[[Sequence[float]], Match], seats: int) -> tuple[float, ...] | None:
    """The sloppiness of levels 1 to 4, or None if the bot is not clearly better than random play.

    `play` gives a match between players of each sloppiness. Each rung of the ladder meets the next, since
    a score against one fixed opponent levels off. A step is the mean margin over its deviation.
    """
    if seats == 1:
        scores = [play([each]).scores[:, 0] for each in LADDER]
        steps = -np.diff([each.mean() for each in scores])
        error = math.hypot(scores[0].std(), scores[-1].std()) / math.sqrt(len(scores[0]))
    else:
        margins = [play(pair).margins for pair in pairwise(LADDER)]
        steps = np.minimum([each.mean() / (each.std() + 1e-9) for each in margins], _MOST_STEP)
        error = math.sqrt(len(margins) / len(margins[0]))
    if steps.sum() <= 2 * error:
        return None
    lost = np.cumsum([0, *np.maximum(steps, 1e-3 * steps.sum())])
    wanted = lost[-1] * np.linspace(1 - _WEAKEST, 0, TOP_LEVEL)[:-1]
    firmness = np.interp(wanted, lost, 1 / (1 + np.array(LADDER)))
    return tuple(float(f"{1 / each - 1:.3g}") for each in firmness)
