"""Durak in plain Python, sharing nothing with the engine. A card is (value, suit); None is no card."""


def plain_durak(hands, stock, trump):
    """A generator: yields (seat, legal moves), is sent the move, and returns the loser or None."""
    seats, hands = len(hands), [set(hand) for hand in hands]
    trumps = [(value, seat) for seat, hand in enumerate(hands) for value, suit in hand if suit == trump]
    attacker = min(trumps)[1] if trumps else 0

    def playing_from(first):
        return [seat % seats for seat in range(first, first + seats) if hands[seat % seats]]

    def beats(card, other):
        return card[0] > other[0] if card[1] == other[1] else card[1] == trump

    while len(playing_from(0)) > 1:
        attacker, defender, *others = playing_from(attacker)
        table, limit, taken = [], min(6, len(hands[defender])), False
        while len(table) < 2 * limit and not taken:
            attack, values = None, {value for value, _ in table}
            for seat in [seat for seat in [attacker, *others] if hands[seat]]:
                matching = {card for card in hands[seat] if card[0] in values}
                if attack := (yield seat, matching | {None} if table else set(hands[seat])):
                    hands[seat].remove(attack)
                    break
            if not attack:
                break
            defence = yield defender, {card for card in hands[defender] if beats(card, attack)} | {None}
            hands[defender].discard(defence)
            table, taken = [*table, attack, defence], defence is None
        if taken:
            hands[defender] |= set(table) - {None}
        for seat in [attacker, *others, defender]:
            while stock and len(hands[seat]) < 6:
                hands[seat].add(stock.pop())
        attacker = defender + taken
    return next(iter(playing_from(0)), None)
