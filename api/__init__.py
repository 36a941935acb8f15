"""Sparring's public Python API. Importing it is quick: each function loads TensorFlow only if it must."""

from ..core.errors import SparringError
from ..serving.bot import Bot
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
