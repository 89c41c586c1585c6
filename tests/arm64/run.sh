#!/bin/sh
# run.sh [PYTEST OPTION...]: builds passwatch for arm64, and tests it on the PMU that QEMU emulates.
# For Debian 12 on x86-64. What it fetches and makes stays in build/arm64.
set -eu
cd "$(dirname "$0")/../.."
deploy/setup.sh test arm64
work=$PWD/build/arm64
root=$work/root
libraries=$root/usr/lib/aarch64-linux-gnu
packages="$(deploy/setup.sh --list build | grep -E '^lib|^valgrind' | grep -v hdf5) base-files busybox-static dash gcc git
    libc6-dev libstdc++-12-dev linux-image-arm64 llvm-14 tzdata"

# The packages are only unpacked, and apt keeps its records of them apart from this machine's.
make_root() {
    rm -rf "$root"
    mkdir -p "$work/apt/lists/partial" "$work/apt/archives/partial"
    mkdir -p "$root/dev" "$root/proc" "$root/sys" "$root/mnt" "$root/tmp"
    for folder in bin lib sbin; do
        mkdir -p "$root/usr/$folder"
        ln -s "usr/$folder" "$root/"
    done
    : >"$work/apt/status"
    set -- -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$work/apt" \
        -o "Dir::State::status=$work/apt/status" -o "Dir::Cache=$work/apt"
    apt-get "$@" update
    # shellcheck disable=SC2086 # one word for each package
    apt-get "$@" install --yes --download-only --no-install-recommends $packages
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x -C "$root" --keep-directory-symlink
    done
    ln -sf gcc "$root/usr/bin/cc"
    # The cross linker would follow an absolute link out of the root.
    find "$libraries" -lname '/*' -exec sh -c 'ln -sfnr "$0$(readlink "$1")" "$1"' "$root" {} \;
    mv "$root"/boot/vmlinuz-* "$work/kernel"

    start=$work/start
    rm -rf "$start" "$work/disk"
    mkdir -p "$start/modules" "$start/dev" "$start/root"
    cp "$root/bin/busybox" "$start/"
    number=0
    for module in virtio_mmio virtio_blk crc16 crc32c_generic mbcache jbd2 ext4; do
        number=$((number + 1))
        find "$root/lib/modules" -name "$module.ko" -exec cp {} "$start/modules/$number.ko" \;
    done
    rm -r "$root/lib/modules" "$root/usr/share/doc"
    mke2fs -q -t ext4 -d "$root" "$work/disk" 3G
    echo "$packages" >"$work/packages"
}

[ "$(cat "$work/packages" 2>/dev/null)" = "$packages" ] || make_root

echo "Building passwatch for arm64"
export PKG_CONFIG_SYSROOT_DIR="$root" PKG_CONFIG_LIBDIR="$libraries/pkgconfig:$root/usr/share/pkgconfig"
CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ CFLAGS="-B$libraries" CXXFLAGS="-B$libraries" \
    cmake -B "$work/build" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_SYSROOT="$root" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_SKIP_RPATH=ON \
    -DCMAKE_BUILD_TYPE=None -DVALGRIND_LAUNCHER=/usr/bin/valgrind.bin >/dev/null
cmake --build "$work/build" --target passwatch --parallel "$(nproc)" >/dev/null

PASSWATCH_ARM64=$work /usr/bin/python3 -m pytest -c tests/pytest.ini tests/arm64 "$@"
