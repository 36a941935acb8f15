"""Big 2 in plain Python, sharing nothing with the engine. A card is (rank, suit)."""

from collections import Counter
from itertools import combinations


def merit(cards):
    """Something that orders sorted plays of one size, or None for cards that make no play."""
    by_rank = Counter(rank for rank, _ in cards)
    shape, top = sorted(by_rank.values()), cards[-1]
    if shape in ([1], [2], [3], [2, 2]):
        return 0, top
    if shape == [4]:
        return 1, top
    if shape == [2, 3]:
        return 2, (by_rank.most_common(1)[0][0], 0)
    if len(shape) != 5:
        return None
    straight, flush = top[0] - cards[0][0] == 4, len({suit for _, suit in cards}) == 1
    if straight or flush:
        return (3 if straight and flush else 1 if flush else 0), top
    return None


class PlainBig2:
    def __init__(self, hands):
        self.hands = [sorted(hand) for hand in hands]
        self.mover = next(seat for seat, hand in enumerate(self.hands) if (0, 0) in hand)
        self.play(((0, 0),))

    def legal(self):
        hand = self.hands[self.mover]
        if self.passes == 3:
            return {cards for size in range(1, 6) for cards in combinations(hand, size) if merit(cards)}
        candidates = combinations(hand, len(self.last))
        return {(), *(cards for cards in candidates if merit(cards) and merit(cards) > merit(self.last))}

    def play(self, cards):
        """Returns the scores if the game is over."""
        seat, self.mover = self.mover, (self.mover + 1) % 4
        if not cards:
            self.passes += 1
            return None
        self.last, self.passes = cards, 0
        self.hands[seat] = [card for card in self.hands[seat] if card not in cards]
        left = [len(hand) for hand in self.hands]
        return None if all(left) else [-count or sum(left) for count in left]
