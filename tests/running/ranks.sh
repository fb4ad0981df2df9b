#!/bin/sh
# A job ends when one of its ranks does, and a process that is no rank does not pass for one.
set -eux
# shellcheck source=tests/running/ends.sh
. "${0%/*}/ends.sh"
export ASAN_OPTIONS=detect_leaks=0 # these programs abandon communicators on purpose
program=tests/running/deserter

ends 3 'rank 1 has ended' 3 $program between-contexts
ends 0 'rank 1 has ended' 2 $program before-a-solve
ends 0 'rank has ended' 2 $program before-destroying
ends 0 'rank 1 has ended' 2 $program finalizing
ends '[^0].*' '' 2 $program in-the-kernel
ends 0 '^done' 2 $program when-done
ends 0 'started for one thread' 2 $program on-another-thread
ends 0 'a rank of an MPI job started this process' 2 env CHILD='./hierax map' $program with-a-child
if [ -x tests/bindings/fortran-calls ]; then
    ends '[^0].*' '' 2 tests/bindings/fortran-calls stop
fi

# What another MPI's launcher leaves in the environment. Each MPI would act on its own variables.
foreign=OMPI_COMM_WORLD_SIZE
if ldd hierax | grep -q libopen-pal; then foreign=PMI_SIZE; fi
for variable in $foreign SLURM_STEP_NUM_TASKS; do
    ends 1 "$variable is 4" '' env "$variable=4" ./hierax bench --n 50 --output "$folder/x.csv"
    [ ! -e "$folder/x.csv" ]
    ends 0 residual '' env "$variable=1" ./hierax bench --n 50
done
ends 0 residual 1 env SLURM_STEP_NUM_TASKS=4 ./hierax bench --n 50

# configure passes over a launcher whose processes do not find each other.
cat >"$folder/apart" <<'END'
#!/bin/sh
shift 2
"$@" && "$@"
END
chmod +x "$folder/apart"
found=$("$LAUNCH" '' sh "${0%/*}/../../m4/find-launcher" "$MPICC" "$folder/apart" "$MPIEXEC")
[ "$found" = "$MPIEXEC" ]
