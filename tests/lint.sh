#!/bin/sh
# Checks format, layers and warnings of all code. Installs the linters if they are missing.
set -eu
cd "$(dirname "$0")/.."
deploy/setup.sh llvm gcc lint
[ -x build/linters/bin/mypy ] || {
    /usr/bin/python3 -m venv build/linters
    build/linters/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0
}

each() {
    pattern=$1
    shift
    git ls-files -z "$pattern" | xargs -0 "$@"
}

each '*.[ch]' clang-format-19 --dry-run --Werror
each '*.cpp' clang-format-19 --dry-run --Werror
each '*.sh' shellcheck .ci/run
build/linters/bin/ruff check --quiet
build/linters/bin/ruff format --quiet --check
git ls-files -z '*.py' ':!tests' | xargs -0 build/linters/bin/mypy

# Includes point down only, and only the store speaks SQL.
if git grep -nE '#include "(daemon|reports|passes|schema)/' probes ||
    git grep -nE '#include "(daemon|reports|passes|probes)/' schema ||
    git grep -nE '#include "(daemon|reports|schema/store)/' passes ||
    git grep -nE '#include "(daemon|passes|probes)/' reports ||
    git grep -nE '#include (<sqlite3|"schema/store/query)' daemon reports passes probes; then
    echo "These includes cross the layers of docs/architecture.md." >&2
    exit 1
fi

# Folders depend one way too. tsort names those that form a loop.
git grep -E '^#include "[a-z]+/' -- '*.[ch]' '*.cpp' ':!tests' |
    sed -E 's|/[^/:]*:#include "(.*)/[^/]*".*| \1|' | sort -u | tsort >/dev/null

git ls-files -z '*.c' ':!tests/support/toy' ':!tests/fuzz' ':!probes/hooks/aarch64' |
    xargs -0 -n 4 -P "$(nproc)" clang-tidy-19 -p build --quiet
# The default build has no flags for these.
# shellcheck disable=SC2046 # one word for each flag
clang-tidy-19 --quiet tests/support/toy/*.c tests/fuzz/*.c -- -D_GNU_SOURCE -I. -Iprobes -isystem build/onnx \
    $(pkg-config --cflags glib-2.0)
clang-tidy-19 --quiet probes/gcc/*.cpp -- -std=c++17 -Iprobes \
    -isystem "$(gcc -print-file-name=plugin)/include"
clang-tidy-19 --quiet probes/llvm/*.cpp probes/sizes/*.cpp -- -std=c++17 -fno-access-control -Iprobes \
    -isystem "$(llvm-config-19 --includedir)"
