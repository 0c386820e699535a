#!/usr/bin/env bash
# The paper's CIFAR-10 figure as a job array, which needs no MPI.
# Usage: sbatch [OPTIONS OF SBATCH] cifar10-array.sbatch [OPTIONS OF SGDEM RUN]
# Then:  sgdem merge shards/cifar10-resnet20/* --out results/cifar10-resnet20
# That names any shards that are missing. Submit those again, as with --array=2,5-7, and they carry on.
#SBATCH --job-name=sgdem-cifar10
#SBATCH --array=1-16
#SBATCH --ntasks=1
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=4G
#SBATCH --time=12:00:00

# Not the size of the array, which is smaller when only some shards are submitted again.
shards=${SHARDS:-16}
sgdem run cifar10-resnet20 --device gpu --shard "$SLURM_ARRAY_TASK_ID/$shards" \
  --out "shards/cifar10-resnet20/$SLURM_ARRAY_TASK_ID" "$@"
