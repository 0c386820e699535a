#!/usr/bin/env bash
# The paper's ImageNet figure: 10 runs of ResNet-18, in two groups of four GPUs. docs/clusters.md has its cost.
# Usage: sbatch [OPTIONS OF SBATCH] imagenet.sbatch --data-dir FOLDER [OPTIONS OF SGDEM RUN]
# FOLDER/imagenet has train/<class>/ and val/<class>/. If the time runs out, submit it again, with any number of nodes.
#SBATCH --job-name=sgdem-imagenet
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=48:00:00

# These cores decode the images. Some versions of srun do not inherit their number.
srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  sgdem run imagenet-resnet18 --set train.replicas=4 --device gpu --out results/imagenet-resnet18 "$@"
