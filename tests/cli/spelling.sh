#!/bin/sh
# No abbreviation, repeat or ending on the command line is taken for something else.
set -eux
driver=$PWD/hierax
folder=$(mktemp -d "$PWD/scratch-XXXXXX")
trap 'rm -r "$folder"' EXIT
cd "$folder"
printf 'x,--nu\n0,1\n1,3\n2,2\n' >line.csv
printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >one.obj

# refused WORDS ARGUMENT...
refused() {
    words=$1
    shift
    status=0
    "$LAUNCH" '' "$driver" "$@" 2>said || status=$?
    [ $status -eq 2 ]
    grep -e "$words" said
}

refused '--nu is not an option.*--nugget' gp line.csv --coords x --nu 2.5
refused '--to is not an option' bench --n 50 --to=1e-3
refused '--js is not an option' map --js
refused "--n: given twice, as '50' and as '60'" bench --n 50 --n=60
refused '--refine: given twice' scatter one.obj --wavenumber 0.1 --refine 1 --refine 0
refused 'must end in .svg' map --plot m.png
refused 'another format' bench --n 50 --output x.XLSX
refused 'another format' scatter one.obj --wavenumber 0.1 --pattern far.json
[ "$(echo *)" = 'line.csv one.obj said' ]

# A value may look like an option, and a name may start another.
"$LAUNCH" '' "$driver" solve line.csv --coords x --rhs --nu --kernel gaussian --length 1 --length 1 \
    --output x.txt --plot m.SVG
"$LAUNCH" '' "$driver" scatter one.obj --wavenumber 0.1 --direction 0,0,1 --direction 0,1,1
