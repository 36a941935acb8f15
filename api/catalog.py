"""What ships with Sparring."""

from contextlib import closing
from typing import Any

from ..assembly.shipped import shipped_bots, shipped_configs
from ..core.specs import GameId
from ..envs.registry import FAMILIES, GAMES, make_env


def catalog() -> dict[str, Any]:
    """The "configs" with what each is, the "games" with their "seats", "encodings" and "players", the
    trained "bots", and the "families" of games, each with an "example" and the "extra" that it needs."""
    configs = {
        name: path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        for name, path in shipped_configs().items()
    }
    games = {}
    for name in GAMES:
        with closing(make_env(GameId(name), 1)) as env:
            games[name] = {
                "seats": env.spec.num_seats,
                "encodings": [encoding.name for encoding in env.spec.encodings],
                "players": ["random", "mcts", *env.baselines],
            }
    return {
        "configs": configs,
        "games": games,
        "bots": {f"bot:{name}": str(folder) for name, folder in shipped_bots().items()},
        "families": {
            name: {"example": each.example, "extra": each.package and name} for name, each in FAMILIES.items()
        },
    }
