"""Where the configs and bots that come with Sparring are."""

from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_ROOT / "gin").glob("*.gin"))}


def shipped_bots() -> dict[str, Path]:
    return {path.parent.parent.name: path.parent.parent for path in sorted(_ROOT.glob("bots/*/*/*.pb"))}
