"""Witches in plain Python, sharing nothing with the engine. A card is (colour, value); jokers are 15."""


def score(pile):
    reds = sum(colour == "R" and value not in (11, 15) for colour, value in pile)
    greens = 5 * (("G", 11) in pile) + 10 * (("G", 12) in pile)
    return 5 * (("Y", 11) in pile) - reds * (1 + (("R", 11) in pile)) - greens * (("B", 11) not in pile)


class PlainWitches:
    def __init__(self, hands, leader, direction):
        self.hands, self.mover, self.direction = [set(hand) for hand in hands], leader, direction
        self.piles, self.trick, self.passed = [[], [], [], []], [], []

    def led(self):
        return next((colour for _, (colour, value) in self.trick if value != 15), None)

    def legal(self):
        hand = self.hands[self.mover]
        following = {card for card in hand if card[0] == self.led() and card[1] != 15}
        return following | {card for card in hand if card[1] == 15} if following else set(hand)

    def play(self, card):
        """Returns whether the game is over."""
        seat, self.mover = self.mover, (self.mover + 1) % 4
        self.hands[seat].remove(card)
        if self.direction and len(self.passed) < 8:
            self.passed.append((seat, card))
            for giver, gift in self.passed if len(self.passed) == 8 else []:
                self.hands[(giver + self.direction) % 4].add(gift)
            return False
        self.trick.append((seat, card))
        if len(self.trick) == 4:
            rivals = [
                (value, seat) for seat, (colour, value) in self.trick if colour == self.led() and value != 15
            ]
            self.mover = max(rivals)[1] if rivals else self.trick[0][0]
            self.piles[self.mover] += [card for _, card in self.trick]
            self.trick = []
        return not any(self.hands)

    def scores(self):
        return [score(pile) for pile in self.piles]
