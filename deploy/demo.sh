#!/bin/sh
# Makes a repository of an LLVM pass plugin in which one commit makes the inliner greedier, and lets the
# daemon find it on real C code. Everything goes to build/demo.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/deploy/setup.sh" llvm
PATH="$root/build:$PATH"
export no_proxy=127.0.0.1
started=$(date +%s)
rm -rf "$root/build/demo"
mkdir -p "$root/build/demo/models"
cd "$root/build/demo"

say() {
    printf '\n== %s\n' "$1"
}

# commit SUBJECT [FILE SED-SCRIPT]
commit() {
    [ $# = 1 ] || sed -i -E "$3" "tidy/$2"
    git -C tidy add --all
    git -C tidy -c user.name="passwatch demo" -c user.email=demo@example.org -c commit.gpgsign=false \
        commit --quiet --message "$1"
}

say "Compiling two stb libraries to LLVM bitcode"
for library in image truetype; do
    clang-19 -O2 -Xclang -disable-llvm-passes -emit-llvm -c -xc "/usr/include/stb/stb_$library.h" \
        -DSTB_IMAGE_IMPLEMENTATION -DSTB_TRUETYPE_IMPLEMENTATION -o "models/stb_$library.bc"
done

say "Measuring the plugin's first commit"
cp -R "$root/deploy/demo/plugin" tidy
cp "$root/deploy/demo/passwatch.yaml" .
git init --quiet --initial-branch=main tidy
commit "Add four passes"
python3 "$root/deploy/demo/listener.py" 2>listener.log &
listener=$!
daemon=
trap 'kill $listener $daemon' EXIT
trap 'exit 130' INT TERM
passwatch run

say "A day's commits arrive"
echo "# Tidy" >tidy/README.md
commit "Add a README"
commit "Say what counts as dead" SweepDead.cpp 's/nothing uses\./nothing uses and that have no effect./'
echo "Run it with: opt -load-pass-plugin lib/Tidy.so -passes=tidy" >>tidy/README.md
commit "Explain how to run the plugin"
commit "Inline larger callees" InlineSmall.cpp 's/largestCallee = 20/largestCallee = 100/'
planted=$(git -C tidy rev-parse HEAD)
commit "Shorten a name" SweepDead.cpp 's/\binstruction\b/each/g'
echo "Tidy needs LLVM 19." >>tidy/README.md
commit "Name the LLVM version"
git -C tidy --no-pager log --format='%h %s' --abbrev=10

say "Starting the daemon, and its nightly run ahead of time"
: >daemon.log
passwatch serve 2>daemon.log &
daemon=$!
tail --follow --lines=+1 --pid=$daemon daemon.log &
follower=$!
passwatch trigger nightly
until [ -s alerts ]; do
    kill -0 $daemon
    sleep 0.2
done
kill $follower

say "passwatch regressions"
passwatch regressions

say "The alert that arrived"
python3 -m json.tool --json-lines <alerts | grep -E '^ {4}"(event|text|detail|reproduce|delivery)"'

grep -q "\"commit\":\"$planted\"" alerts || {
    echo "The alert does not name the commit that was planted, $planted." >&2
    exit 1
}
passwatch regressions | grep -q 'Cause: InlineSmall leaves' || {
    echo "The finding does not name the pass that makes more code." >&2
    exit 1
}
say "That is the planted commit. It took $(($(date +%s) - started)) s; the data is in build/demo."

if [ -t 0 ] && [ -t 1 ]; then
    printf '\nSee it in the dashboard: %s\nPress Enter to stop the daemon. ' \
        "$(sed -n 's/^Listening on //p' daemon.log)"
    read -r _ || true
fi
printf '\nTo open the dashboard on this data:\n    %s serve -c %s\n' \
    "$root/build/passwatch" "$root/build/demo/passwatch.yaml"
