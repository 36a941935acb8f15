"""`sparring serve` against a bare FastAPI route that calls the same SavedModel once a request.

    python -m benchmarks.serve_rates PLAYER

64 clients each send one position and wait for its answer, from this process, on the same cores as the server.
The last round exports a new version while they do.
"""

import asyncio
import contextlib
import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.machine import matmul_gflops
from sparring import api

CLIENTS, SECONDS, PATH = 64, 10, "/v1/models/bot:predict"


def bare_server(model: str, port: str) -> None:
    """As one would write it in a few lines, with the same uvicorn, event loop and TensorFlow set-up."""
    from sparring.assembly.runtime import start_tensorflow

    start_tensorflow()
    import tensorflow as tf
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse

    loaded, app = tf.saved_model.load(model), FastAPI()
    serve = loaded.signatures["serving_default"]
    types = {name: spec.dtype.name for name, spec in serve.structured_input_signature[1].items()}

    @app.post(PATH)
    async def predict(request: Request) -> JSONResponse:
        inputs = (await request.json())["inputs"]
        outputs = serve(**{name: np.array(inputs[name], kind) for name, kind in types.items()})
        return JSONResponse({"outputs": {name: each.numpy().tolist() for name, each in outputs.items()}})

    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning", access_log=False)


@contextlib.contextmanager
def started(command: Callable[[int], list[str]]) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, "-m", *command(port)], stdout=sys.stderr) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield port
        finally:
            server.terminate()


async def load(port: int, body: bytes, seconds: float) -> tuple[float, list[float], Counter[int]]:
    request = (
        f"POST {PATH} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    )
    waits, statuses, start = [], Counter[int](), time.perf_counter()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (sent := time.perf_counter()) < start + seconds:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
            waits.append(time.perf_counter() - sent)
            statuses[int(head[9:12])] += 1
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return len(waits) / (time.perf_counter() - start), waits, statuses


def measure(name: str, port: int, body: bytes, before: Callable[[], object] = lambda: None) -> float:
    uvloop.run(load(port, body, 2))
    before()
    rate, waits, statuses = uvloop.run(load(port, body, SECONDS))
    median, worst = 1000 * np.percentile(waits, [50, 99])
    times = f"median {median:.1f} ms, 99th percentile {worst:.1f} ms"
    print(f"{name}: {rate:,.0f} requests/s; {times}; statuses {dict(statuses)}")
    return rate


def compare(player: str, folder: Path) -> None:
    model = api.export(player, folder / "bot", games=0)
    inputs = json.loads((model / "samples.json").read_text())["inputs"]
    body = json.dumps({"inputs": {name: rows[:1] for name, rows in inputs.items()}}).encode()
    with started(lambda port: ["benchmarks.serve_rates", str(model), str(port)]) as port:
        bare = measure("bare route", port, body)
    with started(lambda port: ["sparring.cli.serve", str(model.parent), f"--port={port}"]) as port:
        print(f"  {measure('sparring serve', port, body) / bare:.1f} times")
        draft = shutil.copytree(model, folder / "draft")
        measure("through a swap", port, body, lambda: draft.rename(model.parent / "2"))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        print("  Now serving", json.load(direct.open(f"http://127.0.0.1:{port}/health"))["models"])


if __name__ == "__main__":
    if len(sys.argv) == 3:
        bare_server(*sys.argv[1:])
    else:
        print(f"NumPy: {matmul_gflops():.0f} GFLOP/s")
        with tempfile.TemporaryDirectory() as scratch:
            compare(sys.argv[1], Path(scratch))
