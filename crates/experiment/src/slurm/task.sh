#!/bin/sh
# One task of a job array. It starts in the folder of the logs. $1 is the folder that lab was run in,
# and the other arguments are the command. Each task has a cache of its own, as tasks that shared one
# would take turns.
logs=$PWD
LAB_CACHE=$(mktemp -d) || exit
export LAB_CACHE
trap 'rm -rf "$LAB_CACHE"' EXIT
trap 'exit 130' INT TERM
cd "$1" || exit
shift
"$@" --task "$SLURM_ARRAY_TASK_ID" --jobs "${SLURM_CPUS_ON_NODE:-1}"
code=$?
echo "$code" > "$logs/$SLURM_ARRAY_TASK_ID.exit"
exit "$code"
