# Finds the input behind a failure, shrinks it and shows it.

# AddressSanitizer options that double its speed. They shorten its stack traces, so a finding is run again
# without them. Uses of the stack after a return are sought only in `misuse`, as no other target lends from it.
fast_asan_options() {
    printf symbolize=0:malloc_context_size=4
    [ "$1" = misuse ] || printf :detect_stack_use_after_return=0
}

# Tells whether these input files pass: passes BINARY TARGET FILE...
passes() {
    (ASAN_OPTIONS=$(fast_asan_options "$2"):${ASAN_OPTIONS:-} run "$@") >/dev/null 2>&1
}

# Prints one of these files that fails alone, if any does. It bisects them, as a leak shows only at the exit.
find_failing_input() {
    local binary=$1 target=$2
    shift 2
    ! passes "$binary" "$target" "$@" || return 1
    [ $# -gt 1 ] || { echo "$1" && return; }
    find_failing_input "$binary" "$target" "${@:1:$#/2}" || find_failing_input "$binary" "$target" "${@:$#/2+1}"
}

# Runs the files that LIST names, on all cores. If one fails, it is copied to FOLDER/replay-N.input:
# replay_all BINARY TARGET LIST FOLDER
replay_all() {
    local binary=$1 target=$2 list=$3 folder=$4 job
    for ((job = 0; job < jobs; job++)); do
        awk -v job=$job -v jobs="$jobs" 'NR % jobs == job' "$list" |
            replay_in_batches "$binary" "$target" "$folder/replay-$job" "$folder/stop" &
    done
    wait
}

# Runs the files that standard input names. Small batches keep the bisection short.
replay_in_batches() {
    local binary=$1 target=$2 stem=$3 stop=$4 batch file culprit
    while [ ! -e "$stop" ]; do
        batch=()
        while [ ${#batch[@]} -lt 250 ] && IFS= read -r file; do batch+=("$file"); done
        [ ${#batch[@]} -gt 0 ] || return 0
        passes "$binary" "$target" "${batch[@]}" && continue
        echo "$stem" >>"$stop"
        run "$binary" "$target" "${batch[@]}" >"$stem.log" 2>&1 </dev/null || true
        if culprit=$(find_failing_input "$binary" "$target" "${batch[@]}"); then cp "$culprit" "$stem.input"; fi
    done
}

# Prints an input and what it does. Fails if that is a finding: show BINARY TARGET FILE
show() {
    JOBTREE_DESCRIBE=1 run "$@" 2>/dev/null
    echo
    run "$@" 2>&1 | grep -Ev '^(INFO: |WARNING: Failed to find function|Running: |Executed |\*\*\*|$)|: Running 1 inputs' ||
        [ "${PIPESTATUS[0]}" = 0 ]
}

# Shrinks STEM.input into STEM.shrunk, and writes finding.txt beside it: report_finding TARGET STEM
report_finding() {
    local target=$1 stem=$2 binary=$fast
    ! passes "$fast" "$target" "$stem.input" || binary=$sanitized
    cp "$stem.input" "$stem.shrunk"
    ASAN_OPTIONS=$(fast_asan_options "$target") run "$binary" "$target" -minimize_crash=1 -max_total_time=10 -timeout=20 \
        -exact_artifact_path="$stem.shrunk" "$stem.input" >"$stem.shrinking" 2>&1 || true
    # The shrinker takes any crash for the finding, even its own lack of memory. So check its result.
    ! passes "$binary" "$target" "$stem.shrunk" || cp "$stem.input" "$stem.shrunk"
    # The sanitizers explain a crash best.
    passes "$sanitized" "$target" "$stem.shrunk" || binary=$sanitized
    {
        show "$binary" "$target" "$stem.shrunk" && echo "The finding did not recur. See $stem.log."
        echo "fuzz/campaign --replay $(encode_token "$target" "$stem.shrunk")"
    } | tee "$(dirname "$stem")/finding.txt"
}
