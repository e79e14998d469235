#!/bin/sh
# Cargo runs this in place of rustdoc. Each doctest becomes a binary of its own under $LAB_DOCTESTS,
# with the runtime linked in. Rustdoc has only unstable options for that.
RUSTC_BOOTSTRAP=1 exec "$LAB_RUSTDOC" "$@" -Zunstable-options --merge-doctests=no \
    --persist-doctests "$LAB_DOCTESTS" --extern "force:__lab=${0%/*}/lib__lab.rlib" --cap-lints allow
