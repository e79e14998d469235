#!/bin/sh
# Cargo runs this in place of a test binary or of rustdoc, and rustdoc in place of a doctest. It
# notes how it was started: the number of its arguments, those arguments, its folder and its
# variables, each ended by a zero, and then one more zero.
#
# Variables may hold secrets, so the note goes to a file in memory that lab hands down. Several
# recorders may run at once, so dd makes one write of it.
{ printf '%s\0' "$#" "$@" "$(pwd -P)" && cat "/proc/$$/environ" && printf '\0'; } |
    dd obs=8192k >> /proc/self/fd/199 2> /dev/null
printf 'lab recorded %s\n' "$1"
exit "${LAB_RECORDER_EXIT:-0}"
