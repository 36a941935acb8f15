"""`sparring COMMAND` runs `python -m sparring.cli.COMMAND`."""

import runpy
import sys

from ..core.errors import unknown

COMMANDS = {
    "train": "Train a bot from a config, or resume a run.",
    "evaluate": "Score players against each other.",
    "export": "Write a trained bot as a SavedModel, or for TFLite, ONNX or the web.",
    "move": "Answer JSON requests with moves, a line each.",
    "play": "Play against a bot, in a browser or the terminal.",
    "serve": "Answer HTTP requests, as TensorFlow Serving does.",
    "rate": "Rate players, or a run's snapshots, in a tournament.",
    "balance": "Find out whether a game is fair, and what its play is like.",
    "report": "Plot and rank runs, in one HTML file.",
    "uci": "Play chess as an engine, in a chess program.",
    "check": "Test a game's rules with seeded random play.",
    "config": "Print every binding of a config.",
    "list": "Show the shipped configs, games, players and bots.",
}


def main() -> None:
    command = sys.argv[1].lower() if len(sys.argv) > 1 else "--help"
    if command in ("-h", "--help", "help"):
        print("Usage: sparring COMMAND [--help] ...\n")
        print("\n".join(f"  {name:10}{purpose}" for name, purpose in COMMANDS.items()))
    elif command == "--version":
        from importlib.metadata import version

        print(version("sparring"))
    elif command in COMMANDS:
        del sys.argv[1]
        runpy.run_module(f"{__package__}.{command}", run_name="__main__", alter_sys=True)
    else:
        print(f"Error: {unknown('command', command, COMMANDS).message}", file=sys.stderr)
        sys.exit(2)
