"""Decides which axis of each picture holds its channels, and says so where it had to guess."""

import logging

from ..core.specs import EncodingSpec, channels_layout

_FEW_CHANNELS = 4  # As in a colour picture, or a stack of frames.


def chosen_layouts(
    spec: EncodingSpec, channels_first: bool | None, stored: EncodingSpec | None
) -> dict[str, str]:
    """By part. The binding wins, then the `stored` bot that the run goes on from, and then the game."""
    pictures = [name for name, part in spec.observation.items() if part.has_channels]
    if channels_first is not None:
        return dict.fromkeys(pictures, channels_layout(channels_first))
    parts = stored.observation if stored else {}
    return {name: parts[name].layout for name in pictures if name in parts and len(parts[name].shape) >= 3}


def report_guesses(spec: EncodingSpec) -> None:
    """A doubtful guess is a warning."""
    for name, part in spec.observation.items():
        if part.is_guessed:
            first = part.layout == channels_layout(True)
            channels, height, width = part.shape[-3:] if first else (part.shape[-1], *part.shape[-3:-1])
            frames = f"{part.shape[0]} frames of " * (len(part.shape) == 4)
            is_clear = channels < min(height, width) and (height == width or channels <= _FEW_CHANNELS)
            logging.getLogger("sparring").log(
                logging.INFO if is_clear else logging.WARNING,
                f"Reading {name} {part.shape} as {frames}{channels} channel(s) of {height} x {width}: "
                f"channels {'first' if first else 'last'}. If that is wrong, bind "
                f"Run.channels_first = {not first}, or let the game say so.",
            )
