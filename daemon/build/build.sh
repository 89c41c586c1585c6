#!/bin/sh
# build.sh CACHE COMMAND: runs a build's command with its tools' caches in CACHE, since the sandbox
# keeps it from writing to the home folder. The user's settings for those tools are carried over.
cache=$1
home=${HOME-/nonexistent}

# Only opening a file shows whether the sandbox hides it.
is_readable() {
    true 2>/dev/null <"$1"
}

is_hidden() {
    [ -e "$1" ] && ! is_readable "$1"
}

# carry FILE FOLDER
carry() {
    link=$2/${1##*/}
    if [ -L "$link" ] || [ -e "$link" ]; then rm -f "$link"; fi
    ! is_readable "$1" || { mkdir -p "$2" && ln -s "$1" "$link"; }
}

# ccache reads its settings from its folder. Those that name other places to write to stay behind.
for settings in "${CCACHE_CONFIGPATH-}" "${CCACHE_DIR:+$CCACHE_DIR/ccache.conf}" \
    "$home/.ccache/ccache.conf" "${XDG_CONFIG_HOME:-$home/.config}/ccache/ccache.conf"; do
    is_readable "$settings" || continue
    mkdir -p "$cache/ccache"
    grep -Ev '^\s*((remote|secondary)_storage|log_file|stats_log)\b' "$settings" >"$cache/ccache/ccache.conf"
    break
done
unset CCACHE_CONFIGPATH
export CCACHE_DIR="$cache/ccache" CCACHE_TEMPDIR="$cache/ccache/tmp"

# A server of the build's own, on a port that nothing uses. It ends with the build.
port=$((20000 + $$ % 10000))
while grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6; do port=$((port + 1)); done
unset SCCACHE_SERVER_UDS
export SCCACHE_DIR="$cache/sccache" SCCACHE_SERVER_PORT="$port"

carry "${CARGO_HOME:-$home/.cargo}/config.toml" "$cache/cargo"
export CARGO_HOME="$cache/cargo"

# rustup installs the toolchain that a revision pins, beside links to the user's.
rustup=${RUSTUP_HOME:-$home/.rustup}
if is_readable "$rustup/settings.toml"; then
    export RUSTUP_HOME="$cache/rustup"
    mkdir -p "$RUSTUP_HOME/toolchains"
    cat "$rustup/settings.toml" >"$RUSTUP_HOME/settings.toml"
    find "$RUSTUP_HOME/toolchains" -maxdepth 1 -xtype l -delete
    ln -s "$rustup"/toolchains/* "$RUSTUP_HOME/toolchains/" 2>/dev/null
fi

# Java goes by neither HOME nor TMPDIR. Maven and Gradle keep their files in its home.
carry "$home/.m2/settings.xml" "$cache/java/.m2"
carry "$home/.m2/toolchains.xml" "$cache/java/.m2"
carry "${GRADLE_USER_HOME:-$home/.gradle}/gradle.properties" "$cache/java/.gradle"
export GRADLE_USER_HOME="$cache/java/.gradle"
export JAVA_TOOL_OPTIONS="-Duser.home=\"$cache/java\" -Djava.io.tmpdir=\"${TMPDIR:-/tmp}\" ${JAVA_TOOL_OPTIONS-}"

export PASSWATCH_CACHE="$cache"
export XDG_CACHE_HOME="$cache" # uv, Bazelisk, Zig and others
export PIP_CACHE_DIR="$cache/pip" npm_config_cache="$cache/npm"
export GOMODCACHE="$cache/go" GOCACHE="$cache/go-build" GOPATH="$cache/gopath${GOPATH:+:$GOPATH}"
export TEST_TMPDIR="$cache/bazel" # the only variable that every Bazel takes its output folder from

# These tools give up on a file that is there but cannot be read.
! is_hidden "${NETRC:-$home/.netrc}" || export NETRC=/dev/null
for settings in "${GIT_CONFIG_GLOBAL:-$home/.gitconfig}" "${XDG_CONFIG_HOME:-$home/.config}/git/config"; do
    ! is_hidden "$settings" || export GIT_CONFIG_GLOBAL=/dev/null
done
exec /bin/sh -ec "$2"
