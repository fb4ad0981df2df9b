# shellcheck shell=sh
# For the scripts of this folder: a scratch folder, and a check of how a job ends.
folder=$(mktemp -d "$PWD/scratch-XXXXXX")
trap 'rm -r "$folder"' EXIT
export TEST_SECONDS=120

# ends STATUS WORDS RANKS PROGRAM [ARGUMENT...]: in time, having said the words. STATUS is a pattern.
ends() {
    expected=$1 words=$2
    shift 2
    status=0
    "$LAUNCH" "$@" >"$folder/said" 2>&1 || status=$?
    cat "$folder/said"
    [ $status -ne 124 ]
    echo $status | grep -qx "$expected"
    [ -z "$words" ] || grep -q "$words" "$folder/said"
}
