#!/bin/sh
# Cargo runs this in place of rustc for the subject's own crates. It offers them the runtime that
# lies beside it, and silences every lint but the two from which lab learns what is compiled.
here=${0%/*}
exec "$@" --extern "__lab=$here/lib__lab.rlib" -L "dependency=$here" \
    --cap-lints allow --force-warn deprecated --force-warn unreachable_code
