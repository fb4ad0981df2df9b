#!/bin/bash
# Under a cap on memory and time, the driver solves what fits and refuses the rest.
set -eux
skipped=77
folder=$(mktemp -d "$PWD/scratch-XXXXXX")
trap 'rm -r "$folder"' EXIT

# A sanitizer reserves terabytes.
if nm -D hierax | grep -q __asan_init; then exit $skipped; fi

# expect STATUS WORDS ARGUMENT...
expect() {
    local status=0
    (ulimit -v 700000 -t 60 && "$LAUNCH" '' ./hierax "${@:3}") >"$folder/said" 2>&1 || status=$?
    cat "$folder/said"
    [ $status -eq "$1" ]
    grep -q "$2" "$folder/said"
}

expect 0 residual bench --n 3000 --threads 8
expect 1 'needs about .* under ulimit -v' bench --problem exponential-cube --n 100000 --method direct

printf 'OFF\n50000000 1 0\n0 0 0\n' >"$folder/boast.off"
expect 2 claims capacitance "$folder/boast.off"
truncate -s 5G "$folder/huge.stl"
expect 2 limit capacitance "$folder/huge.stl"
printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >"$folder/one.obj"
expect 2 limit capacitance "$folder/one.obj" --refine 13
