#!/usr/bin/env bash
# Runs the edge's tests at both ends of what it supports. Arguments go to pytest.
#   oldest  Python 3.10, numpy 1.24, OpenCV 4.8, and tflite-runtime 2.14 as the only runtime (Linux)
#   newest  Python 3.13, and the latest of everything
# OLDEST_PYTHON and NEWEST_PYTHON name the interpreters; ENDS=oldest or ENDS=newest runs one.
set -euo pipefail

cd "$(dirname "$0")/.."
# Other versions of these two look for the snapshots under other names.
testing=(pytest pytest-asyncio hypothesis "pytest-textual-snapshot==1.0.0" "syrupy>=5")
(($#)) || set -- tests/edge

status=0
for end in ${ENDS:-oldest newest}; do
    venv=build/pythons/$end
    if [[ $end == oldest ]]; then
        "${OLDEST_PYTHON:-python3.10}" -m venv "$venv"
        "$venv/bin/pip" install --quiet --editable ".[explain]" "${testing[@]}" \
            "numpy==1.24.*" "opencv-python-headless==4.8.*" "tflite-runtime==2.14.*"
        # The tests build their model files with the schema, which the old runtime does not carry.
        cp "$venv"/lib/*/site-packages/ai_edge_litert/schema_py_generated.py "$venv"/lib/*/site-packages/tflite_runtime/
        "$venv/bin/pip" uninstall --quiet --yes ai-edge-litert
    else
        "${NEWEST_PYTHON:-python3.13}" -m venv "$venv"
        "$venv/bin/pip" install --quiet --upgrade --editable ".[explain]" "${testing[@]}" "numpy>=2"
    fi
    "$venv/bin/python" -V
    "$venv/bin/pip" list 2>/dev/null | grep -E '^(numpy|opencv|ai.edge|tflite)'
    "$venv/bin/python" -m pytest -p no:cacheprovider "$@" || status=1
done
exit "$status"
