"""What ships with Sparring."""

from contextlib import closing
from typing import Any

from ..core.specs import GameId
from ..envs.registry import GAMES, make_env
from .gin_files import shipped_configs


def catalog() -> dict[str, Any]:
    """{"configs": {name: what it is}, "games": {name: {"seats", "encodings", "players"}}}."""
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
                "players": ["random", *env.baselines],
            }
    return {"configs": configs, "games": games}
