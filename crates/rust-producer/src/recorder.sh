#!/bin/sh
# Cargo and rustdoc run this in place of a test binary, $2. It notes how that binary would have been
# started, and exits with $1.
cat "/proc/$$/environ" > "$2.environment" && printf %s "$(pwd -P)" > "$2.folder"
printf 'lab recorded %s\n' "$2"
exit "$1"
