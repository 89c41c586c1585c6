#!/bin/sh
# build.sh TOOL PLUGIN: builds the probe plugin against the headers that belong to TOOL.
# build.sh TOOL SIZER sizer: builds the sizer instead.
# build.sh TOOL: prints a checksum of what the sizer would be built from.
# TOOL, or a program that it starts, lies in the bin folder of an installed LLVM or of a build tree.
set -eu

here=$(dirname "$0")

# Sets `prefix` and `sources` for a program, and fails if the headers are not there.
locate() {
    prefix=$(dirname "$(dirname "$(realpath "$1")")")
    sources=$prefix
    if [ -f "$prefix/CMakeCache.txt" ]; then
        sources=$(sed -n 's/^LLVM_SOURCE_DIR:STATIC=//p' "$prefix/CMakeCache.txt")
    fi
    [ -f "$sources/include/llvm/Passes/PassBuilder.h" ]
}

# The loader names each program that starts, so a wrapper script leads to the real tool.
real_tool() {
    LD_DEBUG=files "$1" --version 2>&1 | sed -n 's/.*transferring control: //p' | tac |
        while IFS= read -r name; do
            if program=$(command -v "$name") && locate "$program" &&
                "$program" --version 2>/dev/null </dev/null | grep -qE '(LLVM|clang) version'; then
                echo "$program"
                break
            fi
        done
}

real=$(real_tool "$1")
if ! locate "${real:-$1}"; then
    echo "LLVM's headers are not in $sources/include, beside $1." >&2
    echo "Install them (llvm-N-dev on Debian), or set 'attribution: staged'." >&2
    exit 1
fi

version=$("$1" --version | sed -n 's/.*version \([0-9]*\)\..*/\1/p' | head -n 1)
if ! grep -qs "define LLVM_VERSION_MAJOR $version\$" "$prefix/include/llvm/Config/llvm-config.h" \
    "$sources/include/llvm/Config/llvm-config.h"; then
    echo "$1 is version ${version:-unknown}, but the headers in $sources/include are another's." >&2
    exit 1
fi

if [ $# = 1 ]; then
    cat "$here"/../sizes/* "$here"/../*.h "$here"/../runtime/* "$prefix"/include/llvm/Config/*.h \
        "$sources"/include/llvm/*.h "$sources"/include/llvm/ADT/*.h "$sources"/include/llvm/IR/*.h \
        "$sources"/include/llvm/CodeGen/Machine*.h | cksum | tr ' ' -
    exit
fi

source=$here/plugin.cpp
[ $# = 2 ] || source=$here/../sizes/llvm.cpp
"${CXX:-c++}" -std=c++17 -O1 -fPIC -shared -fno-rtti -fno-exceptions -fno-access-control -DNDEBUG -w \
    -I "$here/.." -I "$prefix/include" -I "$sources/include" "$source" -o "$2"
