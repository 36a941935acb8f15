"""Actors on Ray: a private one on this machine, or the user's cluster."""

import contextlib
import logging
import math
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

from ..core.bounds import Like, NonNegative
from ..core.errors import SparringError, import_extra
from ..core.workers import WorkerDied, attempt
from .placement import Pack, Placement, Remote

# By default Ray contacts outside addresses: to report usage, find its own, and ask which cloud it is in.
_NO_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "disabled"}
PRIVATE_NODE = {"node_ip_address": "127.0.0.1", "include_dashboard": False, "resources": {"TPU": 0}}
_STORE_BYTES = 1 << 30  # Rollouts only pass through. Ray's default is a third of the machine.


@dataclass(frozen=True, kw_only=True)
class Ray(Placement):
    """With no `address`, it starts a Ray of its own on loopback. No shared disk is assumed."""

    address: Annotated[str, Like("'auto'")] | None = None  # Of your cluster: 'auto' or 'host:port'.
    # That each actor reserves. The evaluator reserves none, or a full cluster would never run it.
    cpus: NonNegative = 1

    @contextlib.contextmanager
    def open(self, pack: Pack) -> Iterator[Callable[[bool], Remote]]:
        with contextlib.ExitStack() as stack:
            # Ray's sockets lie in here, and macOS's own temporary folder makes their paths too long.
            parent = "/tmp" if sys.platform == "darwin" else None
            folder = tempfile.TemporaryDirectory(prefix="ray", dir=parent, ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(folder))
            (shipped := scratch / "shipped").mkdir()
            factory = pack(shipped)
            options: dict[str, Any] = {"address": self.address}
            if self.address is None:
                options = {
                    **PRIVATE_NODE,
                    "address": "local",
                    "num_cpus": math.ceil(self.count * self.cpus) or 1,
                }
                options |= {"_node_ip_address": options.pop("node_ip_address")}
                options |= {"num_gpus": 0, "object_store_memory": _STORE_BYTES}
            with patch.dict(os.environ, _NO_REPORTS if self.address else private_environment(scratch)):
                ray = import_extra("ray", "ray")
                self._connect(ray, options, shipped)
            stack.callback(ray.shutdown)
            host = ray.remote(scheduling_strategy="SPREAD")(_Host)
            yield lambda acts: _Actor(ray, host.options(num_cpus=self.cpus * acts).remote(factory))

    def _connect(self, ray: Any, options: dict[str, Any], shipped: Path) -> None:
        if ray.is_initialized():
            raise SparringError("This process has started Ray already. Shut it down, and bind Ray.address.")
        if self.address is None and ray._private.ray_constants.ENABLE_RAY_CLUSTER:
            raise SparringError(
                "Ray was imported before Sparring could keep it on loopback: import it later."
            )
        on_sigterm = signal.getsignal(signal.SIGTERM)  # Ray's own handler would exit without saving.
        try:
            ray.init(**options, runtime_env={"working_dir": str(shipped)}, logging_level=logging.ERROR)
        except (OSError, RuntimeError, ValueError) as error:  # A version mismatch is a RuntimeError.
            raise SparringError(f"Cannot use Ray at {self.address or 'this machine'}: {error}") from None
        if on_sigterm is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


def private_environment(home: Path) -> dict[str, str]:
    """The variables that keep a new Ray on loopback. Ray must be imported with them."""
    # With this file, it asks no cloud's metadata server.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        **_NO_REPORTS,
        "HOME": str(home),
        "USERPROFILE": str(home),  # Where Windows looks for "~".
        "RAY_TMPDIR": str(home),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


class _Host:
    def __init__(self, factory: Callable[[], Any]) -> None:
        self._error, self._hosted = attempt(factory)

    def call(self, method: str, *arguments: Any) -> tuple[type[Exception] | None, Any]:
        return (
            (self._error, self._hosted) if self._error else attempt(getattr(self._hosted, method), *arguments)
        )


class _Actor:
    def __init__(self, ray: Any, handle: Any) -> None:
        self._ray, self._handle = ray, handle

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            error, result = self._ray.get(self._handle.call.remote(method, *arguments))
        except self._ray.exceptions.RayError as lost:
            raise WorkerDied(f"Ray lost it: {str(lost).strip()[-600:]}") from None
        if error:
            raise error(result)
        return result

    def kill(self) -> None:
        self._ray.kill(self._handle)

    close = kill
