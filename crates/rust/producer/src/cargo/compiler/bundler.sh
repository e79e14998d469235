#!/bin/sh
# Rustdoc runs this in place of rustc for doctests of the edition 2015. There `use` starts at the
# root, where rustdoc declares the library for a separate doctest, but not for merged ones.
for source; do :; done
case $source in
*/doctest_bundle_2015.rs) printf '\nextern crate %s;\n' "$CARGO_CRATE_NAME" >> "$source" ;;
esac
exec "$@"
