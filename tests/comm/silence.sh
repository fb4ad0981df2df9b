#!/bin/sh
# The libraries call nothing that prints or ends the process.
set -eu
ending='abort|_?exit|_Exit|quick_exit|__assert_fail|raise|kill|MPI_Abort'
printing='(__)?v?[fd]?printf(_chk)?|f?puts|f?putc|putchar|f?write|perror|stdout|stderr'
for library in .libs/libhierax.so .libs/libhierax-comm.so; do
    calls=$(nm -D --undefined-only "$library")
    echo "$calls" | grep -q ' memcpy'
    if echo "$calls" | grep -E " ($ending|$printing)(@|\$)"; then
        echo "$library calls the above" >&2
        exit 1
    fi
done
