"""The records, specs, protocols and errors that all other folders share."""

from . import numba_cache

numba_cache.set_up()
