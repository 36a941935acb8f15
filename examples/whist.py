"""A small whist, with hidden cards. Follow suit if you can; spades are trump; each trick scores 1.

sparring train ppo --game=python:examples/whist.py:Whist --minutes=2 --run_dir=runs/whist
"""

from collections.abc import Mapping
from random import Random
from typing import Any

RANKS, TRUMP = "9TJQKA", "S"
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]


def strength(card: str, led: str) -> tuple[bool, bool, int]:
    return card[1] == TRUMP, card[1] == led, RANKS.index(card[0])


def flags(cards: list[str]) -> list[bool]:
    held = set(cards)
    return [card in held for card in DECK]


class Whist:
    moves = DECK
    hidden_information = True
    moves_are_public = True  # Optional: `sparring play` may show every move to a person.

    def __init__(self, rng: Random, seats: int = 3, cards: int = 6) -> None:
        """`seats` and `cards` are bindings, as in game.seats = 4."""
        if seats < 2 or cards < 1 or seats * cards > len(DECK):
            raise ValueError(f"{len(DECK)} cards cannot give {seats} seats {cards} each.")
        self.num_seats = seats
        dealt = rng.sample(DECK, seats * cards)
        self.hands = [dealt[seat::seats] for seat in range(seats)]
        self.trick: list[str] = []
        self.gone: list[str] = []
        self.tricks = [0] * seats
        self.leader = 0

    def mover(self) -> int:
        return (self.leader + len(self.trick)) % self.num_seats

    def legal_moves(self) -> list[str]:
        hand = self.hands[self.mover()]
        return [card for card in hand if self.trick and card[1] == self.trick[0][1]] or hand

    def play(self, card: str) -> None:
        self.hands[self.mover()].remove(card)
        self.trick.append(card)
        if len(self.trick) == self.num_seats:
            self.leader = (self.leader + self.trick.index(self.winning()[0])) % self.num_seats
            self.tricks[self.leader] += 1
            self.gone, self.trick = self.gone + self.trick, []

    def winning(self) -> list[str]:
        """The card that would take the trick now, if there is one."""
        return sorted(self.trick, key=lambda card: strength(card, self.trick[0][1]))[-1:]

    def is_over(self) -> bool:
        return not any(self.hands)

    def scores(self) -> list[int]:
        return self.tricks

    def observe(self, seat: int) -> list[int]:
        """Only what this seat may know."""
        seen = flags(self.hands[seat]) + flags(self.gone + self.trick) + flags(self.winning())
        return [*seen, *(bool(self.trick) and self.trick[0][1] == suit for suit in "CDHS"), len(self.trick)]

    def critic_view(self, seat: int) -> list[bool]:
        """Optional: what helps to judge a position in training. The bot never needs it to play."""
        others = self.hands[seat + 1 :] + self.hands[:seat]
        return [flag for hand in others for flag in flags(hand)]

    def render(self, seat: int) -> str:
        """Optional: what a person in this seat sees."""
        hand = " ".join(sorted(self.hands[seat], key=DECK.index))
        return f"Hand: {hand}\nTrick: {' '.join(self.trick)}\nTricks by seat: {self.tricks}"

    def read_request(self, request: Mapping[str, Any]) -> None:
        """Optional: turns this new game into one that fits {"hand": [...], "trick": [...], "gone": [...]}."""
        hand, self.trick, self.gone = list(request["hand"]), list(request["trick"]), list(request["gone"])
        cards = hand + self.trick + self.gone
        if len(set(cards) & set(DECK)) < len(cards) or len(self.trick) >= self.num_seats:
            raise ValueError("A card is unknown or is named twice, or the trick is full.")
        self.hands[self.mover()] = hand
