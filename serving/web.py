"""What the service and the play page share: errors as JSON, bounded bodies, and running on a port."""

import asyncio
import contextlib
import gc
import gzip
import importlib.metadata
import io
import ipaddress
import socket
import zlib
from collections.abc import Callable
from typing import Any

import orjson
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from ..core.errors import SparringError, check_count

MOST_BODY_BYTES = 4 << 20
SECONDS_FOR_A_BODY = 30
_MOST_CONNECTIONS = 2048
_SECONDS_TO_FINISH = 10


def new_app(title: str, **options: Any) -> FastAPI:
    """Every error is {"error": message}. There are no doc pages, since those load scripts from elsewhere."""
    app = FastAPI(
        title=title, version=importlib.metadata.version("sparring"), docs_url=None, redoc_url=None, **options
    )
    for kind in (HTTPException, SparringError, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, error_response)
    return app


def json_response(content: Any, status: int = 200, headers: Any = None) -> Response:
    """Bytes are JSON already."""
    body = content if isinstance(content, bytes) else orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, status, headers, "application/json")


async def read_json(request: Request) -> Any:
    """Whatever its content type says: `curl -d` calls everything a form."""
    parts, size, declared = [], 0, request.headers.get("content-length", "0")
    try:
        async with asyncio.timeout(SECONDS_FOR_A_BODY):
            if int(declared) <= MOST_BODY_BYTES:
                async for part in request.stream():
                    parts.append(part)
                    if (size := size + len(part)) > MOST_BODY_BYTES:
                        break
        body = b"".join(parts)
        if "gzip" in request.headers.get("content-encoding", "").lower() and size <= MOST_BODY_BYTES:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MOST_BODY_BYTES + 1)
    except TimeoutError:
        raise HTTPException(
            408, f"The body took over {SECONDS_FOR_A_BODY} seconds.", {"Connection": "close"}
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SparringError(f"The body is not gzip, as its Content-Encoding says: {error}.") from None
    if max(len(body), int(declared)) > MOST_BODY_BYTES:
        raise HTTPException(413, f"A request's body may be at most {MOST_BODY_BYTES:,} bytes long.")
    try:
        return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise SparringError(f"The body is not JSON with finite numbers: {error}.") from None


def listen(host: str, port: int) -> socket.socket:
    check_count("port", port, low=0, high=65_535)
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family, backlog=_MOST_CONNECTIONS)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", error)
        raise SparringError(
            f"Cannot listen on {host}, port {port}: {reason}. Try another --host or --port."
        ) from None


def run(
    app: FastAPI, listener: socket.socket, on_ready: Callable[[str], None], *, guard_names: bool = False
) -> None:
    """Serves until Ctrl-C or SIGTERM. With `guard_names`, a loopback server answers only to loopback's names,
    so that no other site can reach it through a name of its own."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host.partition("%")[0])
    if guard_names and address.is_loopback and address.version == 4:
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", host])
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    shown = "localhost" if address.is_unspecified else host if address.version == 4 else f"[{host}]"
    gc.freeze()  # Or each full collection would walk all of TensorFlow's objects, for a third of a second.
    on_ready(f"http://{shown}:{port}")  # Connections already wait at the socket.
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


async def error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return json_response({"error": _printable(error.detail)}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return json_response({"error": _printable(f"{first['loc'][-1]}: {first['msg']}.")}, 400)
    if isinstance(error, SparringError | ClientDisconnect):
        return json_response({"error": _printable(getattr(error, "message", "The body was cut short."))}, 400)
    return json_response({"error": "The server failed at this request. Its log says why."}, 500)


def _printable(message: str) -> str:
    return message[:2000].encode(errors="replace").decode()
