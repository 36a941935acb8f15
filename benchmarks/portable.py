"""Exports bots to ONNX and the web, and measures their agreement, size, speed and levels.

    python -m benchmarks.portable PLAYER... [--states=200] [--levels=2000]

--states asks a declared game's export for best moves under Node and in Chromium, which needs the tests'
tools.
--levels plays each measured level against the one below, for so many games.
"""

import argparse
import json
import re
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from sparring import api
from sparring.arena.positions import positions_met
from sparring.assembly.players import Player, choose_game
from sparring.core.records import take
from sparring.envs.registry import make_env
from sparring.serving.web_export.examples import request_of

ASK = """async ([address, requests]) => {
  const bot = await (await import(address)).load(), moves = [];
  for (const request of requests) moves.push((await bot.move(request, { greedy: true })).move);
  const start = performance.now();
  let count = 0;
  while (performance.now() - start < 500) await bot.move(requests[count++ % requests.length]);
  return [moves, (performance.now() - start) / count];
}"""


def under_node(folder: Path, requests: list[Any]) -> tuple[list[Any], float]:
    """The best moves, and the milliseconds for one."""
    program = f"console.log(JSON.stringify(await ({ASK})(JSON.parse(fs.readFileSync(0)))))"
    command = ["node", "--input-type=module", "-e", f"import fs from 'node:fs'; {program}"]
    given = json.dumps([(folder / "index.js").as_uri(), requests])
    return json.loads(subprocess.check_output(command, input=given, text=True))


def in_chromium(folder: Path, requests: list[Any]) -> tuple[list[Any], float]:
    from tests.browsers import chromium

    with chromium() as browser, browser.new_page() as page:
        page.route("**/*", lambda route: route.fulfill(path=folder / route.request.url.rpartition("/")[2]))
        page.goto("http://127.0.0.1/index.html")
        return page.evaluate(ASK, ["http://127.0.0.1/index.js", requests])


def compare_states(name: str, folder: Path, count: int) -> None:
    player = Player.named(name)
    assert player.manifest
    spec, values_only = player.manifest.encoding, player.manifest.values_only
    with closing(make_env(choose_game(None, None, [player]), 8)) as env:
        rows = positions_met(env, player.policy(env), count, np.random.default_rng(1))[0]
        requests = [
            request_of(spec, env.game, take(rows, np.array([at])), True, values_only) for at in range(count)
        ]
    # Python draws its own chance, so a move that draws any has no one value.
    requests = [each for each in requests if '"outcomes"' not in json.dumps(each)]
    own = [
        each["move"]
        for each in api.load_bot(name, greedy=True).moves([{"state": each["state"]} for each in requests])
    ]
    for ask in (under_node, in_chromium):
        moves, milliseconds = ask(folder, requests)
        same = sum(theirs == ours for theirs, ours in zip(moves, own, strict=True))
        print(f"  {ask.__name__}: {same} of {len(own)} best moves as in Python, {milliseconds:.2f} ms each")


def compare_levels(folder: Path, game: str, games: int) -> None:
    for level in range(1, 6):
        below = f"{folder}@level={level - 1}" if level > 1 else "random"
        own, other = api.evaluate(f"{folder}@level={level}", below, game=game, games=games)["players"]
        margin = own["ci95"][1] - own["mean"]
        print(f"  level {level}: {own['mean']:+.2f} +- {margin:.2f}, and the one below {other['mean']:+.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="+")
    parser.add_argument("--states", type=int, default=0)
    parser.add_argument("--levels", type=int, default=0)
    options = parser.parse_args()
    for name in options.players:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            for kind in ("onnx", "web"):
                folder = api.export(
                    name, scratch, format=kind, games=None if options.levels and kind == "web" else 0
                )
                found = re.findall(
                    r"In [\d,]+ positions.*?\d\.(?=\s|$)", (folder / "README.md").read_text("utf-8")
                )
                print(f"  {kind}: {found[-1]}", flush=True)
            requests = [each["request"] for each in json.loads((folder / "positions.json").read_bytes())]
            code, graph = ((folder / file).stat().st_size / 1000 for file in ("index.js", "model.json"))
            print(
                f"  index.js {code:.1f} kB, model.json {graph:.1f} kB, {under_node(folder, requests)[1]:.2f} "
                "ms"
            )
            if options.states:
                compare_states(name, folder, options.states)
            if options.levels:
                compare_levels(folder, choose_game(None, None, [Player.named(name)]).name, options.levels)


if __name__ == "__main__":
    main()
