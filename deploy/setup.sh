#!/bin/sh
# setup.sh [GROUP...]: installs the Debian or Ubuntu packages that are missing, and builds passwatch
# in build/. The groups llvm, gcc, test, outside, arm64, package and lint add to what the build itself
# needs. With --list GROUP, it only prints that group's packages.
set -eu
cd "$(dirname "$0")/.."

packages_of() {
    case $1 in
    build)
        echo ca-certificates cmake g++ git libcsv-dev libcurl4-openssl-dev libglib2.0-dev \
            libhdf5-dev libjansson-dev libmicrohttpd-dev libonnx-dev libpapi-dev libprotobuf-c-dev \
            libsqlite3-dev libuv1-dev libyaml-dev make pkg-config protobuf-c-compiler tzdata valgrind
        echo libdw-dev libjs-dygraphs libseccomp-dev libsystemd-dev libzydis-dev protobuf-compiler
        echo libiberty-dev libzstd-dev
        ;;
    gcc) echo "gcc-$(gcc -dumpversion)-plugin-dev" libgmp-dev ;;
    llvm) echo ccache clang-19 curl libstb-dev llvm-19-dev python3 ;;
    test)
        echo cmark-gfm hyperfine jq libonnx-testdata mlir-19-tools procps python3-flatbuffers \
            python3-h5py python3-jsonschema python3-onnx python3-pytest python3-pytest-xdist python3-yaml
        echo golang-go lld-19 ocaml-nox python3-selenium
        # Ubuntu has Chromium only as a snap.
        grep -qi ubuntu /etc/os-release || echo chromium chromium-driver
        echo cvise git-lfs man-db ninja-build sccache systemd
        ;;
    outside)
        echo clang-14 llvm-14 munge python3-venv slurm-client slurmctld slurmd
        echo bazel-bootstrap cargo default-jdk-headless golang-go gradle maven
        ;;
    arm64) echo cpio device-tree-compiler e2fsprogs g++-aarch64-linux-gnu qemu-system-arm ;;
    package) echo dpkg-dev file ;;
    lint) echo clang-format-19 clang-tidy-19 python3-venv shellcheck ;;
    *)
        echo "setup.sh: there is no group $1" >&2
        exit 2
        ;;
    esac
}

install_missing() {
    missing=
    for group; do
        packages=$(packages_of "$group")
        for package in $packages; do
            dpkg-query --show --showformat '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
                missing="$missing $package"
        done
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing"
    if [ "$(id -u)" = 0 ]; then as_root="env"; else as_root="sudo env"; fi
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # one word for each package
    $as_root DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends --no-remove \
        $missing >/dev/null
}

if [ "${1-}" = --list ]; then
    packages_of "$2" | xargs -n 1
    exit
fi

# First alone, since GCC's version names the package of its plugin headers.
install_missing build
install_missing "$@"

echo "Building passwatch"
cmake -B build >/dev/null
cmake --build build --parallel "$(nproc)" >/dev/null
