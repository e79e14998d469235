#!/usr/bin/env bash
# Formats, lints and tests the purpose-built subjects, and runs their examples. Each is a workspace of
# its own with no dependency, so this takes seconds.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/subjects}

for name in lime egospaces consistency active-badge; do
    options=(--quiet --manifest-path "subjects/$name/Cargo.toml")
    cargo fmt --check --manifest-path "subjects/$name/Cargo.toml"
    cargo clippy "${options[@]}" --all-targets -- -D warnings
    cargo test "${options[@]}"
    for example in subjects/"$name"/examples/*.rs; do
        # The argument keeps the benchmark to its smallest case, and the other examples ignore it.
        cargo run "${options[@]}" --example "$(basename "$example" .rs)" -- 0 > /dev/null
    done
done
