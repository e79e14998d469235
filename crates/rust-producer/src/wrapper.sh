#!/bin/sh
# Cargo runs this in place of rustc for the subject's own crates. It offers them the runtime that
# lies beside it, and silences every lint but the two from which lab learns what is compiled. These
# flags come first, as nothing overrides an earlier `--forbid`.
rustc=$1
shift
case "${LAB_REWINDER:+ $* }" in
*" --test "*) set -- --extern "test=$LAB_REWINDER" "$@" ;;
esac
exec "$rustc" --cap-lints allow --force-warn deprecated --force-warn unreachable_code \
    --extern "__lab=${0%/*}/lib__lab.rlib" "$@"
