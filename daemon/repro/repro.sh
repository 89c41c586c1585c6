#!/bin/sh
# Builds two revisions and runs one case on each. It needs the build's own tools, but neither
# passwatch nor the repository: lib/ has the counter. Where that does not start, it needs Valgrind for
# instructions and allocated bytes, and GNU time for times and the peak of memory.
set -eu
cd "$(dirname "$0")"
here=$PWD
# shellcheck source=/dev/null
. ./case.sh

quietly() {
    "$@" >stdout
}

measure() {
    case ${METRIC#run_} in
    instructions)
        rm -f counts.*
        valgrind --tool=cachegrind --cache-sim=no --trace-children=yes --log-file=valgrind.log \
            --cachegrind-out-file="$here/counts.%p" "$@" >stdout
        awk '/^summary:/ { sum += $2 } END { printf "%.0f\n", sum }' counts.*
        ;;
    allocated_memory)
        valgrind --tool=dhat --trace-children=yes --dhat-out-file=dhat.json "$@" 2>valgrind.log >stdout
        awk '$2 == "Total:" { gsub(",", "", $3); sum += $3 } END { printf "%.0f\n", sum }' valgrind.log
        ;;
    output_size)
        rm -f "$OUTPUT"
        "$@" >stdout
        if [ -f "$OUTPUT" ]; then wc -c <"$OUTPUT"; else wc -c <stdout; fi
        ;;
    '')
        status=0
        timeout "$TIMEOUT" "$@" >stdout || status=$?
        printf 'exit status %s' "$status"
        [ "$status" != 0 ] || [ ! -f "$OUTPUT" ] ||
            printf ' and output checksum %s' "$(cksum <"$OUTPUT" | cut -d ' ' -f 1)"
        ;;
    *)
        env time -o times -f '%e %U %S %M %R' "$@" >stdout
        awk -v metric="${METRIC#run_}" \
            '{ print metric == "peak_memory" ? $4 * 1024 : metric == "wall_time" ? $1 : metric == "page_faults" ? $5 : $2 + $3 }' times
        ;;
    esac
}

for side in before after; do
    # Executables know the path that they were built at, so a folder that moved is built again.
    if [ "$(cat "$side.built" 2>/dev/null)" != "$here" ]; then
        echo "Building $side" >&2
        rm -rf "$side"
        mkdir "$side"
        tar -xzf "$side.tar.gz" -C "$side"
        if ! (cd "$side" && sh -ec "$BUILD_COMMAND") >"$side.log" 2>&1; then
            tail -n 20 "$side.log" >&2
            echo "$side does not build"
            exit 0
        fi
    fi
    echo "$here" >"$side.built"
done

# report TITLE BEFORE AFTER
report() {
    title=$1 awk -v before="$2" -v after="$3" 'BEGIN {
        printf "%s: %s before, %s after", ENVIRON["title"], before, after
        print (before + 0 > 0 ? sprintf(" (%+.2f%%)", (after / before - 1) * 100) : "")
    }'
}

compare() {
    before=$("$1" "$here/before")
    [ ! -f "$OUTPUT" ] || mv "$OUTPUT" "before-$OUTPUT"
    after=$("$1" "$here/after")
    [ ! -f "$OUTPUT" ] || mv "$OUTPUT" "after-$OUTPUT"
    report "$2" "$before" "$after"
}

# figures SIDE PASS: the total and the pass, measured as for the finding.
figures() {
    if [ -n "$PLUGIN" ] && [ ! -f "$1.so" ]; then
        if [ -f before.so ] && [ "$(find_tool "$here/before")" = "$(find_tool "$here/$1")" ]; then
            cp before.so "$1.so"
        else
            "lib/$PLUGIN/build.sh" "$(find_tool "$here/$1")" "$here/$1.so" >&2 || return
        fi
    fi
    # Quoted for JSON, and then for sed.
    path=$(printf %s "$here" | sed 's/[\\"]/\\&/g; s/[\\&|]/\\&/g')
    sed "s|@HERE@|$path|g" "$1.plan" | lib/passwatch-measure figure "$METRIC" "$2"
}

if [ -n "$METRIC" ]; then
    if before=$(figures before "${FORMER_PASS:-$PASS}") && after=$(figures after "$PASS"); then
        report "$METRIC of the pipeline" "${before% *}" "${after% *}"
        [ -z "$PASS" ] || report "$METRIC of $PASS" "${before#* }" "${after#* }"
        exit 0
    fi
    echo "The counter in lib/ fails here, so these figures are of whole processes." >&2
fi
compare run_pipeline "${METRIC:-outcome} of the pipeline"
if [ -z "$METRIC" ] && [ -f "after-$OUTPUT" ]; then
    echo "The outputs are before-$OUTPUT and after-$OUTPUT; finding.json says what is wrong."
fi
if command -v run_pass >/dev/null; then
    compare run_pass "${METRIC:-outcome} of $PASS alone, with start-up"
fi
