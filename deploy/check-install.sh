#!/usr/bin/env bash
# Installs the base package outside the checkout, from a built wheel and from the local git URL (so, the
# last commit). Each install must diagnose a photo, lack TensorFlow and stay under 500 MB.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export COTTONSCOUT_HOME=$work/home

check() {
    local name=$1 requirement=$2 megabytes
    python3 -m venv "$name"
    "$name/bin/pip" install --quiet "$requirement"
    "$name/bin/python" - <<'PYTHON'
from importlib.util import find_spec

from PIL import Image

from cottonscout.drawn import draw_leaf

assert not find_spec("tensorflow") and not find_spec("keras")
Image.fromarray(draw_leaf(0, "ringed").photo).save("leaf.jpg")
PYTHON
    for tier in fast careful; do
        "$name/bin/cottonscout" diagnose leaf.jpg --json --no-log --tier "$tier" | grep -q '"verdict"'
    done
    megabytes=$(($(du -sk "$name" | cut -f1) * 1024 / 1000000))
    echo "$name: diagnoses a photo on both tiers; the environment is $megabytes MB"
    ((megabytes < 500))
}

python3 -m venv tools
tools/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
check wheel dist/cottonscout-*.whl
check git "git+file://$checkout"
