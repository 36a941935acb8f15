"""A game with known faults, and how often `balance` cries wolf when it has none.

python -m benchmarks.planted
"""

import tempfile
from random import Random

from sparring import api

GAME = f"python:{__file__}:Duel"


class Duel:
    """Each seat twice picks a door, and the higher total of the dice behind them wins.

    With an `edge`, seat 0 wins that share of the games whatever happens. `gold` is a door that pays more.
    """

    num_seats, moves, hidden_information, score_range = 2, ("red", "blue", "gold"), False, (-1, 1)

    def __init__(self, rng: Random, edge: float = 0.0, gold: int = 0) -> None:
        self.rng, self.edge, self.gold, self.totals, self.turns = rng, edge, gold, [0, 0], 0

    def mover(self) -> int:
        return self.turns % 2

    def legal_moves(self) -> tuple[str, ...]:
        return self.moves

    def play(self, door: str) -> None:
        self.totals[self.mover()] += self.rng.randint(1, 6) + self.gold * (door == "gold")
        self.turns += 1
        if self.is_over() and self.rng.random() < self.edge:
            self.totals[0] += 100

    def is_over(self) -> bool:
        return self.turns == 4

    def scores(self) -> list[int]:
        lead = self.is_over() * ((self.totals[0] > self.totals[1]) - (self.totals[0] < self.totals[1]))
        return [lead, -lead]

    def observe(self, seat: int) -> list[int]:
        return [self.turns, self.totals[seat], self.totals[1 - seat]]


if __name__ == "__main__":
    # An edge of 0.05 gives seat 0 52.5% of the wins, 5 points more than seat 1.
    with tempfile.TemporaryDirectory() as run:
        faults = {"game.edge": 0.05, "game.gold": 4}
        api.train("ppo", run, game=GAME, minutes=0.5, gin_bindings=faults, show_progress=False)
        planted = api.balance(run)
    print(f"Planted, {planted['games']:,} games:", *planted["findings"], sep="\n- ")
    fair = (api.balance("mcts", game=GAME, games=200, simulations=8, seed=seed) for seed in range(100))
    print(f"Fair: {sum(bool(each['findings']) for each in fair)} false alarms in 100 seeds.")
