"""Love Letter: cards with copies, showing a card to one seat, and moves that name a seat."""

from random import Random

from sparring.api.rules import OWNER, Cards, Deck, Flag, Item, Moves, Rules, Seat, Zone

NAMES = ["guard", "priest", "baron", "handmaid", "prince", "king", "countess", "princess"]
COPIES = [5, 2, 2, 2, 2, 1, 1, 1]
DECK = Deck(*NAMES, value=range(1, 9), copies=COPIES)


class LoveLetter(Rules):
    """One round of the 16-card game. Hold one card; on your turn draw another and play one of the two.

    1 guard: guess a rival's card (not a guard), and they are out if you are right. 2 priest: see a rival's
    card. 3 baron: compare cards with a rival, and the lower is out. 4 handmaid: nobody may name you until
    your next turn. 5 prince: any seat, yours too, discards and draws. 6 king: swap cards with a rival.
    7 countess: must be played if held with a king or a prince. 8 princess: discard her and you are out.

    A card with nobody to name does nothing. The last seat left wins or, when the stock runs out, the highest
    card and then the highest sum of discards. One card is set aside unseen, and with two seats three face up.
    """

    moves_are_public = True
    score_range = (0, 1)

    stock = Cards(
        DECK,
        hand=Zone(per_seat=True, seen_by=OWNER, size=2),
        discards=Zone(per_seat=True),
        face_up=Zone(size=3),
    )
    protected = Flag(per_seat=True)
    turn = Seat()

    def __init__(self, seats: int = 3) -> None:
        if not 2 <= seats <= 4:
            raise ValueError(f"Love Letter takes 2 to 4 seats, not {seats}")
        self.num_seats = seats
        self.moves = (
            Moves("guess", card=["guard"], seat=seats, guess=NAMES[1:])
            + Moves("aim", card=["priest", "baron", "prince", "king"], seat=seats)
            + Moves("discard", card=DECK)
        )

    def start(self, rng: Random) -> None:
        self.stock.shuffle(rng)
        if self.num_seats == 2:
            self.stock.deal(self.face_up, 3)
        for hand in self.hand:
            self.stock.deal(hand)
        self.stock.deal(self.hand[self.turn])

    def mover(self) -> int:
        return self.turn

    def alive(self) -> list[int]:
        return [seat for seat in range(self.num_seats) if self.hand[seat]]

    def legal_moves(self) -> list[tuple]:
        hand = self.hand[self.turn]
        if "countess" in hand and ("king" in hand or "prince" in hand):
            return [("discard", "countess")]
        rivals = [seat for seat in self.alive() if seat != self.turn and not self.protected[seat]]
        moves = []
        for card in sorted(set(hand)):
            if card == "guard" and rivals:
                moves += [("guess", card, seat, guess) for seat in rivals for guess in NAMES[1:]]
            elif card == "prince":
                moves += [("aim", card, seat) for seat in [*rivals, self.turn]]
            elif card in ("priest", "baron", "king") and rivals:
                moves += [("aim", card, seat) for seat in rivals]
            else:
                moves.append(("discard", card))
        return moves

    def play(self, move: Item) -> None:
        me, card = self.turn, DECK[move.card]
        self.hand[me].move(card, self.discards[me])
        if card == "handmaid":
            self.protected[me] = True
        elif card == "princess":
            self.discard_hand(me)
        elif move.kind == "guess":
            if move.guess in self.hand[move.seat]:
                self.discard_hand(move.seat)
        elif move.kind == "aim":
            self.aim(card, me, move.seat)
        if len(self.stock) > 1 and len(self.alive()) > 1:
            self.turn = next(s for s in [(me + k) % self.num_seats for k in range(1, 5)] if self.hand[s])
            self.protected[self.turn] = False
            self.stock.deal(self.hand[self.turn])

    def aim(self, card: Item, me: int, seat: int) -> None:
        mine, theirs = self.hand[me], self.hand[seat]
        if card == "priest":
            theirs.show_all(me)
        elif card == "baron":
            mine.show_all(seat)
            theirs.show_all(me)
            if mine[0] != theirs[0]:
                self.discard_hand(me if mine[0] < theirs[0] else seat)
        elif card == "prince":
            self.discard_hand(seat)
            if self.discards[seat][-1] != "princess":
                self.stock.deal(theirs)
        else:
            mine.swap(theirs)

    def discard_hand(self, seat: int) -> None:
        self.hand[seat].move_all(self.discards[seat])

    def is_over(self) -> bool:
        return len(self.hand[self.turn]) < 2

    def scores(self) -> list[int]:
        if not self.is_over():
            return [0] * self.num_seats
        ranks = [
            (hand[0].value if hand else 0, sum(card.value for card in discards))
            for hand, discards in zip(self.hand, self.discards, strict=True)
        ]
        return [int(rank == max(ranks)) for rank in ranks]


class Heuristic:
    """Keeps the higher card, and guesses what a rival holds in its own deal of the unseen cards."""

    def choose(self, game: LoveLetter) -> Item:
        def worth(move: Item) -> int:
            if move.kind == "guess":
                return 10 if move.guess in game.hand[move.seat] else 0
            return -7 if move.kind == "aim" and move.seat == game.turn else -DECK[move.card].value

        return max(game.legal_moves(), key=worth)
