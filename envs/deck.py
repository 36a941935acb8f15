"""The names of a game's cards."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import SparringError


class Deck:
    """`names` are by card number. `spelling` tells a user how to write one; `synonym` is accepted too."""

    def __init__(self, names: Sequence[str], spelling: str, synonym: tuple[str, str] = ("", "")) -> None:
        self.names = names
        self._spelling, self._synonym = spelling, synonym

    def read(self, name: Any) -> int:
        plain = name.strip().upper().replace(*self._synonym) if isinstance(name, str) else None
        if plain not in self.names:
            raise SparringError(f"{name!r} is not a card: write {self._spelling}.")
        return self.names.index(plain)

    def read_set(self, names: Sequence[Any]) -> int:
        cards = 0
        for card in map(self.read, names):
            if cards >> card & 1:
                raise SparringError(f"{self.names[card]} is listed twice.")
            cards |= 1 << card
        return cards

    def write_set(self, cards: int) -> str:
        return " ".join(name for card, name in enumerate(self.names) if cards >> card & 1)


def read_hand_and_moves(request: Mapping[str, Any], most_moves: int) -> tuple[list[Any], list[Any]]:
    hand, moves = request.get("hand"), request.get("moves")
    if not isinstance(hand, list) or not isinstance(moves, list):
        raise SparringError('A request needs the lists "hand" (the cards held now) and "moves".')
    if len(moves) > most_moves:
        raise SparringError(f"A request may hold at most {most_moves:,} moves, not {len(moves):,}.")
    return hand, moves


def is_word(move: Any, *words: str) -> bool:
    return isinstance(move, str) and move.strip().lower() in words
