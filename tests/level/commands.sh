#!/bin/sh
# hierax map and bench-comm, the tree code, and the oracle on two pretended nodes.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Runs hierax on some ranks, and prints its JSON without spaces or quotes.
json() {
    ranks=$1
    shift
    "$LAUNCH" "$ranks" ./hierax "$@" --json >"$scratch/json"
    tr -d ' \n"' <"$scratch/json"
}

level() {
    printf '{neighbor:[%s],merge:[%s],allreduce:[%s],duplicate:[%s]}' "$@"
}

refuses() {
    words=$1
    shift
    status=0
    "$LAUNCH" 2 ./hierax "$@" 2>"$scratch/error" || status=$?
    test "$status" = 2
    test "$(grep -c -e "$words" "$scratch/error")" = 1
}

set -x
test "$(json 3 map --depth 3 --first-leaves 0,2,4)" = "{ranks:3,levels:[$(
    level '[0]' '[0,2]' 0 '[0,1,2]'
),$(
    level '[0,2],[0,2]' '[0,1]' 0,2 '[0,1]'
),$(
    level '[0,1],[0,1,2],[1,2]' '' 0,1,2 ''
),$(
    level '[0,1],[0,1,2],[1,2]' '' 0,1,2 ''
)]}"

test "$(json 5 map --depth 3 --first-leaves 0,1,2,4,6)" = "{ranks:5,levels:[$(
    level '[0]' '[0,3]' 0 '[0,1,2,3,4]'
),$(
    level '[0,3],[0,3]' '[0,2],[3,4]' 0,3 '[0,1,2],[3,4]'
),$(
    level '[0,2],[0,2,3],[2,3,4],[3,4]' '[0,1]' 0,2,3,4 '[0,1]'
),$(
    level '[0,1],[0,1,2],[1,2,3],[2,3,4],[3,4]' '' 0,1,2,3,4 ''
)]}"

json 3 map --first-leaves 0,1,3 | grep -F 'merge:[[0,1],[1,2]]'
json 3 map --depth 0 | grep -F "$(level '[0]' '' 0 '[0,1,2]')"
"$LAUNCH" 3 ./hierax map --first-leaves 0,2,4 --plot "$scratch/map.svg" |
    grep -E 'cells +1 \[1\] 2$'
grep '</svg>' "$scratch/map.svg"

refuses 'one a rank' map --first-leaves 0,2,4
refuses 'not pass 8' map --first-leaves 0,9
refuses 'limit of 20' map --depth 21
refuses 'neither 2 nor 3' bench-comm --dim 4

# It fails unless every value arrives.
for verb in broadcast reduce; do
    pattern="${pattern-}$verb:{chain:[0-9].*neighbor_alltoallv:[0-9].*default:[0-9].*no_exchange:[0-9].*"
done
json 2 bench-comm --slab-bytes 2400000 --type complex-float | grep "$pattern"
json 4 bench-comm --dim 2 --type int64 | grep "$pattern"

"$LAUNCH" '1 3 7' examples/treecode
MPIR_CVAR_NUM_CLIQUES=2 "$LAUNCH" 5 tests/level/operations
