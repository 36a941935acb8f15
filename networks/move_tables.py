"""Tables that derive a move's features from its fixed parts and a declared game's observation.

Shapes name A actions and F different cards. Each table's columns have labels, by which a run that starts from
another bot finds its weights.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..core.layout import (
    CARD,
    COLUMN,
    FEW_VALUES,
    LEVEL,
    ROW,
    SEAT,
    Axis,
    Block,
    CardMoves,
    Layout,
    Part,
    role_of,
)

_MOST_INDEXED = 32  # Entries of the observation that one move reads.
_MOST_VALUES = 64  # Of a part that gets a flag for each.
_MOST_COMPARED = 128  # Different cards. Comparing takes time as their square.
_AROUND = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]


class Table(NamedTuple):
    labels: list[str]
    columns: np.ndarray  # (..., len(labels))


def joined(tables: list[Table], rows: int) -> Table:
    columns = np.concatenate([np.zeros((rows, 0), int), *(each.columns for each in tables)], axis=1)
    return Table([label for each in tables for label in each.labels], columns)


def flags_of(parts: Mapping[str, Part], rows: int) -> Table:
    """(N, ...): a flag for each value of each part."""
    return joined(
        [
            Table(
                [f"{name} {each}" for each in part.labels], part.index[:, None] == np.arange(len(part.labels))
            )
            for name, part in parts.items()
        ],
        rows,
    )


def fixed_features(layout: Layout) -> Table:
    actions = len(layout.action_names)
    shared = {
        name: part
        for name, part in layout.move_parts.items()
        if len(part.labels) <= min(_MOST_VALUES, actions - 1)
    }
    return flags_of(shared, actions)


def identities(layout: Layout) -> tuple[list[str], np.ndarray]:
    """The moves with weights of their own, and each action's among them. Sets of one size share theirs."""
    places = layout.cards and layout.cards.places
    sizes = np.zeros(len(layout.action_names), int) if places is None else (places >= 0).sum(axis=1)
    names = [f"{size} cards" if size else name for size, name in zip(sizes, layout.action_names, strict=True)]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(numbers), np.array([numbers[name] for name in names])


def indexed_entries(layout: Layout, firsts: Mapping[str, int]) -> Table:
    """(A, G): the entries that each action's parts point at, or -1. `firsts` has where each input starts.

    The mover's own come first, and then the most sharply pointed at, while there is room.
    """
    axes = [axis for block in layout.blocks for axis in block.axes]
    parts = layout.move_parts
    if layout.cards:  # Comparing a card with the others tells more than its parts do, and sooner.
        parts = {name: part for name, part in parts.items() if name not in layout.cards.parts}
    unnamed = [name for name in parts if all(role_of(name, axis.name) is None for axis in axes)]
    found = [
        (
            rank,
            len(table.labels),
            Table(table.labels, np.where(table.columns < 0, -1, table.columns + firsts[block.part])),
        )
        for block in layout.blocks
        if block.part in firsts
        for match in _matches(block, parts, unnamed)
        for rank, table in _entries(block, match, parts)
        if (table.columns >= 0).any()
    ]
    chosen, room = [], _MOST_INDEXED
    for _, size, table in sorted(found, key=lambda each: each[:2]):
        if size <= room:
            chosen.append(table)
            room -= size
    return joined(chosen, len(layout.action_names))


def _matches(block: Block, parts: Mapping[str, Part], unnamed: list[str]) -> list[dict[int, str]]:
    """Each way to index some of a block's axes by parts: by their names, or else by their values."""
    by_role: dict[str, dict[int, str]] = {}
    for at, axis in enumerate(block.axes):
        for name in parts:
            if (role := role_of(name, axis.name)) is not None:
                by_role.setdefault(role, {})[at] = name
    matches = list(by_role.values()) or [{}]
    for match in matches:
        for at, axis in enumerate(block.axes):
            alike = (name for name, part in parts.items() if _is_alike(axis, part, name in unnamed))
            if at not in match and (
                name := next((each for each in alike if each not in match.values()), None)
            ):
                match[at] = name
    return [match for match in matches if match]


def _is_alike(axis: Axis, part: Part, is_unnamed: bool) -> bool:
    if axis.name in (LEVEL, SEAT, "team") or axis.name.startswith("("):
        return False
    if all(label.lstrip("-").isdecimal() for label in part.labels):
        return is_unnamed and part.labels == axis.labels
    return set(part.labels) <= set(axis.labels)


def _entries(
    block: Block, match: Mapping[int, str], parts: Mapping[str, Part]
) -> Iterator[tuple[int, Table]]:
    """With a rank: 0 for the mover's own or the table's, 1 for the others', and 2 for neighbouring cells."""
    indices = {}
    for at, name in match.items():
        places = {label: place for place, label in enumerate(block.axes[at].labels)}
        indices[at] = np.array([*(places.get(label, -1) for label in parts[name].labels), -1])[
            parts[name].index
        ]
    rest = [axis for at, axis in enumerate(block.axes) if at not in match]
    columns = np.moveaxis(block.columns, list(match), range(len(match)))
    if columns[(0,) * len(match)].size > 16 * _MOST_INDEXED:
        return
    names = [block.axes[at].name for at in match]
    combinations = list(itertools.product(*(axis.labels for axis in rest)))
    is_owned = rest and rest[0] is block.axes[0] and rest[0].name in (SEAT, "team") and len(block.axes) > 1
    others = np.array([bool(is_owned) and each[0] != "0" for each in combinations])
    for step in [(0, 0), *_AROUND * (ROW in names and COLUMN in names)]:
        shifts = [step[0] if name == ROW else step[1] if name == COLUMN else 0 for name in names]
        index = np.stack(
            [np.where(own < 0, -1, own + shift) for own, shift in zip(indices.values(), shifts, strict=True)]
        )
        is_inside: Any = ((index >= 0) & (index < np.array(columns.shape[: len(match)])[:, None])).all(axis=0)
        table = np.where(is_inside[:, None], columns[*(index * is_inside)].reshape(len(is_inside), -1), -1)
        title = f"{block.name} at {', '.join(match.values())}{f' + {step}' * any(step)}"
        for rank, kept in enumerate([~others, others]):
            labels = [f"{title} {list(each)}" for each, own in zip(combinations, kept, strict=True) if own]
            yield (2 if any(step) else rank), Table(labels, table[:, kept])


def relations(cards: CardMoves) -> Table:
    """(F + 1, F, K): the cards that stand in each relation to a card. The last row is for no card."""
    count = len(cards.parts[CARD].labels)
    higher = np.arange(count)[:, None] < np.arange(count)
    found = {"higher": higher}
    for name, part in cards.parts.items():
        same = (part.index[:, None] == part.index) & (part.index >= 0)
        if len(part.labels) <= min(FEW_VALUES, count - 1):
            found |= {f"higher of its {name}": same & higher, f"lower of its {name}": same & higher.T}
        elif len(part.labels) < count:
            found[f"of its {name}"] = same
    if count > _MOST_COMPARED or not cards.compared:
        return Table([], np.zeros((count + 1, count, 0)))
    return Table(list(found), np.pad(np.stack(list(found.values()), axis=2), [(0, 1), (0, 0), (0, 0)]))


class SetTables(NamedTuple):
    """For what a set of cards plays, and for the shape of the hand that it leaves."""

    tally: Table  # (F + 1, D): what each card adds to a tally by its parts
    tests: Table  # (D, T), with `floors` (T,): whether a tally has more than so many of a value
    floors: np.ndarray
    runs: Table  # (T, W), with `lengths` (W,): whether it has each of so many ranks in a row
    lengths: np.ndarray


def set_tables(cards: CardMoves) -> SetTables:
    count = len(cards.parts[CARD].labels)
    parts = {name: part for name, part in cards.parts.items() if len(part.labels) < count} or {
        CARD: cards.parts[CARD]
    }
    tally = flags_of(parts, count)
    tests = [
        (at, floor)
        for at, held in enumerate(tally.columns.sum(axis=0))
        for floor in ((0, 1, 2) if held <= 4 else (0, 2, 4))
    ]
    labels = [f"leaves over {floor} of {tally.labels[at]}" for at, floor in tests]
    runs, first = {}, 0
    for part in parts.values():
        for length in (3, 5) * (len(part.labels) > FEW_VALUES):
            for low in range(first, first + len(part.labels) - length + 1):
                runs[f"leaves {length} in a row from {tally.labels[low]}"] = [
                    low <= at < low + length and not floor for at, floor in tests
                ]
        first += len(part.labels)
    windows = np.array(list(runs.values()), int).reshape(len(runs), len(tests)).T
    return SetTables(
        Table([f"plays {label}" for label in tally.labels], np.pad(tally.columns, [(0, 1), (0, 0)])),
        Table(labels, np.eye(len(tally.labels))[:, [at for at, _ in tests]]),
        np.array([floor for _, floor in tests]),
        Table(list(runs), windows),
        windows.sum(axis=0),
    )
