#!/usr/bin/env bash
# Type-checks the workspace and the runtime for aarch64-apple-darwin, on a machine that is no Mac.
# The standard library comes from conda-forge with a compiler that matches it, or else from rustup.
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-apple-darwin
folder=${CARGO_TARGET_DIR:-$PWD/target/macos}
mkdir -p "$folder"
if type micromamba &> /dev/null; then
    [[ -d $folder/rust ]] || micromamba create --yes --quiet --prefix "$folder/rust" \
        --channel conda-forge rust "rust-std-$target"
    export PATH=$folder/rust/bin:$PATH
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
else
    rustup target add "$target"
fi

# Nothing is linked or run, so an empty file will do for what a C compiler or a linker writes.
cat > "$folder/no-tool" << 'END'
#!/bin/sh
while [ $# -gt 1 ]; do
    [ "$1" != -o ] || : > "$2"
    shift
done
END
chmod +x "$folder/no-tool"
export CC_aarch64_apple_darwin=$folder/no-tool AR_aarch64_apple_darwin=true
export CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER=$folder/no-tool SDKROOT=$folder
export CARGO_TARGET_DIR=$folder CARGO_INCREMENTAL=0
export CARGO_TARGET_AARCH64_APPLE_DARWIN_RUSTFLAGS=-Dwarnings

cargo check --workspace --all-targets --locked --target "$target"

# These are built to the end, as only the code generator checks the names of Mach-O sections.
cd crates/rust/runtime/workspace
for features in '' probes stable stable,probes; do
    cargo build --locked --target "$target" --no-default-features --features "$features"
done
