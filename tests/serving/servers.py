"""Runs `api.serve` or `api.play` in a thread, on loopback."""

import contextlib
import queue
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import uvicorn


@contextlib.contextmanager
def running(command, *players, **options):
    """Gives the server's address."""
    addresses, servers = queue.Queue(), []

    class Stoppable(uvicorn.Server):
        def run(self, sockets):
            servers.append(self)
            addresses.put("running")
            super().run(sockets)

    with mock.patch.object(uvicorn, "Server", Stoppable), ThreadPoolExecutor(1) as thread:
        done = thread.submit(command, *players, on_ready=addresses.put, **{"port": 0, **options})
        done.add_done_callback(addresses.put)
        if (address := addresses.get()) is done or addresses.get() is done:
            done.result()
        try:
            yield address
        finally:
            servers[0].should_exit = True
        done.result()
