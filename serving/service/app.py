"""The service's routes: TensorFlow Serving's REST API, `:move`, health and metrics."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from functools import cache, partial
from itertools import islice
from typing import Annotated, Any

import prometheus_client as prometheus
from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ...core import failures
from ...core.errors import SparringError
from ...core.levels import TOP_LEVEL
from ...search.budget import Budget, abandoned_when
from ..web import error_response, json_response, new_app, read_json
from . import schemas
from .batching import Batcher
from .models import Model, Version
from .predict import check_rows, predict_all, read_prediction

MOST_SIMULATIONS = 10_000  # For one position,
MOST_SEARCH = 100_000  # and for all of a request's.
MOST_SECONDS = 10  # Likewise.
_SECONDS_BETWEEN_LOOKS = 1.0
_Simulations = Annotated[int | None, Query(ge=0, le=MOST_SIMULATIONS)]
_Level = Annotated[int | None, Query(ge=1, le=TOP_LEVEL)]
_Seconds = Annotated[float | None, Query(ge=0, le=MOST_SECONDS)]


class _Service:
    def __init__(self, models: Sequence[Model]) -> None:
        self.models, self.registry = {model.name: model for model in models}, prometheus.CollectorRegistry()
        own: dict[str, Any] = {"namespace": "sparring", "registry": self.registry}
        requests = prometheus.Counter("requests", "Answers.", ["model", "method", "status"], **own)
        seconds = prometheus.Histogram("request_seconds", "Time to answer.", ["model", "method"], **own)
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        sizes = prometheus.Histogram(
            "batch_rows",
            "Positions in a call.",
            ["model", "method"],
            buckets=[2**n for n in range(11)],
            **own,
        )
        waiting = prometheus.Gauge("waiting_requests", "Requests in the queue.", ["model", "method"], **own)
        version = prometheus.Gauge("model_version", "The version that is served.", ["model"], **own)
        prometheus.ProcessCollector(registry=self.registry)
        self._batchers: dict[tuple[str, str], Batcher] = {}
        for model in models:
            version.labels(model.name).set_function(lambda model=model: model.current.number)
            for lane in ((model.name, "predict"), (model.name, "move")):
                self._batchers[lane] = batcher = Batcher(sizes.labels(*lane).observe)
                waiting.labels(*lane).set_function(lambda batcher=batcher: len(batcher.waiting))

    def model(self, name: str) -> Model:
        if name not in self.models:
            raise HTTPException(404, f"No model is named {name[:80]!r}. These are: {', '.join(self.models)}.")
        return self.models[name]

    def hung(self) -> list[str]:
        lanes = [
            lane for lane, each in self._batchers.items() if each.seconds_in_call > failures.HUNG_SECONDS
        ]
        return [":".join(lane) for lane in lanes]

    def version(self, name: str, number: int | None) -> Version:
        current = self.model(name).current
        if number not in (None, current.number):
            raise HTTPException(404, f"{name} is served in version {current.number} only.")
        return current

    async def predict(self, request: Request, name: str, number: int | None) -> Any:
        version, batcher = self.version(name, number), self._batchers[name, "predict"]
        if not (version.model and version.manifest):
            raise SparringError(f"{name} is not a trained bot, so it has only :move.")
        batcher.check_room()
        read = read_prediction(await read_json(request), version.manifest)
        return await batcher.submit(version, partial(predict_all, version.model), read, read.size, read.size)

    async def move(
        self,
        request: Request,
        name: str,
        number: int | None,
        greedy: bool | None,
        seconds: float | None,
        simulations: int | None,
        level: int | None,
    ) -> Any:
        version, batcher = self.version(name, number), self._batchers[name, "move"]
        batcher.check_room()
        body = await read_json(request)
        requests = body if isinstance(body, list) else [body]
        check_rows(count := len(requests))
        is_greedy, level = version.usual[0] if greedy is None else greedy, level or version.usual[2]
        budget = (
            version.usual[1] if seconds is simulations is None else Budget(seconds or 0.0, simulations or 0)
        )
        if count * budget.simulations > MOST_SEARCH or count * budget.seconds > MOST_SECONDS:
            raise HTTPException(
                413,
                f"A request may take at most {MOST_SEARCH:,} simulations, or {MOST_SECONDS} seconds, in all.",
            )

        def move_all(waiting: list[tuple[list[Any], asyncio.Future[Any]]]) -> list[Any]:
            with abandoned_when(lambda: all(has_left.done() for _, has_left in waiting)):
                answers = iter(
                    version.bot(is_greedy, budget, level).moves([one for each, _ in waiting for one in each])
                )
            return [[*islice(answers, len(each))] for each, _ in waiting]

        work = max(budget.simulations, round(budget.seconds * MOST_SEARCH / MOST_SECONDS))
        # Once the body is read, the only message left to come is that the client has gone.
        has_left = asyncio.ensure_future(request.receive())
        try:
            key, cost = (version, is_greedy, budget, level), count * (1 + work)
            answers = await batcher.submit(key, move_all, (requests, has_left), count, cost)
        finally:
            has_left.cancel()
        if body is not requests and "error" in answers[0]:
            raise SparringError(answers[0]["error"])
        return answers if body is requests else answers[0]

    async def counted(self, name: str, method: str, answer: Awaitable[Any]) -> Response:
        start, status, model = time.perf_counter(), 200, name if name in self.models else ""
        try:
            return json_response(await answer)
        except Exception as error:
            status = 400 if isinstance(error, SparringError) else getattr(error, "status_code", 500)
            raise
        finally:
            self._requests(model, method, status).inc()
            self._seconds(model, method).observe(time.perf_counter() - start)

    @contextlib.asynccontextmanager
    async def following_versions(self, app: FastAPI) -> AsyncIterator[None]:
        async def follow() -> None:
            while True:
                for model in self.models.values():
                    with contextlib.suppress(OSError):  # The folder may come back.
                        await asyncio.to_thread(model.refresh)
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

        task = asyncio.create_task(follow())
        yield
        task.cancel()


def _predict_first(app: ASGIApp, service: _Service) -> ASGIApp:
    """Takes the busiest route past FastAPI's routing, which costs as much as the rest of a small request."""
    names = {f"/v1/models/{name}:predict": name for name in service.models}

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or (name := names.get(scope["path"])) is None:
            return await app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await service.counted(name, "predict", service.predict(request, name, None))
        except (HTTPException, SparringError, ClientDisconnect) as error:
            response = await error_response(request, error)
        await response(scope, receive, send)

    return answer


def service_app(models: Sequence[Model]) -> FastAPI:
    service = _Service(models)
    app = new_app("Sparring", lifespan=service.following_versions)
    app.add_middleware(_predict_first, service)

    @app.post("/v1/models/{name}:predict", **schemas.PREDICT)
    async def predict(request: Request, name: str) -> Response:
        return await service.counted(name, "predict", service.predict(request, name, None))

    @app.post("/v1/models/{name}/versions/{version}:predict", **schemas.PREDICT)
    async def predict_with_version(request: Request, name: str, version: int) -> Response:
        return await service.counted(name, "predict", service.predict(request, name, version))

    @app.post("/v1/models/{name}:move", **schemas.MOVE)
    async def move(
        request: Request,
        name: str,
        greedy: bool | None = None,
        seconds: _Seconds = None,
        simulations: _Simulations = None,
        level: _Level = None,
    ) -> Response:
        return await service.counted(
            name, "move", service.move(request, name, None, greedy, seconds, simulations, level)
        )

    @app.post("/v1/models/{name}/versions/{version}:move", **schemas.MOVE)
    async def move_with_version(
        request: Request,
        name: str,
        version: int,
        greedy: bool | None = None,
        seconds: _Seconds = None,
        simulations: _Simulations = None,
        level: _Level = None,
    ) -> Response:
        return await service.counted(
            name, "move", service.move(request, name, version, greedy, seconds, simulations, level)
        )

    @app.get("/v1/models/{name}", **schemas.STATUS)
    async def status(name: str) -> Response:
        return json_response({"model_version_status": service.model(name).statuses()})

    @app.get("/v1/models/{name}/versions/{version}", **schemas.STATUS)
    async def status_of_version(name: str, version: int) -> Response:
        found = [each for each in service.model(name).statuses() if each["version"] == str(version)]
        if not found:
            raise HTTPException(404, f"{name} has had no version {version}.")
        return json_response({"model_version_status": found})

    @app.get("/v1/models/{name}/metadata", **schemas.METADATA)
    async def metadata(name: str) -> Response:
        return _metadata(name, service.version(name, None))

    @app.get("/v1/models/{name}/versions/{version}/metadata", **schemas.METADATA)
    async def metadata_of_version(name: str, version: int) -> Response:
        return _metadata(name, service.version(name, version))

    @app.get(
        "/health", summary="The version of each model", responses={503: {"description": "A call hangs."}}
    )
    async def health() -> Response:
        versions = {each.name: each.current.number for each in models}
        if hung := service.hung():
            return json_response({"status": "hung", "models": versions, "hung": hung}, 503)
        return json_response({"status": "ok", "models": versions})

    @app.get("/metrics", summary="Figures for Prometheus", response_class=PlainTextResponse)
    async def metrics() -> Response:
        return Response(
            prometheus.generate_latest(service.registry), media_type=prometheus.CONTENT_TYPE_LATEST
        )

    return app


def _metadata(name: str, version: Version) -> Response:
    spec = {"name": name, "signature_name": "", "version": str(version.number)}
    signatures = version.model.signatures if version.model else {}
    return json_response({"model_spec": spec, "metadata": {"signature_def": {"signature_def": signatures}}})
