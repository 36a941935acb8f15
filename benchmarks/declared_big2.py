"""Big 2 in the declared form, with the built-in game's rules and nothing else."""

from random import Random
from typing import Any

from sparring.api.rules import OWNER, Cards, CardSets, Choice, Count, Deck, Item, Moves, Rules, Seat, Zone

DECK = Deck(rank="3456789TJQKA2", suit="DCHS", names="{rank}{suit}")
KINDS = [
    "none",
    "single",
    "pair",
    "triple",
    "two pairs",
    "four",
    "straight",
    "flush",
    "full house",
    "straight flush",
]
NONE, SINGLE, PAIR, TRIPLE, TWO_PAIRS, FOUR, STRAIGHT, FLUSH, FULL_HOUSE, STRAIGHT_FLUSH = range(10)


class Big2(Rules):
    """Be the first to play all your cards. Beat the last play with a higher one of as many cards, or pass.
    After three passes, play what you like. Each loser pays the winner a point for each card left."""

    num_seats = 4
    moves = CardSets("hand", among=13, sizes=range(1, 6)) + Moves("pass")
    moves_are_public = True

    cards = Cards(
        DECK, hand=Zone(per_seat=True, seen_by=OWNER, size=13), table=Zone(size=5), played=Zone(ordered=False)
    )
    kind = Choice(KINDS)
    passes = Count(most=3)
    seat = Seat()

    def start(self, rng: Random) -> None:
        self.cards.shuffle(rng)
        for seat, hand in enumerate(self.hand):
            self.cards.deal(hand, 13)
            if "3D" in hand:
                hand.move("3D", self.table)
                self.seat, self.kind = (seat + 1) % 4, SINGLE

    def mover(self) -> int:
        return self.seat

    def legal_moves(self) -> list[Any]:
        hand, size = list(self.hand[self.seat]), len(self.table)
        floor = strength(list(self.table)) if size else (NONE, 52)
        legal = ["pass"] if size else []
        sets = [[card] for card in hand]
        for cards in sets:
            if size in (0, len(cards)) and strength(cards) > floor:
                legal.append(cards)
            if len(cards) < (size or 5):
                sets += [[*cards, card] for card in hand if card > cards[-1] and may_grow(cards, card)]
        return legal

    def play(self, move: Item) -> None:
        hand = self.hand[self.seat]
        self.seat = (self.seat + 1) % 4
        self.passes = self.passes + 1 if move == "pass" else 0
        if move != "pass" or self.passes == 3:
            self.table.move_all(self.played)
            hand.move(hand.pick(move), self.table)
            self.kind, self.passes = strength(list(self.table))[0] if self.table else NONE, 0

    def is_over(self) -> bool:
        return not all(self.hand)

    def scores(self) -> list[float]:
        left = [len(hand) if self.is_over() else 0 for hand in self.hand]
        return [-count or sum(left) for count in left]


def may_grow(cards: list[Item], card: Item) -> bool:
    """Whether these cards, and a higher one, could begin a play."""
    if all(each.suit == card.suit for each in cards):
        return True
    if all(each.rank == card.rank - len(cards) + place for place, each in enumerate(cards)):
        return True
    return all(each.rank in (cards[0].rank, card.rank) for each in cards) and (
        card.rank == cards[0].rank or cards[0].rank == cards[min(1, len(cards) - 1)].rank
    )


def strength(cards: list[Item]) -> tuple[int, int]:
    """The kind of some sorted cards, and the card that breaks ties."""
    size, top = len(cards), cards[-1] + 0
    ranks = 1 + sum(cards[at].rank != cards[at + 1].rank for at in range(size - 1))
    on_top = sum(card.rank == cards[-1].rank for card in cards)
    if ranks == 1:
        return size if size < 4 else FOUR, top
    if size == 4 and ranks == on_top == 2:
        return TWO_PAIRS, top
    if size == 5 and ranks == 2 and on_top in (2, 3):
        return FULL_HOUSE, cards[2] + 0
    is_flush = size == 5 and all(card.suit == cards[0].suit for card in cards)
    if ranks == 5 and cards[4].rank - cards[0].rank == 4:
        return STRAIGHT_FLUSH if is_flush else STRAIGHT, top
    return FLUSH if is_flush else NONE, top
