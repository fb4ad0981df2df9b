#!/bin/sh
# Runs the commands that the README and the tutorial show, and compiles the C API's sample.
# A page's `text` blocks must appear in its output, in order; "..." stands for anything.
set -eu
source=$(cd "${0%/*}/../.." && pwd)
build=$PWD
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
ln -s "$source/data" "$source/examples" .
ln -s "$build" build

# The pages' commands, on the build tree. `make installcheck` covers an installed one.
export PKG_CONFIG_PATH="$build/packaging"
pkg_config() {
    pkg-config --define-variable=libdir="$build/.libs" \
        --define-variable=includedir="$source/include" "$@"
}
cc() {
    # shellcheck disable=SC2086
    $EXAMPLE_CC -Wl,-rpath,"$build/.libs" "$@"
}
mpiexec() {
    shift
    "$LAUNCH" "$@"
}

# blocks LANGUAGE PAGE
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' "$source/$2"
}

# .ci/run runs ./bootstrap, which would start these tests again, and installs.
commands() {
    blocks sh "$1" | sed -e '/^\.\/bootstrap/d' -e '/^make .*install$/d' \
        -e '/^export PKG_CONFIG_PATH/d' -e 's/(pkg-config /(pkg_config /'
}

# appears EXPECTED OUTPUT
appears() {
    awk '
        { $1 = $1 }
        FILENAME == ARGV[1] {
            shown[++count] = $0
            gsub(/[][().*+?|]/, "\\\\&")
            gsub(/\\\.\\\.\\\./, ".*")
            pattern[count] = "^" $0 "$"
            next
        }
        found < count && $0 ~ pattern[found + 1] { found++ }
        END { if (found < count) print "not printed: " shown[found + 1]; exit found < count }' "$@"
}

for page in README.md docs/tutorial.md; do
    commands $page >commands.sh
    grep -q hierax commands.sh
    # The shell's -e has no effect in a condition, so the status is taken afterwards.
    set +e
    # shellcheck disable=SC1091
    (
        set -e
        . ./commands.sh
    ) >output 2>&1
    status=$?
    set -e
    cat output
    [ $status -eq 0 ]
    blocks text $page >expected
    appears expected output
done

blocks c docs/c-api.md >sample.c
# shellcheck disable=SC2046
cc -std=c11 -Wall -Wextra -Werror -c sample.c $(pkg_config --cflags hierax)
