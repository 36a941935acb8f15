"""The records, specs, protocols and errors that all other folders share."""

from .numba_cache import provide_folder

provide_folder()
