#!/bin/sh
# build.sh CACHE COMMAND: runs a build's command with its tools' caches in CACHE, since the sandbox
# keeps it from writing to the home folder.
cargo_config=${CARGO_HOME:-${HOME-}/.cargo}/config.toml

export PASSWATCH_CACHE="$1"
export XDG_CACHE_HOME="$1" # pip, uv, Bazelisk, Zig and others
export CCACHE_DIR="$1/ccache" CCACHE_TEMPDIR="$1/ccache/tmp" SCCACHE_DIR="$1/sccache"
export CARGO_HOME="$1/cargo" GOMODCACHE="$1/go" npm_config_cache="$1/npm"
export TEST_TMPDIR="$1/bazel" # the only variable that every Bazel takes its output folder from

if [ -f "$cargo_config" ]; then
    mkdir -p "$CARGO_HOME"
    ln -sf "$cargo_config" "$CARGO_HOME/"
fi
exec /bin/sh -ec "$2"
