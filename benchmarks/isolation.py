"""Runs Ray where it can reach nothing but loopback, and starts a cluster of two nodes there."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sparring.training.ray_placement import PRIVATE_NODE, private_environment

NO_ISOLATION = "Ray runs here only in a network namespace of its own, which needs Linux, unshare and ip."


def isolated(command: list[str]) -> list[str] | None:
    """The command in a new network namespace with only loopback up, or None where that cannot be had."""
    for flags in ("-n", "-rn") if shutil.which("unshare") else ():
        prefix = [
            "unshare",
            flags,
            "sh",
            "-c",
            'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"',
            "sh",
        ]
        if not subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
            return [*prefix, *command]
    return None


def is_isolated() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def unroutable_attempts() -> int:
    """How often anything in this namespace has tried to reach an address beyond loopback."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(values[names.index("OutNoRoutes")])


@contextlib.contextmanager
def two_nodes(cpus: int) -> Iterator[Any]:
    """A `ray.cluster_utils.Cluster`. Ray must not have been imported yet."""
    if not is_isolated():
        raise RuntimeError(NO_ISOLATION)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.update(private_environment(Path(home)))
        from ray.cluster_utils import Cluster

        node = {**PRIVATE_NODE, "num_cpus": cpus, "object_store_memory": 200 << 20}
        cluster = Cluster(initialize_head=True, head_node_args=node)
        try:
            cluster.add_node(**node)
            yield cluster
        finally:
            cluster.shutdown()
