"""What a second MPI rank gains, and the speeds from which docs/clusters.md estimates the cost of the paper's figures.

Usage: cargo build --release --no-default-features --features mpi && python3 benches/ranks.py [ROUNDS]
It needs two idle cores. Times are of the whole job, and each is the least over rounds that take turns.
"""

import random
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(__file__).resolve().parent.parent / "target/release/sgdem"
ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 3
ONE_RUN = ["sweep.seeds=1", "train.momentum=0.9", "train.momentum_steps=100%", "record.curve_points=0"]


def write_images(folder: Path, side: int, classes: int) -> list[str]:
    """Noise, with one image of each class in either part. Returns the keys that read it."""
    chance = random.Random(0)
    folder.mkdir()
    for name, kind, shape, body in [
        ("x", "|u1", (classes, side, side, 3), chance.randbytes(classes * side * side * 3)),
        ("y", "<i4", (classes,), struct.pack(f"<{classes}i", *range(classes))),
    ]:
        header = repr({"descr": kind, "fortran_order": False, "shape": shape}).ljust(117).encode() + b"\n"
        for part in ("train", "test"):
            (folder / f"{name}_{part}.npy").write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", 118) + header + body)
    return [f"data.source={folder}"]


def seconds(jobs: list[tuple[int, str, list[str]]]) -> list[float]:
    """Each job is its ranks, a preset and keys. One rank runs with no launcher, and so pays nothing for MPI."""

    def once(ranks: int, preset: str, keys: list[str]) -> float:
        launcher = ["mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "-n", str(ranks)] if ranks > 1 else []
        command = [*launcher, str(PROGRAM), "run", preset, "--device=cpu", "--threads=1"]
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            subprocess.run(command + [f"--set={key}" for key in keys], cwd=folder, capture_output=True, check=True)
            return time.perf_counter() - started

    rounds = [[once(*job) for job in jobs] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def compare_sweep(name: str, preset: str, keys: list[str]) -> None:
    one, two = seconds([(1, preset, keys), (2, preset, keys)])
    print(f"{name}: {one:.1f} s on one rank, {two:.1f} s on two: {one / two:.2f} times", flush=True)


def compare_step(name: str, preset: str, keys: list[str], steps: int) -> None:
    """A step is timed as the difference between a run of one step and a longer one."""
    lengths = [[*keys, *ONE_RUN, f"train.steps={length}"] for length in (1, 1 + steps)]
    ways = [(1, 1), (1, 2), (2, 2)]
    times = seconds([(ranks, preset, [*own, f"train.replicas={count}"]) for ranks, count in ways for own in lengths])
    whole, in_turn, spread = (1e3 * (long - short) / steps for short, long in zip(times[::2], times[1::2], strict=True))
    print(
        f"{name}: a step takes {whole:.1f} ms whole, {in_turn:.1f} ms as two shares in turn,",
        f"and {spread:.1f} ms on two ranks: {in_turn / spread:.2f} times",
        flush=True,
    )


def time_exchange(images: list[str]) -> None:
    """On tiny images, so that the passes do not drown it. Each rank does what one process does with half the batch."""
    steps, keys = 40, [*images, *ONE_RUN, "data.image_size=32", "train.step_size=0"]
    ways = [(ranks, [f"train.replicas={ranks}", f"train.batch_size={2 * ranks}"]) for ranks in (1, 2)]
    lengths = [f"train.steps={length}" for length in (1, 1 + steps)]
    times = seconds([(ranks, "imagenet-resnet18", [*keys, *own, length]) for ranks, own in ways for length in lengths])
    alone, spread = (1e3 * (long - short) / steps for short, long in zip(times[::2], times[1::2], strict=True))
    print(f"ResNet-18's exchange between two ranks adds {spread - alone:.0f} ms to a step")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = write_images(Path(folder, "small"), 32, 10), write_images(Path(folder, "large"), 224, 10)
        compare_sweep("quickstart, 128 seeds", "quickstart", ["sweep.seeds=128"])
        short = ["train.steps=50", "sweep.seeds=1", "record.curve_points=0"]
        compare_sweep("cifar10-resnet20, 1 seed, 50 steps", "cifar10-resnet20", [*small, *short])
        compare_step("ResNet-20, batch 10", "cifar10-resnet20", small, 200)
        compare_step("ResNet-18, batch 64", "imagenet-resnet18", [*large, "train.batch_size=64"], 2)
        time_exchange(small)


if __name__ == "__main__":
    main()
