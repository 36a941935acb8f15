"""A picture of the pitch from above. The engine's own needs a screen."""

import numpy as np

from .encoding import Raw

_PIXELS = 300  # For each unit of the engine's x.
_Y_STRETCH = 1.54  # The engine's y unit is that much longer.
_GRASS, _WHITE, _OURS, _ACTIVE, _THEIRS = (
    (44, 122, 66),
    (245, 245, 245),
    (240, 200, 40),
    (255, 110, 30),
    (50, 90, 230),
)


def draw_pitch(raw: Raw) -> np.ndarray:
    """(H, W, 3) uint8."""
    y, x = (np.mgrid[:420, :660] - np.array([210, 330])[:, None, None]) / _PIXELS
    picture = np.full((*x.shape, 3), _GRASS, np.uint8)
    for left, right, half_height in [(0, 1, 0.42), (0.7, 1, 0.24), (1, 1.04, 0.044)]:  # Half, box and goal.
        beyond = np.maximum(
            np.abs(np.abs(x) - (left + right) / 2) - (right - left) / 2, np.abs(y) - half_height * _Y_STRETCH
        )
        picture[np.abs(beyond) < 0.9 / _PIXELS] = _WHITE
    dots = [(place, 7, _THEIRS) for place in raw["right_team"]] + [
        (place, 7, _OURS) for place in raw["left_team"]
    ]
    for place, radius, colour in [
        *dots,
        (raw["left_team"][raw["active"]], 7, _ACTIVE),
        (raw["ball"], 4, _WHITE),
    ]:
        picture[np.hypot(x - place[0], y - place[1] * _Y_STRETCH) < radius / _PIXELS] = colour
    return picture
