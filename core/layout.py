"""What each entry of a derived observation means, and what each action is made of."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

FULL = 255  # A derived observation is uint8, and this stands for 1.
LEVEL = "level"  # The axis along which a count is spelt: at least 1, at least 2, ...
FEW_VALUES = 6  # A part of a card with more is taken for a rank, whose order matters.
SEAT, CARD, ROW, COLUMN = "seat", "card", "row", "column"


class Axis(NamedTuple):
    name: str
    labels: tuple[str, ...]


class Block(NamedTuple):
    """The entries that show one thing. Seats are counted from the viewer's."""

    name: str
    part: str  # The input that holds them, or "critic_view".
    axes: tuple[Axis, ...]
    columns: np.ndarray  # Of the axes' shape: each entry's place in the flattened part.

    def labels(self) -> Iterator[str]:
        """In the order of `columns.flat`."""
        for labels in itertools.product(*(axis.labels for axis in self.axes)):
            yield f"{self.name}[{', '.join(labels)}]"


@dataclass(frozen=True)
class Part:
    """One part of N moves or cards."""

    labels: tuple[str, ...]
    index: np.ndarray  # (N,): each one's label, or -1


class CardMoves(NamedTuple):
    """For moves that name cards. Each block here has the axes (card, level), after any of length 1."""

    parts: Mapping[str, Part]  # Of the deck's F different cards. "card" is one of them.
    card: np.ndarray  # (A,): the card that each action names, or -1
    places: np.ndarray | None  # (A, K): the places in the hand of each set's cards, highest first, then -1
    hand: Block | None  # The one that sets come from.
    compared: Sequence[Block]  # The cards with which a move's card is worth comparing.


class Layout(NamedTuple):
    blocks: Sequence[Block]
    move_parts: Mapping[str, Part]  # Of the A actions.
    action_names: Sequence[str]
    cards: CardMoves | None
    usual_moves: float  # How many are legal in random play.

    @property
    def has_few_moves(self) -> bool:
        """Whether scoring each legal move costs little more than a logit for every action."""
        return self.usual_moves <= max(12, len(self.action_names) / 50)

    def labels(self, part: str) -> list[str]:
        """Of a flattened part's entries."""
        own = [block for block in self.blocks if block.part == part]
        pairs = [pair for block in own for pair in zip(block.columns.flat, block.labels(), strict=True)]
        return [label for _, label in sorted(pairs)]


def role_of(part: str, axis: str) -> str | None:
    """A move's part "to_row" indexes an axis "row", in the role "to_". None if it does not index it."""
    return part.removesuffix(axis) if axis and (part == axis or part.endswith(f"_{axis}")) else None
