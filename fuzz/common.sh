# What the scripts here share. It leaves the shell at the root of the repository.
set -euo pipefail
called_from=$PWD
cd "$(dirname "$0")/.."
PATH="$PATH:$HOME/.cargo/bin"
export LC_ALL=C

die() {
    echo "$0: $*" >&2
    exit 2
}

command -v cargo >/dev/null || die "Rust is missing: install it from https://rustup.rs"
targets=(job queue scenario misuse kotlin reprint waiting)
host=$(rustc --print host-tuple)
built=${CARGO_TARGET_DIR:-target}

# Sanitizers are unstable, so a stable rustc needs RUSTC_BOOTSTRAP. Cargo's cache is turned off, as it
# would remember that rustc refused them without it.
allow_sanitizers() {
    export RUSTC_BOOTSTRAP=1 CARGO_CACHE_RUSTC_INFO=0
    command -v llvm-symbolizer >/dev/null ||
        echo "$0: install llvm-symbolizer (in the package llvm) for names in sanitizer reports" >&2
}

check_target() {
    [[ " ${targets[*]} " == *" $1 "* ]] || die "\`$1\` is not one of the targets: ${targets[*]}"
}

# Writes the bytes of a token to a file.
decode_token() {
    [[ $1 =~ ^v1:([a-z]+):([A-Za-z0-9+/=]*)$ ]] || die "a token reads v1:TARGET:BASE64"
    base64 -d <<<"${BASH_REMATCH[2]}" >"$2" || die "the token's bytes are not base64"
}

# Prints the token of a target's input file.
encode_token() {
    echo "v1:$1:$(base64 <"$2" | tr -d '\n')"
}

# Adds the seeds to a target's corpus.
add_seeds() {
    local token count=0
    mkdir -p "fuzz/corpus/$1"
    while read -r token; do
        decode_token "$token" "fuzz/corpus/$1/seed-$((++count))"
    done < <(grep "^v1:$1:" fuzz/seeds.txt)
    if [ "$1" = kotlin ]; then
        cp spec/litmus/*/*.kt fuzz/corpus/kotlin
    fi
}
