#!/usr/bin/env bash
# Runs a command under a Slurm of this machine alone, which listens on loopback and is gone afterwards.
# It needs root, and Debian's slurm-wlm. The node claims 8 processors, so that small jobs fit on any machine.
# Usage: one-node-slurm.sh COMMAND…
set -euo pipefail
state=$(mktemp -d)
trap 'kill $(jobs -p); wait; rm -rf "$state"' EXIT
node=$(hostname -s)
export SLURM_CONF=$state/slurm.conf
mkdir -m 755 "$state/spool"
chmod 755 "$state"
mungekey --create --keyfile "$state/key"
cat >"$SLURM_CONF" <<END
ClusterName=trial
SlurmctldHost=$node(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=8 RealMemory=1000000 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
END
# Slurm wants a device file for each GPU. These stand for none.
for number in 0 1 2 3; do
  mknod "$state/gpu$number" c 1 3
done
echo "Name=gpu File=$state/gpu[0-3]" >"$state/gres.conf"

munged --foreground --force --socket "$state/munge" --key-file "$state/key" --pid-file "$state/munged.pid" \
  --seed-file "$state/seed" 2>"$state/log" &
sleep 1
slurmctld -D 2>>"$state/log" &
slurmd -D 2>>"$state/log" &
for _ in $(seq 30); do
  [ "$(sinfo --noheader --format %t 2>/dev/null)" != idle ] || { "$@"; exit; }
  sleep 1
done
cat "$state/log" >&2
echo "Slurm did not start." >&2
exit 1
