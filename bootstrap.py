"""Sets up Sparring in .venv from nothing but Python, then trains a Big 2 bot or runs the tests.

python3 bootstrap.py train [MINUTES]
python3 bootstrap.py test [PYTEST ARGUMENTS]
python3 bootstrap.py install   # only what the tests need
"""

import hashlib
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("SPARRING_VENV", ROOT / ".venv")).resolve()
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(program: str, *arguments: str) -> None:
    print("$", program, *arguments, flush=True)
    with subprocess.Popen([PROGRAMS / program, *arguments], cwd=ROOT) as process:
        try:
            process.wait()
        except KeyboardInterrupt:  # The command got it too, and may be saving.
            process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def install(target: str) -> None:
    """Installs `target` with the pinned versions, unless this very set-up has been done."""
    set_up = (
        bytes(ROOT)
        + target.encode()
        + (ROOT / "setup.py").read_bytes()
        + (ROOT / "constraints.txt").read_bytes()
    )
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(set_up).hexdigest()[:16]}"
    if not stamp.exists():
        if not any(PROGRAMS.glob("pip*")):
            venv.create(ENVIRONMENT, with_pip=True)
        run(
            "python",
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-compile",  # Most of these packages' files are never imported.
            "--constraint=constraints.txt",
            f"--editable={target}",
        )
        stamp.touch()


def train(minutes: str = "5") -> None:
    install(".")
    run("sparring", "train", "big2_ppo", "--run_dir=runs/big2", f"--minutes={minutes}")
    for opponent in ("random", "greedy"):
        run("sparring", "evaluate", "runs/big2", opponent, "--games=10000")
    run("sparring", "export", "runs/big2", "--export_dir=exports/big2")


def test(*arguments: str) -> None:
    os.environ.pop(
        "PYTHONDONTWRITEBYTECODE", None
    )  # Or each process would compile TensorFlow's sources anew.
    install(".[dev]")
    run("python", "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *arguments)


def missing_wheel(python: "tuple[int, ...]", system: str, machine: str) -> str:
    """Why pip would find no TensorFlow here, if it would not."""
    if not (3, 11) <= python <= (3, 14):
        return "Sparring needs Python 3.11 to 3.14, for which TensorFlow has wheels."
    if (system, machine) == ("Darwin", "x86_64"):
        return "TensorFlow has no wheel for Intel Macs. Use a Linux container, or an arm64 Python."
    return ""


if __name__ == "__main__":
    if problem := missing_wheel(sys.version_info[:2], platform.system(), platform.machine()):
        sys.exit(problem)
    command, arguments = sys.argv[1:2], sys.argv[2:]
    if command == ["train"] and len(arguments) <= 1:
        train(*arguments)
    elif command == ["install"] and not arguments:
        install(".[dev]")
    elif command == ["test"]:
        test(*arguments)
    else:
        sys.exit(__doc__)
