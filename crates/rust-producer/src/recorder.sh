#!/bin/sh
# Cargo runs this in place of each test binary. It notes how that binary would have been started.
record=${0%/*}/${1##*/}
cat "/proc/$$/environ" > "$record.environment" && printf %s "$(pwd -P)" > "$record.folder"
