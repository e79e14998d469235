#!/usr/bin/env bash
# Installs these Debian packages, through sudo if need be.
set -euo pipefail

as_root=()
[[ $EUID == 0 ]] || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "$@" > /dev/null
