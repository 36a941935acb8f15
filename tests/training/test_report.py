import csv
import json
import re

import numpy as np
import pytest

from sparring import api
from sparring.core import files
from sparring.core.errors import SparringError
from sparring.training.report.plots import band, time_shares
from sparring.training.report.runs import read_groups


def write_run(folder, seed, rate, slope, lines=10, **bindings):
    folder.mkdir(parents=True)
    bindings = {"PPO.learning_rate": rate, "Run.log_seconds": str(seed), **bindings}
    record = {"format_version": 1, "config": "ppo", "game": "durak", "seed": seed, "bindings": bindings}
    files.write_json(folder / "run.json", record)
    figures = [
        {
            "steps": 100 * n,
            "time/seconds": 10 * n,
            "train/updates": 2 * n,
            "time/collect": 1,
            "time/update": 3,
        }
        | {"evaluation/score": slope * n, "train/loss": 1 / n, "train/entropy": 1, f"self_play/{n // 4}": 0.5}
        for n in range(1, lines + 1)
    ]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(each) + "\n" for each in figures))


def test_a_sweep_is_grouped_ranked_and_self_contained(tmp_path, caplog):
    for seed, slope in enumerate([1, 2, 3]):
        write_run(tmp_path / f"runs/slow {seed}", seed, "0.1", slope)
    write_run(tmp_path / "runs/fast", 0, "=1+<b>$x^$", 5)
    path = tmp_path / "runs/fast/metrics.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n") + b'{"steps": 11')

    page = api.report(tmp_path / "runs", tmp_path / "runs/fast", report_dir=tmp_path / "out").read_text()
    with (tmp_path / "out/ranking.csv").open(encoding="utf-8-sig", newline="") as file:
        fast, slow = csv.DictReader(file)
    assert [fast[key] for key in ("rank", "seeds", "score", "PPO.learning_rate")] == [
        "1",
        "1",
        "50.0",
        "'=1+<b>$x^$",
    ]
    assert (slow["seeds"], float(slow["ci95_high"])) == (
        "3",
        pytest.approx(20 + 4.303 * 10 / 3**0.5, rel=1e-3),
    )
    assert "Run.log_seconds" not in slow and "1 line(s) that cannot be read" in caplog.text
    assert {each.stem for each in (tmp_path / "out").glob("*.png")} == {
        "evaluation",
        "losses",
        "entropy",
        "time",
        "pool",
    }
    assert "<b>" not in page and "=1+&lt;b&gt;" in page and "<script" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_bands_end_with_the_shortest_run_time_adds_up_and_other_opponents_rank_apart(tmp_path):
    write_run(tmp_path / "a", 0, "0.1", 1)
    write_run(tmp_path / "b", 1, "0.1", 3, lines=5)
    write_run(tmp_path / "c", 0, "0.1", 0, **{"Run.evaluation_opponent": "'defensive'"})
    group, apart = read_groups([tmp_path])
    seconds, values = band(group.runs, "evaluation/score", 1)
    np.testing.assert_allclose([seconds[-1], *values[:, -1]], [50, 5, 15])
    np.testing.assert_allclose(time_shares(group.runs[0]), [0.2, 0.6, 0.2])
    assert (apart.contest, apart.rank) == ("durak, against defensive", 1)


@pytest.mark.slow
def test_a_real_run_is_reported_and_a_folder_without_one_is_refused(trained_run, tmp_path):
    assert api.report(trained_run, report_dir=tmp_path).read_text().count("<img") == 6
    with pytest.raises(SparringError, match="is no run, and holds none"):
        api.report(tmp_path)
