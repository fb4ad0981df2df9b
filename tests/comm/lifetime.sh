#!/bin/sh
# MPI is finalized by whoever started it, and one rank's failure strands no other.
set -eux
program=tests/comm/lifetime-cases
timed_out=124
export TEST_SECONDS=120
export ASAN_OPTIONS=detect_leaks=0 # these programs abandon communicators on purpose

"$LAUNCH" 2 $program caller-starts
"$LAUNCH" '' $program caller-starts
"$LAUNCH" 2 $program library-starts
"$LAUNCH" '' $program library-starts

status=0
"$LAUNCH" 2 $program gives-up || status=$?
[ $status -ne 0 ]
[ $status -ne $timed_out ]

status=0
output=$("$LAUNCH" 3 $program fails-tests 2>&1) || status=$?
[ $status -eq 1 ]
[ "$(echo "$output" | grep -c 'Checks: 6, Failures: 3')" -eq 1 ]
[ "$(echo "$output" | grep -c 'rank 2 of 3: on purpose')" -eq 3 ]
