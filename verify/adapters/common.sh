# What the adapters' scripts share. Standard output is the protocol's, so they write only to stderr.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
built=${CARGO_TARGET_DIR:-$root/target}

die() {
    echo "$0: $*" >&2
    exit 2
}

# need TOOL WHAT
need() {
    command -v "$1" >/dev/null || die "\`$1\` is missing: install $2"
}

# Runs a slow step. The kit waits for an adapter's greeting for as long as it shows signs of life.
step() {
    echo "$1" >&2
    shift
    while sleep 5; do printf . >&2; done </dev/null >/dev/null &
    heartbeat=$!
    status=0
    "$@" </dev/null >&2 || status=$?
    kill "$heartbeat"
    [ $status = 0 ] || die "\`$*\` failed"
}

# once FOLDER FUNCTION: unless FOLDER is there, has FUNCTION fill $work, which then takes its place.
# So neither an interrupted build nor two at once leave half a folder.
once() {
    [ ! -d "$1" ] || return 0
    mkdir -p "$(dirname "$1")"
    work=$(mktemp -d "$1.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    "$2"
    [ -d "$1" ] || mv "$work" "$1"
    rm -rf "$work"
}
