#!/bin/sh
# stranger.sh GIT-URL [PYTEST-ARGUMENT...]: tries passwatch as someone with a new Debian machine would.
#
# In one minimal root a user runs both README commands in a clone, installs from it and makes the
# package. Another gets only the package. In each, with the clone gone, a user without privileges then
# finds a slow pass. Needs root and debootstrap. The roots stay in build/stranger.
#
# For Debian only: SUITE and MIRROR choose its release, and Ubuntu's `universe` is not enabled.
set -eu
url=${1:?usage: stranger.sh GIT-URL [PYTEST-ARGUMENT...]}
shift
here=$(cd "$(dirname "$0")" && pwd)
folder=$(realpath -m "$here/../../build/stranger")

say() {
    printf '\n== %s\n' "$1"
}

# inside ROOT USER SCRIPT [ARGUMENT...]. Its mounts and processes end with it.
inside() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount --pid --fork --kill-child sh -ec '
        root=$1 user=$2 script=$3
        shift 3
        mount --rbind /dev "$root/dev"
        mount -t proc proc "$root/proc"
        mount --rbind /sys "$root/sys"
        chroot "$root" env -i LANG=C.UTF-8 ${http_proxy:+"http_proxy=$http_proxy"} \
            PATH=/usr/local/bin:/usr/bin:/usr/sbin \
            runuser -u "$user" -- sh -ec "cd; $script" sh "$@"
    ' sh "$@"
}

find_a_slow_pass() {
    install -m 755 "$here/slow_pass.sh" "$1/tmp"
    inside "$1" root 'useradd --create-home plain'
    inside "$1" plain /tmp/slow_pass.sh
}

say "Making two minimal roots"
rm -rf "$folder"
mkdir -p "$folder"
debootstrap --variant=minbase --include=sudo "${SUITE:-bookworm}" "$folder/clone" ${MIRROR:+"$MIRROR"} \
    >"$folder/debootstrap.log"
cp /etc/hosts "$folder/clone/etc"
printf '#!/bin/sh\nexit 101\n' >"$folder/clone/usr/sbin/policy-rc.d" # no package starts a service
chmod +x "$folder/clone/usr/sbin/policy-rc.d"
cp -a "$folder/clone" "$folder/package"

printf 'Defaults env_keep += http_proxy\nstranger ALL=NOPASSWD: ALL\n' >"$folder/clone/etc/sudoers.d/stranger"
inside "$folder/clone" root 'useradd --create-home stranger'
git clone --quiet -- "$url" "$folder/clone/home/stranger/passwatch"
inside "$folder/clone" root 'chown -R stranger: /home/stranger'

say "deploy/demo.sh"
inside "$folder/clone" stranger 'cd passwatch; deploy/demo.sh'
say "tests/run.sh"
inside "$folder/clone" stranger 'cd passwatch; tests/run.sh "$@"' "$@"

say "Installing from the clone"
inside "$folder/clone" stranger \
    'cd passwatch; deploy/setup.sh package; cd build; cpack; sudo cmake --install . >/dev/null'
mv "$folder"/clone/home/stranger/passwatch/build/passwatch_*.deb "$folder/package/tmp"
rm -rf "$folder/clone/home/stranger"
find_a_slow_pass "$folder/clone"

say "Installing the package"
inside "$folder/package" root 'apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/passwatch_*.deb >/dev/null
    id passwatch'
find_a_slow_pass "$folder/package"
say "All of it worked."
