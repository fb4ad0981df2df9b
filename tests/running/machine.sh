#!/bin/sh
# The driver under OpenMP's binding, on other builds of BLAS, and under nohup.
set -eux
# shellcheck source=tests/running/ends.sh
. "${0%/*}/ends.sh"
solve='./hierax bench --problem matern-square --n 1500 --logdet --json'

# shellcheck disable=SC2086
for ranks in '' 2; do
    ends 0 threads "$ranks" $solve
    threads=$(grep '"threads"' "$folder/said")
    for binding in OMP_PROC_BIND=true OMP_PLACES=cores; do
        ends 0 "$threads" "$ranks" env $binding $solve
    done
done

# on_blas KIND THREADS: a solve and a sample.
on_blas() {
    ends 0 "\"threads\": $2" '' env LD_PRELOAD="$PWD/tests/running/.libs/other_blas.so" \
        OTHER_BLAS="$1" ./hierax gp "${0%/*}/../../data/field.csv" --coords x,y --value value \
        --length 0.3 --nugget 0.1 --samples 1 --json --threads "$2" --output "$folder/$1.csv"
    for routine in dgemv dtrsv dtrmv; do
        grep -q "answers for cblas_$routine" "$folder/said"
    done
}

on_blas plain 1
for blas in serial openmp mkl; do
    on_blas $blas 3
    cmp "$folder/plain.csv" "$folder/$blas.csv"
done

# Under that build the library changes a thread's OpenMP setting, and must give each its own back.
ends 0 'Failures: 0' '' env LD_PRELOAD="$PWD/tests/running/.libs/other_blas.so" OTHER_BLAS=openmp \
    tests/running/host

# hang_up PREFIX...: the driver gets SIGHUP while it waits for its table, so with MPI running.
mkfifo "$folder/table"
hang_up() {
    # shellcheck disable=SC2016
    "$LAUNCH" '' sh -c 'echo $$ >"$0" && exec "$@"' "$folder/process" "$@" ./hierax solve \
        "$folder/table" --coords 1 --rhs 2 --kernel gaussian --length 1 --json \
        >"$folder/out" 2>"$folder/err" </dev/null &
    (kill -HUP "$(cat "$folder/process")" && echo 0,1) >"$folder/table" || true
    status=0
    wait $! || status=$?
}

hang_up nohup
[ $status -eq 0 ]
[ ! -s "$folder/err" ]
[ "$(grep -v '^  ' "$folder/out" | tr -d '\n')" = '{}' ]

hang_up env --default-signal=HUP
[ $status -eq 129 ]

# Whatever else a library prints stays out of the JSON.
UCX_LOG_LEVEL=debug "$LAUNCH" '' ./hierax map --json >"$folder/out" 2>/dev/null
[ "$(grep -v '^  ' "$folder/out" | tr -d '\n')" = '{}' ]
