"""A bot of `declared_big2.py` in the built-in game, against three of another bot. Both sides sample.

python -m benchmarks.declared_big2_match DECLARED_BOT BUILT_IN_BOT [--games=4000]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.declared_big2 import DECK, KINDS
from sparring import api
from sparring.arena.match import play_match
from sparring.assembly.players import Player
from sparring.core.records import Arrays
from sparring.core.specs import GameId
from sparring.envs.big2.actions import PASS, action_of
from sparring.envs.big2.cards import KIND_STEP, strength
from sparring.envs.registry import make_env
from sparring.envs.scripted import Scripted

GAME = f"python:{Path(__file__).with_name('declared_big2.py')}:Big2"


def names(cards: int) -> list[str]:
    return [name for card, name in enumerate(DECK.names) if cards >> card & 1]


def request(state: np.void) -> dict[str, object]:
    seat, table = int(state["mover"]), int(state["to_beat"])
    hands = [names(hand) if other == seat else len(names(hand)) for other, hand in enumerate(state["hand"])]
    zones = {"cards": 0, "hand": hands, "table": names(table), "played": names(state["played"].sum() - table)}
    return {
        "state": zones
        | {"kind": KINDS[strength(table) // KIND_STEP], "passes": int(state["passes"]), "seat": seat}
    }


def actions(bot: api.Bot, rows: Arrays) -> np.ndarray:
    states, chosen = rows["game_state"], []
    for state, answer in zip(states, bot.moves([*map(request, states)]), strict=True):
        cards = sum(1 << DECK[name] for name in answer["move"].split() if name != "pass")
        chosen.append(action_of(state["hand"][state["mover"]], cards) if cards else PASS)
    return np.array(chosen, np.int32)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("declared")
    parser.add_argument("built_in")
    parser.add_argument("--games", type=int, default=4000)
    given, tables = parser.parse_args(), partial(make_env, GameId("big2"))
    ours = Scripted("cards", partial(actions, api.load_bot(given.declared, game=GAME, seed=0)))
    players = [ours, Player.named(given.built_in).policy(tables(1))]
    own = play_match(tables, players, [0, 1, 1, 1], given.games, np.random.SeedSequence(0), 1024).standings[0]
    print("{:+.2f} a game (95% interval {:+.2f} to {:+.2f})".format(own.mean, *own.ci95 or ()))
