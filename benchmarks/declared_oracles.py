"""Plays the declared Hearts and Azul beside their plain twins, and compares all that both say.

    python -m benchmarks.declared_oracles [--games=1000]

Every position's mover, legal moves, rewards and `Heuristic` choice are compared. So is the choice of Azul's
`Rollouts`: at every position when compiled, and at about one a game when not.
"""

import argparse
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from benchmarks.twins import azul, hearts
from sparring.core.user_code import load_class
from sparring.envs.chance import seed_chance
from sparring.envs.declared.cells import draw_kind
from sparring.envs.declared.game import DeclaredGame
from sparring.envs.declared.states import written

EXAMPLES = Path(__file__).parent.parent / "examples"


class SameDraws(Random):
    """Draws from a bag what a declared game of this seed draws."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        seed_chance(cells := np.zeros(4, np.int32), np.uint64(seed))
        self._cells = cells.tolist()

    def choices(self, population: Any, weights: Any = None, **_: Any) -> list[int]:
        return [draw_kind(list(weights), self._cells, len(weights))]


def twin_of(game: DeclaredGame, state: Any, seed: int) -> Any:
    if game.name == "Azul":
        return azul.Azul(SameDraws(seed), game.num_seats)
    twin, dealt = hearts.Hearts(Random(0)), written(game.schema, game.cells(state), None)
    twin.hands = dealt["hand"]
    twin.begin(next(seat for seat, hand in enumerate(twin.hands) if "2C" in hand))
    return twin


def compare(name: str, games: int, compiled: bool, **arguments: Any) -> Counter[str]:
    """Raises at the first difference. Gives how much was compared."""
    file, module = EXAMPLES / f"{name.lower()}.py", {"Hearts": hearts, "Azul": azul}[name]
    game = DeclaredGame(load_class(f"{file}:{name}", ()), arguments, name, compiled)
    assert (game.engine.refusal is None) == compiled, game.engine.refusal
    players = ["Heuristic", *["Rollouts"] * (name == "Azul")]
    ours = {each: game.chooser(load_class(f"{file}:{each}", ())()) for each in players}
    states, rng, counts = game.start(np.arange(games, dtype=np.uint64)), Random(0), Counter(games=games)
    twins = [twin_of(game, state, seed) for seed, state in enumerate(states)]
    moves = list(twins[0].moves)
    while twins:
        seats = game.mover(states)
        assert seats.tolist() == [twin.mover() for twin in twins]
        for mask, twin in zip(game.encodings[0].observe(states, seats)["legal_mask"], twins, strict=True):
            assert [moves[each] for each in np.flatnonzero(mask)] == twin.legal_moves()
        for player, choose in ours.items():
            rows = [
                row for row in range(len(twins)) if compiled or player == "Heuristic" or rng.random() < 0.02
            ]
            theirs = [getattr(module, player)().choose(twins[row]) for row in rows]
            assert [moves[each] for each in choose(states[rows])] == theirs, player
            counts[f"choices of {player}"] += len(rows)
        # Random moves reach the odd positions, and sound ones the late.
        played = [
            rng.choice(twin.legal_moves()) if rng.random() < 0.4 else module.Heuristic().choose(twin)
            for twin in twins
        ]
        outcome = game.play(states, np.array([*map(moves.index, played)]))
        for twin, move, reward, is_over in zip(
            twins, played, outcome.reward, outcome.terminated, strict=True
        ):
            twin.play(move)
            assert (reward.tolist(), is_over) == (twin.scores(), twin.is_over())
        counts["positions"] += len(twins)
        states, twins = states[~outcome.terminated], [twin for twin in twins if not twin.is_over()]
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000)
    games = parser.parse_args().games
    for name in "Hearts", "Azul":
        for compiled in True, False:
            print(
                name, "compiled" if compiled else "in Python", "agrees:", dict(compare(name, games, compiled))
            )
