#!/usr/bin/env bash
# Builds Google Research Football into the activated virtual environment, on Debian or Ubuntu.
# It takes about ten minutes of one core, so the wheel is kept: scripts/build_football.sh [WHEEL_FOLDER]
set -euo pipefail

if [ -z "${VIRTUAL_ENV:-}" ]; then
  echo "Activate the virtual environment that Sparring is installed in, then run this again." >&2
  exit 1
fi
wheels=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/sparring/wheels}

packages=(build-essential cmake libgl1-mesa-dev libegl1-mesa-dev libsdl2-{,image-,ttf-,gfx-}dev
  libboost-{python,thread,system,filesystem}-dev)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update
  $as_root apt-get install --yes "${packages[@]}"
fi

cd "$(dirname "$0")/.."
python -m pip install --constraint=constraints.txt setuptools wheel --editable=".[football]"
if ! compgen -G "$wheels/gfootball-2.10.2-*.whl" >/dev/null; then
  python -m pip wheel --no-deps --no-build-isolation --wheel-dir="$wheels" gfootball==2.10.2
fi
# Its own list of dependencies is out of date. The extra has those that it needs.
python -m pip install --no-deps --no-index --find-links="$wheels" gfootball==2.10.2
python -c "import gfootball_engine" && echo "Football is ready."
