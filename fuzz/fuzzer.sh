# Builds and runs the two binaries: the fast one, which fuzzes, and the sanitized one, which replays.
# They are built with plain cargo, as cargo-fuzz would instrument every crate.

export RUST_BACKTRACE=0
# Memory that mimalloc gave back to the system would be needed again for the next input.
export MIMALLOC_PURGE_DELAY=-1
TIMEFORMAT='%3R %3U %3S'
fast=$built/fuzzer/$host/fuzz/jobtree-fuzz
sanitized=$built/fuzzer/$host/sanitized/jobtree-fuzz

build() {
    command -v "${CXX:-c++}" >/dev/null || die "libFuzzer needs a C++ compiler: install g++ or clang"
    # Naming the target keeps RUSTFLAGS from build scripts and macros.
    cargo build --locked --package jobtree-fuzz --target "$host" "$@" >&2 || exit 2
}

# Builds the fast binary of the workspace in one folder, into another.
build_fast() {
    RUSTC_WORKSPACE_WRAPPER=$PWD/fuzz/rustc RUSTFLAGS='--cfg fuzzing' \
        build --profile fuzz --manifest-path "$1/Cargo.toml" --target-dir "$2"
}

build_sanitized() (
    allow_sanitizers
    RUSTFLAGS='--cfg fuzzing --cfg jt_sanitized -Zsanitizer=address -Cforce-frame-pointers=yes' \
        build --profile sanitized --target-dir "$built/fuzzer"
)

# Runs a binary on a target, with any more arguments for libFuzzer. Leaks are sought once, at the exit,
# and not in the targets that run Kotlin programs.
run() {
    local binary=$1 target=$2 leaks=1
    shift 2
    case $target in scenario | kotlin | reprint) leaks=0 ;; esac
    JOBTREE_FUZZ_TARGET=$target ASAN_OPTIONS="detect_odr_violation=0:detect_leaks=$leaks:${ASAN_OPTIONS:-}" \
        "$binary" -detect_leaks=0 -timeout=120 -report_slow_units=120 -rss_limit_mb=4096 "$@"
}

longest_input() {
    case $1 in kotlin) echo 4096 ;; queue) echo 96 ;; reprint | waiting) echo 256 ;; *) echo 512 ;; esac
}

# Makes a folder of random inputs of full length, for a run of so many seconds. Mutation seldom grows
# a short input into a program in which two failures meet.
make_random_inputs() {
    local target=$1 folder=$2 count=$(($3 < 40 ? 50 * $3 : 2000)) length
    length=$(longest_input "$target")
    mkdir "$folder"
    [ "$target" = kotlin ] || head -c $((count * length)) /dev/urandom | split -a 4 -b "$length" - "$folder/"
}

# Runs one process of libFuzzer until it is stopped. Its files begin with STEM, and it fails on a
# finding, whose input is then in STEM.input: fuzz_one BINARY TARGET STEM STOP_FILE ARGUMENT...
fuzz_one() {
    local binary=$1 target=$2 stem=$3 stop=$4 length status=0
    shift 4
    # Looking for shorter inputs with the same coverage would take a tenth of the time of `scenario`.
    [ "$target" != scenario ] || set -- -reduce_inputs=0 "$@"
    # The entropic schedule would take a quarter of the time of `scenario`, whose inputs cover much.
    JOBTREE_FUZZ_LATEST=$stem.latest run "$binary" "$target" -max_len="$(longest_input "$target")" -len_control=0 -entropic=0 \
        -print_final_stats=1 -exact_artifact_path=/dev/null \
        -stop_file="$stop" "$@" >"$stem.log" 2>&1 || status=$?
    if [ $status != 0 ] && [ -s "$stem.latest" ]; then
        { read -r length && head -c "$length"; } <"$stem.latest" >"$stem.input"
    fi
    rm -f "$stem.latest"
    return $status
}

# Prints the CPU seconds in files that `time` wrote.
cpu_seconds() {
    for file; do tail -n 1 "$file"; done | awk '{ sum += $2 + $3 } END { printf "%.2f", sum }'
}
