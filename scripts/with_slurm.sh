#!/usr/bin/env bash
# Runs a command beside a one-node Slurm on loopback, which it installs from Debian's packages if
# need be, and stops afterwards.
#
# This Slurm authenticates nobody: while it runs, any user of the machine can run jobs as you. Its
# settings are for lab's tests alone.
set -euo pipefail
PATH=$PATH:/usr/sbin

if ! type slurmctld slurmd sbatch &> /dev/null; then
    "$(dirname "$0")/apt_install.sh" slurmctld slurmd slurm-client
fi

folder=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2> /dev/null || true; wait; rm -rf "$folder"' EXIT

mkdir "$folder/state" "$folder/spool"
port=$((20000 + RANDOM % 10000))
export SLURM_CONF=$folder/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=ALL Default=YES State=UP
END

slurmctld -D > "$folder/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost > "$folder/slurmd.log" 2>&1 &
daemons+=($!)
for _ in {1..60}; do
    if [[ $(sinfo --noheader --format=%T 2> /dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 0.5
done
tail "$folder"/*.log >&2
echo "Slurm did not start" >&2
exit 1
