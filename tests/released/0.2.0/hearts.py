"""sparring train ppo --game=python:examples/hearts.py:Hearts --minutes=10 --run_dir=runs/hearts"""

from random import Random
from typing import Any

from sparring.api.rules import OWNER, Cards, Count, Deck, Flag, Item, Rules, Seat, Zone

DECK = Deck(suit="CDSH", rank="23456789TJQKA", names="{rank}{suit}")
QUEEN = DECK["QS"]


def cost(card: Item) -> int:
    return 13 if card == QUEEN else int(card.suit == "H")


class Hearts(Rules):
    """Four seats play one deal, with no passing. Follow suit if you can: the highest card of the suit
    led takes the trick. Each heart that you take costs 1, and the queen of spades 13. If you take all 26, the
    others pay 26 each instead. You score the table's mean penalty less your own.

    The two of clubs leads. No points fall on the first trick, and no heart is led until one has been played,
    unless a hand holds nothing else.
    """

    num_seats = 4
    moves = DECK
    moves_are_public = True
    score_range = (-19.5, 19.5)

    cards = Cards(
        DECK, hand=Zone(per_seat=True, seen_by=OWNER), trick=Zone(size=4), played=Zone(ordered=False)
    )
    void = Flag(suit="CDSH", per_seat=True)
    only_points = Flag(per_seat=True)
    points = Count(most=26, per_seat=True)
    leader = Seat()
    broken = Flag()

    def start(self, rng: Random) -> None:
        self.cards.shuffle(rng)
        for seat, hand in enumerate(self.hand):
            self.cards.deal(hand, 13)
            if "2C" in hand:
                self.leader = seat

    def mover(self) -> int:
        return (self.leader + len(self.trick)) % 4

    def legal_moves(self) -> list[Any]:
        hand = self.hand[self.mover()]
        if not self.trick:
            return (
                [card for card in hand if self.broken or card.suit != "H"] or hand if self.played else ["2C"]
            )
        following = [card for card in hand if card.suit == self.trick[0].suit]
        return following or [card for card in hand if self.played or not cost(card)] or hand

    def play(self, card: Item) -> None:
        seat = self.mover()
        if self.trick and card.suit != self.trick[0].suit:
            self.void[seat][self.trick[0].suit] = True
        if not self.trick and card.suit == "H" and not self.broken:
            self.void[seat] = [True, True, True, False]
        self.only_points[seat] |= not self.played and cost(card) > 0
        self.broken |= card.suit == "H"
        self.hand[seat].move(card, self.trick)
        if len(self.trick) == 4:
            self.leader = (self.leader + self.trick.index(self.winning())) % 4
            self.points[self.leader] += sum(map(cost, self.trick))
            self.trick.move_all(self.played)

    def winning(self) -> Item:
        return max(card for card in self.trick if card.suit == self.trick[0].suit)

    def is_over(self) -> bool:
        return len(self.played) == 52

    def scores(self) -> list[float]:
        if not self.is_over():
            return [0, 0, 0, 0]
        penalties = [26 - each if 26 in self.points else each for each in self.points]
        return [sum(penalties) / 4 - each for each in penalties]

    def could_hold(self, seat: int, card: Item) -> bool:
        return not self.void[seat][card.suit] and (cost(card) > 0 or not self.only_points[seat])


class Heuristic:
    """A club player's rules, from the mover's hand and the play so far. It never tries for the moon."""

    def choose(self, game: Hearts) -> Item:
        legal = sorted(game.legal_moves(), key=lambda card: card.rank)
        if len(legal) == 1:
            return legal[0]
        hand = game.hand[game.mover()]
        out = [card for card in DECK if not (card in hand or card in game.played or card in game.trick)]
        if not game.trick:
            return min(legal, key=lambda card: self.lead_risk(game, card, hand, out))
        if legal[0].suit == game.trick[0].suit:
            return self.follow(game, legal, out)
        return max(legal, key=lambda card: self.danger(card, hand, out))

    def lead_risk(self, game: Hearts, card: Item, hand: list[Item], out: list[Item]) -> float:
        """Lead what will be beaten, from a short suit. Flush the queen, unless a high spade is held."""
        suit = card.suit
        theirs = [other for other in out if other.suit == suit]
        lower = sum(other < card for other in theirs)
        if card == QUEEN:
            return -9 if theirs and not lower else 99
        if not theirs:
            return 50
        voids = sum(not game.could_hold(seat, ace_of(suit)) for seat in range(4) if seat != game.mover())
        wins = (lower / len(theirs)) ** float(3 - voids)
        price = 1 + 3 * (suit == "H") + (voids > 0 or len(theirs) < 6) * (8 if QUEEN in out else 3)
        risk = wins * price + 0.15 * sum(other.suit == suit for other in hand)
        if suit == "S" and QUEEN in out:
            return 40 if card > QUEEN else risk + (1 if "KS" in hand or "AS" in hand else -2)
        return risk + 3 * (suit == "S" and QUEEN in hand)

    def follow(self, game: Hearts, legal: list[Item], out: list[Item]) -> Item:
        """Shed a high card while the trick looks clean. Otherwise duck as high as possible."""
        suit, top, last = legal[0].suit, game.winning(), len(game.trick) == 3
        under = [card for card in legal if card < top]
        if QUEEN in under:
            return QUEEN
        safe = [card for card in legal if card != QUEEN]
        if suit == "S" and QUEEN in out and not last:
            return ([card for card in safe if card < max(top, QUEEN)] or safe)[-1]
        behind = [(game.mover() + step) % 4 for step in range(1, 4 - len(game.trick))]
        all_follow = sum(card.suit == suit for card in out) >= 7 and all(
            game.could_hold(seat, ace_of(suit)) for seat in behind
        )
        clean = suit != "H" and not any(map(cost, game.trick))
        if not game.played or (clean and (last or all_follow) and len(game.played) < 32):
            return safe[-1]
        if under:
            return under[-1]
        beatable = any(card.suit == suit and card > safe[0] for card in out)
        return safe[0] if beatable and not last else safe[-1]

    def danger(self, card: Item, hand: list[Item], out: list[Item]) -> float:
        """What to throw when void: the queen, the spades above it, then high hearts and ill-guarded cards."""
        if card == QUEEN or (card in ("KS", "AS") and QUEEN in out):
            return 99 if card == QUEEN else 50 + card.rank
        theirs = [other for other in out if other.suit == card.suit]
        if not theirs or (card.suit == "S" and (QUEEN in out or QUEEN in hand) and card < QUEEN):
            return card.rank / 13 - 5
        beats = sum(other < card for other in theirs) / len(theirs)
        guards = sum(other.suit == card.suit and other < card for other in hand)
        return 10 * beats - guards + 2 * (card.suit == "H")


def ace_of(suit: int) -> Item:
    return DECK[13 * suit + 12]


class Rollouts:
    """No training: `Heuristic` plays out each legal card on the same few deals, and the best total wins."""

    def __init__(self, deals: int = 20) -> None:
        self.deals, self.rule = deals, Heuristic()

    def choose(self, game: Hearts) -> Item:
        seat, legal = game.mover(), game.legal_moves()
        totals = [0.0] * len(legal)
        for _ in range(self.deals if len(legal) > 1 else 0):
            world = game.redealt(seat)
            for index, card in enumerate(legal):
                trial = world.copy()
                trial.play(card)
                while not trial.is_over():
                    trial.play(self.rule.choose(trial))
                totals[index] += trial.scores()[seat]
        return legal[totals.index(max(totals))]
