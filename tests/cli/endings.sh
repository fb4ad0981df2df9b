#!/bin/sh
# A job that loses a rank, is interrupted or fills its disk ends, and keeps the old output file.
set -eux
driver=$PWD/hierax
timed_out=124
folder=$(mktemp -d "$PWD/scratch-XXXXXX")
trap 'rm -r "$folder"' EXIT
cd "$folder"
mkdir out
printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >one.obj
echo old >out/pattern.csv
# Its pattern takes seconds to write.
job="scatter one.obj --wavenumber 0.1 --accuracy none --angles 100000 $(seq -f '--direction 1,1,%g' 10)"

# Starts the job on two ranks, each of which leaves its process id, and stops the one that writes
# in the midst of that.
start_and_hold() {
    : >ranks
    # shellcheck disable=SC2016,SC2086
    "$LAUNCH" 2 sh -c 'echo $$ >>ranks && exec "$@"' sh "$driver" $job --pattern out/pattern.csv &
    launcher=$!
    set +x
    draft=
    while [ -z "$draft" ]; do
        kill -0 $launcher
        sleep 0.02
        while [ -z "$draft" ] && read -r writer; do
            draft=$(find "/proc/$writer/fd" -lname '*/scratch-*/out/*' -printf %l) || true
        done <ranks
    done
    kill -STOP "$writer"
    set -x
    other=$(grep -vx "$writer" ranks)
}

is_running() {
    grep -qs '^State:.[^Z]' "/proc/$1/status"
}

assert_ended() {
    status=0
    wait $launcher || status=$?
    [ $status -ne 0 ]
    [ $status -ne $timed_out ]
    patience=100
    while is_running "$writer" || is_running "$other"; do
        [ $((patience -= 1)) -gt 0 ]
        sleep 0.1
    done
    [ "$(cat out/pattern.csv)" = old ]
}

assert_nothing_else() {
    [ "$(ls -A out)" = pattern.csv ]
}

for victim in writer other; do
    start_and_hold
    if [ $victim = writer ]; then kill -KILL "$writer"; else kill -KILL "$other"; fi
    assert_ended
    # Where a file system has no nameless files, nobody is left to remove the hidden draft.
    [ "${draft%(deleted)}" != "$draft" ] || rm -f "$draft"
    assert_nothing_else
done

start_and_hold
kill -TERM "$writer"
kill -CONT "$writer"
assert_ended
assert_nothing_else

status=0
"$LAUNCH" 2 "$driver" scatter one.obj --wavenumber 0.1 --pattern /dev/full 2>stderr || status=$?
[ $status -eq 1 ]
[ "$(grep -c 'cannot write /dev/full' stderr)" -eq 1 ]
