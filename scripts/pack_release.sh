#!/usr/bin/env bash
# Packs the programs that were built for one target into an archive, and writes its checksum. The
# names are those that [package.metadata.binstall] in Cargo.toml expects.
set -euo pipefail

if [[ $# -ne 3 ]]; then
    echo "usage: $0 TARGET FOLDER_OF_THE_PROGRAMS OUTPUT_FOLDER" >&2
    exit 2
fi
name=mutation-lab-$1 programs=$2 out=$3
root=$(dirname "$0")/..

draft=$(mktemp -d)
trap 'rm -rf "$draft"' EXIT
mkdir -p "$draft/$name" "$out"
cp "$programs"/{lab,cargo-lab} "$root"/{README.md,CHANGELOG.md,LICENSE} "$draft/$name"
# Without this variable, the tar of macOS adds a hidden file for each one with attributes.
COPYFILE_DISABLE=1 tar -czf - -C "$draft" "$name" > "$out/$name.tgz"

cd "$out"
if type sha256sum &> /dev/null; then
    sha256sum "$name.tgz"
else
    shasum -a 256 "$name.tgz"
fi > "$name.tgz.sha256"
