#!/bin/sh
# Python's Gaussian processes and splines.
set -eu
# shellcheck source=tests/bindings/answers.sh
. "${0%/*}/answers.sh"

needs test -f python/path/hierax/_native.so
needs "$PYTHON" -c 'import pytest, scipy'
export PYTHONPATH="$PWD/python/path" PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1
"$LAUNCH" '' "$PYTHON" -m pytest -q -p no:cacheprovider "${0%/*}/test_models.py"
