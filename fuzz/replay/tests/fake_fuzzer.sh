#!/bin/sh
# Stands in for both of the fuzzer's binaries in campaign.rs. It "finds" the input `found`. An input
# that FAILS_fuzz or FAILS_sanitized names fails in the binary of that profile.
profile=$(basename "$(dirname "$0")")
fails=$(printenv "FAILS_$profile")
case " $* " in
*" -minimize_crash=1 "*) exit 0 ;;
*" -merge=1 "*)
    for argument; do
        case $argument in -* | */random | fuzz/corpus/*) ;; *) cp "$argument"/* "fuzz/corpus/$JOBTREE_FUZZ_TARGET" ;; esac
    done
    ;;
*" -max_total_time="*)
    printf '5\nfound, and the rest of a longer input' >"$JOBTREE_FUZZ_LATEST"
    [ "$fails" != found ] || exit 139
    printf found >"fuzz/corpus/$JOBTREE_FUZZ_TARGET/found"
    echo 'totals: inputs 10 operations 10 runs 10 with_threads 10 undecided 10'
    echo 'totals: inputs 100 operations 700 runs 200 with_threads 50 undecided 1'
    echo '#990 DONE ft: 42 corp: 9/99b'
    # A limit on its inputs ends it after 50 s.
    case " $* " in *" -runs=-1 "*) took=120 ;; *) took=50 ;; esac
    echo "Done 1000 runs in $took second(s)"
    echo 'stat::number_of_executed_units: 1000'
    ;;
*)
    for argument; do
        case $argument in -*) continue ;; esac
        echo "$argument" >>"ran-$profile"
        [ -z "$fails" ] || [ "$(cat "$argument")" != "$fails" ] || { echo "the $profile binary objects" && exit 1; }
    done
    ;;
esac
