#!/bin/sh
# The Python package among other processes, and under signals.
set -eux
# shellcheck source=tests/running/ends.sh
. "${0%/*}/ends.sh"
[ -f python/path/hierax/_native.so ] || exit 77
export PYTHONPATH="$PWD/python/path" PYTHONDONTWRITEBYTECODE=1
program=${0%/*}/processes.py

for name in children many_solvers signals; do
    ends 0 '' '' "$PYTHON" "$program" $name
done
ends 0 '' 2 "$PYTHON" "$program" children_of_ranks
ends 1 'rank 1 has ended' 2 "$PYTHON" "$program" raises
ends 1 'rank 1 has ended' 2 "$PYTHON" "$program" exits
