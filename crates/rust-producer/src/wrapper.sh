#!/bin/sh
# Cargo runs this in place of rustc for the subject's own crates. It offers them the runtime that
# lies beside it, and silences every lint but the two from which lab learns what is compiled.
exec "$@" --extern "__lab=${0%/*}/lib__lab.rlib" \
    --cap-lints allow --force-warn deprecated --force-warn unreachable_code
