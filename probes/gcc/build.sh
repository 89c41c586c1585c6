#!/bin/sh
# build.sh TOOL PLUGIN: builds the probe plugin against the headers of the GCC that TOOL is.
set -eu

here=$(dirname "$0")
headers=$("$1" -print-file-name=plugin)/include
if [ ! -f "$headers/gcc-plugin.h" ]; then
    echo "$1 has no plugin headers in $headers." >&2
    echo "Install them (gcc-N-plugin-dev on Debian; 'make install' in GCC's own build)." >&2
    exit 1
fi

"${CXX:-c++}" -O1 -fPIC -shared -fno-rtti -w -I "$here/.." -I "$headers" "$here/plugin.cpp" -o "$2"
"$1" "-fplugin=$2" -fsyntax-only -xc /dev/null # or it does not fit
