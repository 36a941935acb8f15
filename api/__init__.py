"""Sparring's public Python API. Importing it is quick: each function loads only what it needs."""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..core.errors import SparringError

if TYPE_CHECKING:
    from ..serving.bot import Bot
    from .balancing import balance
    from .bots import load_bot
    from .catalog import catalog
    from .checking import check
    from .evaluation import evaluate
    from .exporting import export
    from .playing import play
    from .rating import rate
    from .reporting import report
    from .service import serve
    from .train import describe_config, train
    from .uci import uci

__all__ = [
    "Bot",
    "SparringError",
    "balance",
    "catalog",
    "check",
    "describe_config",
    "evaluate",
    "export",
    "load_bot",
    "play",
    "rate",
    "report",
    "serve",
    "train",
    "uci",
]
_HOMES = {
    "Bot": "..serving.bot",
    "balance": ".balancing",
    "catalog": ".catalog",
    "check": ".checking",
    "describe_config": ".train",
    "evaluate": ".evaluation",
    "export": ".exporting",
    "load_bot": ".bots",
    "play": ".playing",
    "rate": ".rating",
    "report": ".reporting",
    "serve": ".service",
    "train": ".train",
    "uci": ".uci",
}


class _LazyApi(ModuleType):
    """Imports each public name at its first use."""

    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        setattr(self, name, value := getattr(importlib.import_module(_HOMES[name], __name__), name))
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        # Python binds a submodule to its name here, which would hide a function such as `train`.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *__all__})


sys.modules[__name__].__class__ = _LazyApi
