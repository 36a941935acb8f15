"""The flags that `serve` and `play` share."""

from typing import Any

from absl import flags

_HOST = flags.DEFINE_string("host", None, "Listen here. Default: 127.0.0.1, which only this machine reaches.")
_PORT = flags.DEFINE_integer(
    "port", None, "0 is any free one. Default: 8501 to serve, and any free one to play."
)


def options() -> dict[str, Any]:
    return {each.name: each.value for each in (_HOST, _PORT) if each.value is not None}
