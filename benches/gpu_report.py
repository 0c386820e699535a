"""Checks a GPU, and times it beside JAX and PyTorch on the same card. It prints as it goes, and needs no network.

    gpu_report.py [--only PART,...] [--length SHARE] [--device DEVICE] [WORKLOAD...]

The parts are `bench` (checks against f64, and the kernels' speed), `repeat` (the same bytes twice, and after
a kill), `sgdem` (whole sweeps) and `peers` (the same sweeps in JAX and PyTorch, if they can use CUDA).
`--length 0.1` cuts every timed sweep to a tenth of its steps, for a small GPU. It needs numpy, and `gpu-report` packs it
with the program. The exit status is 1 if a check fails.
"""

import argparse
import dataclasses
import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers import PROGRAM, print_table, run_peer, time_sgdem
from workloads import ON_GPU, Workload, write

PARTS = ["bench", "repeat", "sgdem", "peers"]
# A small sweep for each way in which a GPU trains.
CHECKED = {
    "small network": ["model.hidden=[32]"],
    "wide network": ["model.hidden=[400]"],
    "large batch": ["model.hidden=[100, 100]", "train.batch_size=100"],
    "ResNet-20": ["model.kind=resnet20", "data.test_size=100", "data.train_size=100"],
}
CHECKED_SWEEP = [
    "sweep.seeds=2",
    "sweep.momentum=[0.9]",
    'sweep.momentum_steps=[0, "50%", "100%"]',
    "record.curve_points=2",
]

# The seconds and the mean gap.
Timing = tuple[float, float]


def checked_command(name: str, steps: int, device: str, out: Path) -> list[str]:
    keys = [*CHECKED_SWEEP, *CHECKED[name], "train.step_size=0.002", f"train.steps={steps}"]
    settings = [word for key in keys for word in ("--set", key)]
    return [str(PROGRAM), "run", "quickstart", *settings, "--device", device, "--out", str(out)]


def same_results(one: Path, other: Path) -> bool:
    return all((one / name).read_bytes() == (other / name).read_bytes() for name in ("runs.csv", "curves.csv"))


def kill_after_a_checkpoint(command: list[str], out: Path) -> bool:
    """Whether the sweep was killed. It may end before its first checkpoint."""
    with subprocess.Popen(
        [*command, "--checkpoint-every", "0.01"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as sweep:
        while sweep.poll() is None and not (out / ".unfinished/checkpoint").exists():
            time.sleep(0.001)
        sweep.kill()
    return (out / ".unfinished/checkpoint").exists()


def check_bytes(name: str, device: str) -> bool:
    """Compares a sweep with a second try, and with one that was killed and resumed."""
    with tempfile.TemporaryDirectory() as scratch:
        first, second, resumed = (Path(scratch, folder) for folder in ("first", "second", "resumed"))
        # The sweep grows until it lasts long enough to be killed on this card.
        steps = 4
        while not kill_after_a_checkpoint(checked_command(name, steps, device, resumed), resumed):
            shutil.rmtree(resumed)
            steps *= 8
        for out in (resumed, first, second):
            subprocess.run(checked_command(name, steps, device, out), check=True, capture_output=True)
        outcomes = [same_results(first, other) for other in (second, resumed)]
    again, after_kill = ("the same bytes" if is_same else "OTHER BYTES" for is_same in outcomes)
    print(f"{name}, {steps} steps: a second try gives {again}, and resuming after a kill {after_kill}.", flush=True)
    return all(outcomes)


def time_own(name: str, w: Workload, device: str) -> Timing:
    """Times the whole process twice, since a driver keeps the kernels that it compiled the first time."""
    with tempfile.TemporaryDirectory() as folder:
        write(w, Path(folder))
        first, (seconds, gap, training) = (time_sgdem(folder, "experiment.toml", "--device", device) for _ in range(2))
    print(
        f"{name}: sgdem {first[0]:.2f} s, then {seconds:.2f} s, of which {training:.2f} s with the device open",
        flush=True,
    )
    return seconds, gap


def peer_timings(library: str, workloads: dict[str, Workload]) -> Iterator[tuple[str, str, Timing]]:
    """Yields the workload, the peer and its timing. A loop over the runs can compete only where one run fills a card."""
    if library == "jax":
        import jax_peers

        dense = [(name, way) for name, w in workloads.items() if w.kind != "resnet20" for way in ("seeds", "vmap")]
        # Compiling uses the card too, so all of it ends before anything is timed.
        with ThreadPoolExecutor() as pool:
            sweeps = list(pool.map(lambda job: jax_peers.compile_sweep(workloads[job[0]], job[1], "cuda"), dense))
        for (name, way), sweep in zip(dense, sweeps, strict=True):
            yield name, f"jax-{way}", sweep()
    else:
        for name, w in workloads.items():
            for peer in ["torch-batched"] + ["torch-loop"] * (w.kind == "resnet20"):
                yield name, peer, run_peer(w, peer, "cuda")


def time_peers(names: list[str], length: float) -> dict[str, dict[str, Timing]]:
    """Each library has a process of its own, so that neither holds the card's memory while the other is timed."""
    found: dict[str, dict[str, Timing]] = {name: {} for name in names}
    for library in ("jax", "torch"):
        command = [sys.executable, __file__, "--library", library, "--length", str(length), *names]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as peers:
            for name, peer, (seconds, gap) in map(json.loads, peers.stdout or []):
                print(f"{name}: {peer} {seconds:.2f} s", flush=True)
                found[name][peer] = seconds, gap
        if peers.returncode != 0:
            print(f"{library} did not run to its end on CUDA, so its other figures are missing.", flush=True)
    return found


def print_comparison(own: dict[str, Timing], peers: dict[str, dict[str, Timing]]) -> None:
    """The mean gaps show that both did the same work, on different random draws."""
    rows = []
    for name, (seconds, gap) in own.items():
        best, (best_seconds, best_gap) = min(
            peers[name].items(), key=lambda own: own[1], default=("none", (math.nan,) * 2)
        )
        ratio = best_seconds / seconds
        rows.append(
            [
                f"`{name}`",
                f"{seconds:.2f} s",
                best,
                f"{best_seconds:.2f} s",
                f"{ratio:.2f}×",
                f"{gap:.3f}, {best_gap:.3f}",
            ]
        )
    print_table(["Workload", "sgdem", "Best peer", "Its time", "Gain", "Mean gaps"], rows)


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--only", type=lambda text: text.split(","), default=PARTS)
    parser.add_argument("--length", type=float, default=1.0)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--library", choices=["jax", "torch"], help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", default=list(ON_GPU))
    options = parser.parse_args()
    for unknown in [*set(options.names) - set(ON_GPU), *set(options.only) - set(PARTS)]:
        parser.error(f"`{unknown}` is neither a part ({', '.join(PARTS)}) nor a workload ({', '.join(ON_GPU)})")
    if not 0 < options.length <= 100:
        parser.error("`--length` must be above 0, and at most 100")

    def shortened(w: Workload) -> Workload:
        return dataclasses.replace(w, steps=10 * math.ceil(w.steps * options.length / 10))

    workloads = {name: shortened(ON_GPU[name]) for name in options.names}
    if options.library:
        for timing in peer_timings(options.library, workloads):
            print(json.dumps(timing), flush=True)
        return 0

    passed = True
    if "bench" in options.only:
        passed &= (
            subprocess.run([PROGRAM, "bench", "--device", options.device, "--seconds", "0.5"], check=False).returncode
            == 0
        )
    for name in CHECKED if "repeat" in options.only else []:
        passed &= check_bytes(name, options.device)
    own = {name: time_own(name, w, options.device) for name, w in workloads.items() if "sgdem" in options.only}
    if "peers" in options.only:
        print_comparison(own, time_peers(options.names, options.length))
    print("Every check that was asked for passed." if passed else "A CHECK FAILED.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
