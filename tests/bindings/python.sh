#!/bin/sh
# The Python package and its example.
set -eu
# shellcheck source=tests/bindings/answers.sh
. "${0%/*}/answers.sh"

needs test -f python/path/hierax/_native.so
needs "$PYTHON" -c 'import numpy, pytest'
export PYTHONPATH="$PWD/python/path" PYTHONDONTWRITEBYTECODE=1
"$LAUNCH" '' "$PYTHON" -m pytest -q -p no:cacheprovider -W error "${0%/*}/test_python.py" \
    "${0%/*}/test_surface.py"
"$LAUNCH" 3 "$PYTHON" "${0%/*}/ranks.py"
"$LAUNCH" 2 "$PYTHON" "${0%/*}/test_surface.py"
"$LAUNCH" '' "$PYTHON" "${0%/*}/../../examples/regression.py" >"$output"
gives_the_regression
