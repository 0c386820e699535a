#!/usr/bin/env bash
# The paper's CIFAR-10 figure: 330 runs of ResNet-20, shared among 16 GPUs. docs/clusters.md has its cost.
# Usage: sbatch [OPTIONS OF SBATCH] cifar10.sbatch [OPTIONS OF SGDEM RUN]
# If the time runs out, submit it again, with any number of tasks.
#SBATCH --job-name=sgdem-cifar10
#SBATCH --ntasks=16
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=4G
#SBATCH --time=12:00:00

srun --mpi=pmix --kill-on-bad-exit sgdem run cifar10-resnet20 --device gpu --out results/cifar10-resnet20 "$@"
