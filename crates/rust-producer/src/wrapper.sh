#!/bin/sh
# Cargo runs this in place of rustc for the subject's own crates. It offers them the runtime that
# lies beside it, and silences every lint but those from which lab learns what is compiled, and
# that a constant is endless. These flags come first, as nothing overrides an earlier `--forbid`.
#
# Debug info is turned off here and not in the profile, which build scripts see as `DEBUG`.
rustc=$1
shift
case "${LAB_REWINDER:+ $* }" in
*" --test "*) set -- --extern "test=$LAB_REWINDER" "$@" ;;
esac
set -- "$rustc" --cap-lints allow --force-warn deprecated --force-warn unreachable_code \
    --force-warn long_running_const_eval --extern "__lab=${0%/*}/lib__lab.rlib" -Cstrip=debuginfo "$@" -Cdebuginfo=0
# A shell may drop a variable whose name it cannot spell, such as CARGO_BIN_EXE_my-tool.
while IFS= read -r variable; do
    [ -z "$variable" ] || set -- env -- "$variable" "$@"
done << END
$(tr '\n\0' ' \n' < "/proc/$$/environ" | LC_ALL=C grep -a '^[^=]*[^=A-Za-z0-9_][^=]*=')
END
exec "$@"
