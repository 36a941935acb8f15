"""Installs each top-level source folder as `sparring.<folder>`."""

from itertools import chain
from pathlib import Path

from setuptools import setup

ROOT = Path(__file__).parent
FOLDERS = [
    "core",
    "envs",
    "search",
    "networks",
    "agents",
    "arena",
    "serving",
    "training",
    "assembly",
    "api",
    "cli",
]
SUBPACKAGES = [
    ".".join(path.parent.relative_to(ROOT).parts)
    for folder in FOLDERS
    for path in sorted((ROOT / folder).rglob("__init__.py"))
]
EXTRAS = {
    "atari": ["ale-py>=0.12", "gymnasium>=1.4"],
    "gymnasium": [
        "gymnasium[classic-control]>=1.4",
        # Box2D has no wheel for Linux on Arm, or for Python 3.14.
        "gymnasium[box2d]>=1.4; platform_machine != 'aarch64' and python_version < '3.14'",
    ],
    "onnx": ["onnxruntime>=1.20", "tf2onnx==1.17.*"],  # Its conversions are tested at this version alone.
    "openspiel": ["open-spiel>=2"],
    "pettingzoo": ["pettingzoo>=1.28", "pygame-ce>=2.3"],
    "ray": ["ray==2.61.*"],  # Keeping it off the network relies on this version's switches.
    "report": ["matplotlib>=3.9"],
    "serve": [
        "fastapi>=0.115",
        "httptools>=0.6",
        "orjson>=3.10",
        "pillow>=10.1",
        "prometheus-client>=0.20",
        "uvicorn>=0.30",
        "uvloop>=0.21; sys_platform != 'win32'",
    ],
    "starcraft": ["pysc2-evolved>=1.1"],  # pysc2 itself no longer imports on Python 3.11.
    "tflite": [],  # LiteRT is always installed. The name stays for those who ask for it.
    "video": ["imageio-ffmpeg>=0.6", "pillow>=10.1"],
}

setup(
    name="sparring",
    version="0.2.0",
    description="Turns a game's rules into a strong, measured, portable bot.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=[f"sparring.{name}" for name in [*SUBPACKAGES, "gin", "bots"]],
    package_dir={f"sparring.{folder}": folder for folder in [*FOLDERS, "gin", "bots"]},
    package_data={
        "sparring.gin": ["*.gin"],
        "sparring.bots": ["**/*"],
        "sparring.envs": ["manuals/*"],
        "sparring.serving.play": ["page/*"],
        "sparring.serving.web_export": ["package/*"],
    },
    install_requires=[
        "absl-py>=2.1",
        "ai-edge-litert>=2.4",
        "annotated-types>=0.6",
        "cloudpickle>=3",
        "filelock>=3.15",
        "gin-config>=0.5,<0.6",
        "keras>=3.16,<4",
        "loky>=3.5",
        "numba>=0.68",
        "numpy>=2",
        "psutil>=6",
        "pydantic>=2.9",
        "scipy>=1.13",
        "tensorboard>=2.22",
        "tensorflow>=2.22,<3",
        "tensorflow-probability[tf]>=0.25",
        "tqdm>=4.66",
    ],
    extras_require={
        **EXTRAS,
        # scripts/build_football.sh installs these, and builds the engine itself.
        "football": ["gym==0.25.2", "opencv-python-headless>=4.10", "pygame-ce>=2.3", "six"],
        "gpu": ["tensorflow[and-cuda]>=2.22,<3"],
        "dev": [
            *chain(*EXTRAS.values()),
            "chess",
            "httpx",
            "hypothesis",
            "playwright",
            "pyright[nodejs]",
            "pytest",
            "pytest-xdist",
            "ruff",
            "schemathesis",
        ],
    },
    entry_points={"console_scripts": ["sparring = sparring.cli.main:main"]},
)
