"""Hearts: four seats, one deal, no passing. A heart costs 1, the queen of spades 13, and all 26 cost the
others 26.

The two of clubs leads. No points fall on the first trick, and no heart is led until one has been played,
unless the hand holds nothing else. The queen does not break hearts. A seat scores the table's mean
penalty minus its own.

sparring train ppo --game=python:benchmarks/twins/hearts.py:Hearts --minutes=5 --run_dir=runs/hearts
"""

import copy
from collections.abc import Iterable, Mapping
from functools import lru_cache
from random import Random
from typing import Any

RANKS, SUITS, QUEEN = "23456789TJQKA", "CDSH", "QS"
DECK = [rank + suit for suit in SUITS for rank in RANKS]
INDEX = {card: index for index, card in enumerate(DECK)}
SUIT = {suit: {rank + suit for rank in RANKS} for suit in SUITS}
COST = dict.fromkeys(SUIT["H"], 1) | {QUEEN: 13}


def rank(card: str) -> int:
    return INDEX[card] % 13


def flags(cards: Iterable[str]) -> list[int]:
    row = [0] * 52
    for card in cards:
        row[INDEX[card]] = 1
    return row


def one_less(room: tuple[int, ...], seat: int) -> tuple[int, ...]:
    return (*room[:seat], room[seat] - 1, *room[seat + 1 :])


@lru_cache(maxsize=1 << 16)
def count_deals(takers: tuple[tuple[int, ...], ...], room: tuple[int, ...]) -> int:
    """The ways to give each card to one of its `takers`, if each seat has `room` for so many."""
    if not takers:
        return 1
    return sum(count_deals(takers[1:], one_less(room, seat)) for seat in takers[0] if room[seat])


class Hearts:
    num_seats = 4
    moves = DECK
    hidden_information = True
    moves_are_public = True
    score_range = (-19.5, 19.5)

    def __init__(self, rng: Random) -> None:
        dealt = rng.sample(DECK, 52)
        self.hands = [sorted(dealt[seat::4], key=INDEX.__getitem__) for seat in range(4)]
        self.begin(dealt.index("2C") % 4)

    def begin(self, opener: int) -> None:
        """Sets up all that is public."""
        self.opener = self.leader = opener
        self.played: list[str] = []
        self.trick: list[str] = []
        self.played_by: list[list[str]] = [[] for _ in range(4)]
        self.lacks = [set() if seat == opener else {"2C"} for seat in range(4)]  # As the play has shown.
        self.taken = [0] * 4
        self.broken = False

    def mover(self) -> int:
        return (self.leader + len(self.trick)) % 4

    def legal_moves(self) -> list[str]:
        hand = self.hands[self.mover()]
        if not self.played:
            return ["2C"]
        if not self.trick:
            return [card for card in hand if self.broken or card[1] != "H"] or hand[:]
        led = self.trick[0][1]
        following = [card for card in hand if card[1] == led]
        return following or [card for card in hand if len(self.played) > 3 or card not in COST] or hand[:]

    def play(self, card: str) -> None:
        self.hands[self.mover()].remove(card)
        self.show(card)

    def show(self, card: str) -> None:
        """The public side of a play."""
        seat = self.mover()
        if self.trick and card[1] != self.trick[0][1]:
            self.lacks[seat] |= SUIT[self.trick[0][1]]
        if not self.trick and card[1] == "H" and not self.broken:
            self.lacks[seat] |= set(DECK) - SUIT["H"]
        if len(self.played) < 4 and card in COST:
            self.lacks[seat] |= set(DECK) - set(COST)
        self.broken |= card[1] == "H"
        for pile in self.played, self.trick, self.played_by[seat]:
            pile.append(card)
        if len(self.trick) == 4:
            self.leader = (self.leader + self.trick.index(self.winning())) % 4
            self.taken[self.leader] += sum(COST.get(card, 0) for card in self.trick)
            self.trick = []

    def winning(self) -> str:
        """The card that holds the trick so far."""
        return max((card for card in self.trick if card[1] == self.trick[0][1]), key=INDEX.__getitem__)

    def is_over(self) -> bool:
        return len(self.played) == 52

    def scores(self) -> list[float]:
        if not self.is_over():
            return [0.0] * 4
        penalties = [26 - points for points in self.taken] if 26 in self.taken else self.taken
        return [sum(penalties) / 4 - penalty for penalty in penalties]

    def observe(self, seat: int) -> list[float]:
        """The hand, the trick, and for each seat from this one on: its plays, voids and points."""
        seen: list[float] = [*flags(self.hands[seat]), *flags(self.trick)]
        seen += flags([self.winning()] if self.trick else [])
        seen += [bool(self.trick) and self.trick[0][1] == suit for suit in SUITS]
        for other in ((seat + step) % 4 for step in range(4)):
            seen += flags(self.played_by[other])
            seen += ["A" + suit in self.lacks[other] for suit in SUITS]
            seen += [other == self.leader, self.taken[other] > 0, self.taken[other] / 26]
        return [*seen, self.broken, len(self.played) // 4 / 13]

    def critic_view(self, seat: int) -> list[int]:
        return [flag for step in (1, 2, 3) for flag in flags(self.hands[(seat + step) % 4])]

    def render(self, seat: int) -> str:
        return (
            f"Hand: {' '.join(self.hands[seat])}\nTrick: {' '.join(self.trick)}\nPoints by seat: {self.taken}"
        )

    def copy(self) -> "Hearts":
        twin = copy.copy(self)
        twin.played, twin.trick, twin.taken = self.played[:], self.trick[:], self.taken[:]
        twin.hands, twin.played_by = [hand[:] for hand in self.hands], [pile[:] for pile in self.played_by]
        twin.lacks = [set(cards) for cards in self.lacks]
        return twin

    def redeal(self, seat: int, rng: Random) -> None:
        """Deals anew what `seat` cannot see. Every deal that fits the play so far is equally likely."""
        others = [other for other in range(4) if other != seat]
        known = {*self.hands[seat], *self.played}
        unseen = [card for card in DECK if card not in known]
        takers = tuple(tuple(other for other in others if card not in self.lacks[other]) for card in unseen)
        room = tuple(13 - len(pile) for pile in self.played_by)
        if not count_deals(takers, room):
            raise ValueError("No deal fits this play.")
        for other in others:
            self.hands[other] = []
        for index, card in enumerate(unseen):
            seats = [other for other in takers[index] if room[other]]
            weights = [count_deals(takers[index + 1 :], one_less(room, other)) for other in seats]
            taker = rng.choices(seats, weights)[0]
            self.hands[taker].append(card)
            room = one_less(room, taker)

    def request(self) -> dict[str, Any]:
        """What the mover knows: its hand, the seat that led the two of clubs, and all plays in order."""
        return {"hand": self.hands[self.mover()][:], "opener": self.opener, "played": self.played[:]}

    def read_request(self, request: Mapping[str, Any]) -> None:
        hand, played = list(request["hand"]), list(request["played"])
        if len(set(hand + played) & set(DECK)) < len(hand + played) or request["opener"] not in range(4):
            raise ValueError("A card is unknown or is named twice, or the opener is no seat.")
        self.begin(request["opener"])
        for card in played:
            if card in self.lacks[self.mover()]:
                raise ValueError(f"{card} comes from a seat that cannot hold it.")
            self.show(card)
        seat = self.mover()
        if (
            len(hand) != 13 - len(played) // 4
            or self.lacks[seat] & set(hand)
            or "2C" not in (played[:1] or hand)
        ):
            raise ValueError("The hand does not fit the play, or the two of clubs does not lead.")
        self.hands[seat] = sorted(hand, key=INDEX.__getitem__)
        self.redeal(seat, Random(0))


class Heuristic:
    """A club player's rules, from the mover's hand and the play so far. It never tries for the moon."""

    def choose(self, game: Hearts) -> str:
        legal = sorted(game.legal_moves(), key=rank)
        if len(legal) == 1:
            return legal[0]
        hand = game.hands[game.mover()]
        known = {*hand, *game.played}
        out = [card for card in DECK if card not in known]
        if not game.trick:
            return min(legal, key=lambda card: self.lead_risk(game, card, hand, out))
        if legal[0][1] == game.trick[0][1]:
            return self.follow(game, legal, out)
        return max(legal, key=lambda card: self.danger(card, hand, out))

    def lead_risk(self, game: Hearts, card: str, hand: list[str], out: list[str]) -> float:
        """Lead what will be beaten, from a short suit; flush the queen unless a high spade is held."""
        suit = card[1]
        theirs = [other for other in out if other[1] == suit]
        lower = sum(INDEX[other] < INDEX[card] for other in theirs)
        if card == QUEEN:
            return -9 if theirs and not lower else 99
        if not theirs:
            return 50
        voids = sum("A" + suit in game.lacks[seat] for seat in range(4) if seat != game.mover())
        wins = (lower / len(theirs)) ** (3 - voids)
        cost = 1 + 3 * (suit == "H") + (voids > 0 or len(theirs) < 6) * (8 if QUEEN in out else 3)
        risk = wins * cost + 0.15 * sum(other[1] == suit for other in hand)
        if suit == "S" and QUEEN in out:
            return 40 if rank(card) > rank(QUEEN) else risk + (1 if "KS" in hand or "AS" in hand else -2)
        return risk + 3 * (suit == "S" and QUEEN in hand)

    def follow(self, game: Hearts, legal: list[str], out: list[str]) -> str:
        """Shed a high card while the trick looks clean; otherwise duck as high as possible."""
        suit, top, last = legal[0][1], rank(game.winning()), len(game.trick) == 3
        under = [card for card in legal if rank(card) < top]
        if QUEEN in under:
            return QUEEN
        safe = [card for card in legal if card != QUEEN]
        if suit == "S" and QUEEN in out and not last:
            below = [card for card in safe if rank(card) < max(top, rank(QUEEN))]
            return (below or safe)[-1]
        behind = [(game.mover() + step) % 4 for step in range(1, 4 - len(game.trick))]
        all_follow = sum(card[1] == suit for card in out) >= 7 and not any(
            "A" + suit in game.lacks[seat] for seat in behind
        )
        clean = suit != "H" and not any(card in COST for card in game.trick)
        if len(game.played) < 4 or (clean and (last or all_follow) and len(game.played) < 32):
            return safe[-1]
        if under:
            return under[-1]
        beatable = any(card[1] == suit and rank(card) > rank(safe[0]) for card in out)
        return safe[0] if beatable and not last else safe[-1]

    def danger(self, card: str, hand: list[str], out: list[str]) -> float:
        """What to throw when void: the queen, the spades above it, then high hearts and ill-guarded cards."""
        if card == QUEEN or (card in ("KS", "AS") and QUEEN in out):
            return 99 if card == QUEEN else 50 + rank(card)
        theirs = [other for other in out if other[1] == card[1]]
        if not theirs or (card[1] == "S" and (QUEEN in out or QUEEN in hand) and rank(card) < rank(QUEEN)):
            return rank(card) / 13 - 5
        beats = sum(INDEX[other] < INDEX[card] for other in theirs) / len(theirs)
        guards = sum(other[1] == card[1] and INDEX[other] < INDEX[card] for other in hand)
        return 10 * beats - guards + 2 * (card[1] == "H")


class Rollouts:
    """No training: `Heuristic` plays out each legal card on the same few redeals, and the best total wins."""

    def __init__(self, deals: int = 20) -> None:
        self.deals, self.rule, self.rng = deals, Heuristic(), Random(0)

    def choose(self, game: Hearts) -> str:
        seat, totals, world = game.mover(), dict.fromkeys(game.legal_moves(), 0.0), game.copy()
        for _ in range(self.deals if len(totals) > 1 else 0):
            world.redeal(seat, self.rng)
            for card in totals:
                trial = world.copy()
                trial.play(card)
                while not trial.is_over():
                    trial.play(self.rule.choose(trial))
                totals[card] += trial.scores()[seat]
        return max(totals, key=totals.__getitem__)
