"""Asks a web export for moves, under Node."""

import json
import os
import shutil
import subprocess

import pytest

ASK = """
import { readFileSync } from "node:fs";
const bot = await (await import(process.argv[1])).load(), answers = [];
for (const [request, options] of JSON.parse(readFileSync(0))) {
  answers.push(await bot.move(request, options).catch((error) => ({ error: error.message })));
}
console.log(JSON.stringify(answers));
"""


def require_node():
    if not shutil.which("node"):
        assert not os.environ.get("SPARRING_NEEDS_BROWSER")
        pytest.skip("Node is not installed.")


def web_answers(folder, requests, **options):
    command = ["node", "--input-type=module", "-e", ASK, (folder / "index.js").as_uri()]
    given = json.dumps([[each, options or {"greedy": True}] for each in requests])
    return json.loads(
        subprocess.run(command, input=given, text=True, stdout=subprocess.PIPE, check=True).stdout
    )


def recorded_requests(folder):
    return [each["request"] for each in json.loads((folder / "positions.json").read_text())]
