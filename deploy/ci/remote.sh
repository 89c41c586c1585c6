#!/bin/sh
# Uses a remote daemon from a CI job, with nothing but curl and jq. Exits as passwatch does.
#
#   remote.sh run REV                        have REV run, wait, and print the verdict
#   remote.sh compare BASE HEAD              the same for HEAD merged into BASE
#   remote.sh compare --no-merge BASE HEAD   the same for the two as they are
#   remote.sh send FILE                      store a result document
set -eu
: "${PASSWATCH_URL:?names the daemon}" "${PASSWATCH_TOKEN:?holds its token}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# In a file, so that the token shows in no command line.
printf 'Authorization: Bearer %s\n' "$PASSWATCH_TOKEN" >"$work/header"

# Leaves the reply in $work/reply. Retries carry a wait over a restart of the daemon.
ask() {
    path=$1
    shift
    status=$(curl --silent --show-error --retry 6 --retry-all-errors --header "@$work/header" \
        --output "$work/reply" --write-out '%{http_code}' "$@" "${PASSWATCH_URL%/}/api/v1/$path") ||
        exit 3
    case $status in 2*) return ;; esac
    echo "HTTP $status: $(cat "$work/reply")" >&2
    case $status in 4*) exit 2 ;; *) exit 3 ;; esac
}

judge() {
    ask jobs --json "$1"
    job=$(jq .id "$work/reply")
    while [ "$(jq .exit_status "$work/reply")" = null ]; do
        ask "jobs/$job?wait=25"
    done
    jq . "$work/reply"
    exit "$(jq .exit_status "$work/reply")"
}

usage() {
    echo "usage: remote.sh run REV | compare [--no-merge] BASE HEAD | send FILE" >&2
    exit 2
}

case "${1-} $#" in
"run 2") judge "$(jq -n --arg head "$2" '{$head}')" ;;
"compare 3") judge "$(jq -n --arg base "$2" --arg head "$3" '{$base, $head}')" ;;
"compare 4")
    [ "$2" = --no-merge ] || usage
    judge "$(jq -n --arg base "$3" --arg head "$4" '{$base, $head, merge: false}')"
    ;;
"send 2") ask runs --json "@$2" ;;
*) usage ;;
esac
