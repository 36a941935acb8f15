import asyncio
import gzip
import json
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from starlette.exceptions import HTTPException

from sparring import api
from sparring.core.errors import SparringError
from sparring.serving.service import batching
from sparring.serving.service.models import Model, Version
from sparring.serving.service.predict import Prediction, predict_all
from tests.games import Nim
from tests.helpers import REQUEST, TINY_CONNECT4
from tests.serving.servers import running

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def models(trained_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    api.export(trained_run, folder / "big2", games=0)
    api.train("connect4_alphazero", folder / "four", steps=1, gin_bindings=TINY_CONNECT4, show_progress=False)
    return folder


@pytest.fixture(scope="module")
def client(models):
    with (
        running(api.serve, models / "big2", models / "four", simulations=30) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=120) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def samples(models):
    return json.loads((models / "big2/1/samples.json").read_text())


@slow
def test_rows_columns_status_and_metadata_are_as_tensorflow_serving_documents(client, samples):
    columns = client.post("/v1/models/big2:predict", json={"inputs": samples["inputs"]}).json()["outputs"]
    instances = [{name: rows[row] for name, rows in samples["inputs"].items()} for row in range(3)]
    body = {"signature_name": "serving_default", "instances": instances}
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    rows = client.post("/v1/models/big2:predict", content=json.dumps(body), headers=form).json()[
        "predictions"
    ]
    for name, expected in samples["outputs"].items():
        np.testing.assert_allclose(columns[name], expected, atol=1e-5)
        np.testing.assert_allclose([row[name] for row in rows], expected, atol=1e-5)
    status = {"version": "128", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    for path in ("/v1/models/four", "/v1/models/four/versions/128"):
        assert client.get(path).json() == {"model_version_status": [status]}
        metadata = client.get(f"{path}/metadata").json()
        assert metadata["model_spec"] == {"name": "four", "signature_name": "", "version": "128"}
    mask = metadata["metadata"]["signature_def"]["signature_def"]["serving_default"]["inputs"]["legal_mask"]
    assert (mask["dtype"], [each["size"] for each in mask["tensor_shape"]["dim"]]) == ("DT_BOOL", ["-1", "7"])
    assert client.get("/health").json()["models"]["four"] == 128
    assert (
        'sparring_requests_total{method="predict",model="big2",status="200"}' in client.get("/metrics").text
    )


@slow
def test_moves_come_alone_in_lists_and_with_search(client):
    good, bad = client.post("/v1/models/big2:move?greedy=true", json=[REQUEST, {}]).json()
    assert good["move"] == next(iter(good["probabilities"])) and "hand" in bad["error"]
    threat = {"moves": [*"121212"]}
    searched, alone = (
        client.post(f"/v1/models/four:move{query}", json=threat).json() for query in ("", "?simulations=0")
    )
    assert searched["move"] == "1" and searched["probabilities"]["1"] > 0.7 > alone["probabilities"]["1"]


@slow
def test_bad_requests_get_a_4xx_that_names_the_cause(client, samples):
    def spoilt(name, change):
        return json.dumps(
            {"inputs": samples["inputs"] | {name: change(np.array(samples["inputs"][name])).tolist()}}
        )

    predict, move = "/v1/models/big2:predict", "/v1/models/four:move"
    for path, body, status, cause in [
        (predict, spoilt("observation", lambda rows: rows * np.nan), 400, "finite numbers"),
        (predict, spoilt("observation", lambda rows: rows[:, 1:]), 400, "must have shape"),
        (predict, spoilt("observation", lambda rows: rows[1:]), 400, "same number of rows"),
        (predict, spoilt("observation", lambda rows: rows * 300), 400, "not a finite uint8"),
        (predict, spoilt("observation", lambda rows: rows.astype(str)), 400, "array of numbers"),
        (predict, spoilt("legal_mask", lambda rows: rows & False), 400, "allows no action"),
        (predict, spoilt("legal_mask", lambda rows: rows * 1), 400, "only true and false"),
        (predict, '{"instances": [], "inputs": {}}', 400, "either"),
        (predict, '{"instances": [[0]]}', 400, "exactly these keys"),
        (predict, '{"inputs": 1, "signature_name": []}', 400, "signature_name"),
        (predict, "[" * 100_000, 400, "not JSON"),
        (predict, " " * (4 << 20) + "{}", 413, "4,194,304 bytes"),
        (predict, iter([b" " * (1 << 20)] * 5), 413, "4,194,304 bytes"),
        (move, '{"moves": ["8"]}', 400, "not legal"),
        (move, '{"observation": ' + "[" * 1000 + "]" * 1000 + "}", 400, "own form"),
        (
            "/v1/models/big2:move",
            '{"hand": [' + "[" * 1000 + "]" * 1000 + '], "moves": ["3D"]}',
            400,
            "nested",
        ),
        (move, json.dumps([{}] * 1025), 413, "1,024 positions"),
        (f"{move}?simulations=10001", "{}", 400, "simulations"),
        (f"{move}?simulations=10000", json.dumps([{}] * 11), 413, "100,000 simulations"),
        ("/v1/models/big2:move?seconds=6", json.dumps([REQUEST] * 2), 413, "10 seconds"),
        ("/v1/models/big3:predict", "{}", 404, "big2, four"),
        ("/v1/models/four/versions/7:predict", "{}", 404, "version 128"),
    ]:
        response = client.post(path, content=body)
        assert response.status_code == status and cause in response.json()["error"], (
            path,
            cause,
            response.text,
        )
    assert client.get("/health").status_code == 200


@slow
def test_schemathesis_finds_no_server_error(client, tmp_path):
    (tmp_path / "schemathesis.toml").write_text('[parameters]\nname = "four"\nversion = 128\n')
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    flags = [f"--checks={checks}", "--max-examples=15", "--seed=0", "--phases=coverage,fuzzing"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{client.base_url}/openapi.json", *flags]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and int(re.search(r"(\d+) generated", result.stdout)[1]) > 100, (
        result.stdout
    )


@slow
def test_a_new_version_takes_over_under_load_and_a_damaged_one_is_skipped(client, models, samples, caplog):
    def states():
        return {
            each["version"]: each["state"]
            for each in client.get("/v1/models/big2").json()["model_version_status"]
        }

    def wait_for(expected):
        deadline = time.monotonic() + 60
        while states() != expected:
            assert time.monotonic() < deadline, states()
            time.sleep(0.1)

    def ask(_):
        statuses = set()
        while not stop.wait(0.02):
            statuses.add(
                client.post("/v1/models/big2:predict", json={"inputs": samples["inputs"]}).status_code
            )
            statuses.add(client.post("/v1/models/big2:move", json=REQUEST).status_code)
        return statuses

    stop, first, draft = threading.Event(), models / "big2/1", models / "draft"
    with ThreadPoolExecutor(4) as threads:
        askers = threads.map(ask, range(4))
        try:
            shutil.copytree(first, draft).rename(models / "big2/2")
            wait_for({"2": "AVAILABLE", "1": "END"})
            (shutil.copytree(first, draft) / "saved_model.pb").write_bytes(b"cut")
            draft.rename(models / "big2/3")
            wait_for({"3": "END", "2": "AVAILABLE", "1": "END"})
            shutil.copy(first / "saved_model.pb", models / "big2/3")
            wait_for({"3": "AVAILABLE", "2": "END", "1": "END"})
        finally:
            stop.set()
    assert list(askers) == [{200}] * 4 and "3/saved_model.pb is damaged" in caplog.text


def test_waiting_requests_share_a_call_and_a_full_queue_refuses(monkeypatch):
    monkeypatch.setattr(batching, "MOST_WAITING_REQUESTS", 5)
    sizes = []

    async def crowd():
        batcher, requests = (
            batching.Batcher(sizes.append),
            [("a", 500), ("b", 1), ("a", 500), ("a", 500), ("c", 1), ("a", 1)],
        )
        work = {"a": lambda all: [len(all)] * len(all), "b": lambda all: ["b"], "c": lambda all: 1 / 0}
        asked = (batcher.submit(key, work[key], None, rows, rows) for key, rows in requests)
        return await asyncio.gather(*asked, return_exceptions=True)

    *answers, failed, refused = asyncio.run(crowd())
    assert (answers, sizes) == ([2, "b", 2, 1], [1000, 1, 500, 1]) and isinstance(failed, ZeroDivisionError)
    assert isinstance(refused, HTTPException) and refused.status_code == 503


def test_a_failing_request_does_not_spoil_its_batch():
    good, bad = batching._attempt(lambda numbers: [1 / each for each in numbers], [2, 0])
    assert good == 0.5 and isinstance(bad, ZeroDivisionError)


def test_a_version_that_is_written_anew_or_removed_is_followed(tmp_path):
    def load(folder):
        return Version(int(folder.name), print, (False, None), (folder / "weights").read_text(), None)

    def write(number, weights):
        (tmp_path / number).mkdir(exist_ok=True)
        (tmp_path / number / "weights").write_text(weights)

    write("1", "first")
    model = Model("any", load(tmp_path / "1"), tmp_path, load)
    for change, expected in [
        (lambda: write("1", "first again"), "first again"),
        (lambda: write("2", "second"), "second"),
        ((tmp_path / "2/weights").unlink, "second"),
        ((tmp_path / "2").rmdir, "first again"),
    ]:
        change()
        model.refresh()
        assert model.current.model == expected


def test_a_baseline_is_served_for_moves_and_a_clash_of_names_or_ports_is_refused():
    with running(api.serve, "minimax", game="connect4") as address:
        url = f"{address}/v1/models/minimax"
        assert (
            httpx.post(f"{url}:move", json={"moves": [*"121212"]}, trust_env=False, timeout=120).json()[
                "move"
            ]
            == "1"
        )
        assert "only :move" in httpx.post(f"{url}:predict", json={}, trust_env=False).json()["error"]
        with pytest.raises(SparringError, match="Cannot listen"):
            api.serve("random", game="connect4", port=httpx.URL(address).port)
    with pytest.raises(SparringError, match="Two models would be named 'random'"):
        api.serve("random", "random", game="connect4")


def test_a_hung_move_shows_in_health_and_bodies_may_be_gzipped_but_not_stall(monkeypatch):
    freed = threading.Event()

    class Stuck(Nim):
        def read_request(self, request):
            assert not request or freed.wait(60)

    monkeypatch.setattr("sparring.core.failures.HUNG_SECONDS", 0.05)
    monkeypatch.setattr("sparring.serving.web.SECONDS_FOR_A_BODY", 0.5)
    with running(api.serve, "random", game=Stuck) as address, ThreadPoolExecutor(1) as thread:
        client, path = httpx.Client(base_url=address, trust_env=False, timeout=60), "/v1/models/random:move"
        for body, status in [(gzip.compress(b"{}"), 200), (b"{}", 400), (gzip.compress(bytes(5 << 20)), 413)]:
            assert client.post(path, content=body, headers={"Content-Encoding": "gzip"}).status_code == status
        asked = thread.submit(client.post, path, json={"wait": True})
        while (health := client.get("/health")).status_code == 200:
            assert not asked.done()
        freed.set()
        assert (health.status_code, health.json()["hung"]) == (503, ["random:move"])
        assert asked.result().status_code == client.get("/health").status_code == 200
        with socket.create_connection((client.base_url.host, client.base_url.port), 60) as stalled:
            stalled.sendall(
                f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{{".encode()
            )
            assert b" 408 " in stalled.recv(100)


def test_outputs_that_are_not_finite_are_spelt_as_tensorflow_serving_spells_them():
    request = Prediction({"x": np.float32([np.nan, -np.inf, 1])}, 3, by_row=False)
    assert predict_all(dict, [request]) == [b'{"outputs": {"x": [NaN, -Infinity, 1.0]}}']
