"""Refuses what cannot fit, before it is allocated."""

import psutil

from .errors import SparringError


def check_memory(what: str, needed: int, bindings: str) -> None:
    if needed > (total := psutil.virtual_memory().total):
        raise SparringError(
            f"{what} needs {needed:,} bytes, and this machine has {total:,}: lower {bindings}."
        )
