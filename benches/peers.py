"""Times sgdem beside the same sweeps in JAX and PyTorch (Linux).

    peers.py compare [WORKLOAD...]           all side by side on one core, as tables
    peers.py threads [WORKLOAD...]           sgdem on two threads against one
    peers.py write WORKLOAD DIR              the same work for sgdem: DIR/data.npz and DIR/experiment.toml
    peers.py time WORKLOAD PEER [cpu|cuda]   seconds for the sweep, printed last

It needs numpy, jax, torch, `cargo build --release`, and MNIST's gzipped IDX files in $SGDEM_DATA/mnist.
$ROUNDS is the number of rounds, of which the best counts; by default 3.
A peer's time leaves out imports, loading and compilation; sgdem is timed as a whole process.
For a GPU, see gpu_report.py.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from workloads import ON_CPU, WORKLOADS, Workload, write

PROGRAM = Path(__file__).parent.parent / "target/release/sgdem"
ROUNDS = int(os.environ.get("ROUNDS", "3"))
# As people usually write a sweep, and tuned by hand for this kind of sweep.
USUAL, TUNED = ["jax-map", "jax-vmap", "torch-loop"], ["jax-phases", "jax-seeds", "torch-batched"]


def run_peer(w: Workload, peer: str, device: str) -> tuple[float, float]:
    """The seconds and the mean gap."""
    if peer.startswith("jax-"):
        import jax_peers

        return jax_peers.compile_sweep(w, peer.removeprefix("jax-"), device)()
    import torch_peers

    return {"torch-loop": torch_peers.loop, "torch-batched": torch_peers.batched}[peer](w, device)


def time_peer(name: str, peer: str) -> tuple[float, float]:
    if peer.startswith("jax-") and WORKLOADS[name].kind == "resnet20":
        return np.nan, np.nan
    command = [sys.executable, __file__, "time", name, peer]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout.split()
    if not printed:
        print(f"{peer} failed on `{name}`, and is left out.")
        return np.nan, np.nan
    return float(printed[-1]), float(printed[-3].rstrip(","))


def time_sgdem(folder: str, *arguments: str) -> tuple[float, float, float]:
    """The seconds of the process, the mean gap, and the seconds once the data is read and the device is open."""
    out = Path(folder, "out")
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    subprocess.run([PROGRAM, "run", *arguments, "--out", out], cwd=folder, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    gaps = [float(row["gap"]) for row in csv.DictReader((out / "runs.csv").read_text().splitlines()) if row["gap"]]
    return seconds, float(np.mean(gaps)), json.loads((out / "meta.json").read_text())["seconds"]


def print_table(names: list[str], rows: list[list[str]]) -> None:
    print(*("| " + " | ".join(row) + " |" for row in [names, ["---"] * len(names), *rows]), "", sep="\n", flush=True)


def compare(names: list[str]) -> None:
    """In each round all take turns. The mean gaps show that they did the same work, on different random draws."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("sgdem runs on", subprocess.check_output([PROGRAM, "devices"], text=True).splitlines()[-1], "\n")
    where, peers = ["--device", "cpu", "--threads", "1"], USUAL + TUNED
    times, gains, gaps = [], [], []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            write(WORKLOADS[name], Path(folder))
            ours, theirs = [], []
            for _ in range(ROUNDS):
                ours.append([time_sgdem(folder, file, *where) for file in ("experiment.toml", "apart.toml")])
                theirs.append([time_peer(name, peer) for peer in peers])
        ((whole, gap, training), (apart, _, _)), (seconds, their_gaps) = np.min(ours, 0), np.min(theirs, 0).T
        usual, best = np.nanmin(seconds[: len(USUAL)]), np.nanmin(seconds)
        times.append([f"`{name}`", *(f"{one:.2f} s" if one > 0 else "" for one in (whole, training, apart, *seconds))])
        ratios = (usual / whole, best / whole, apart / whole, best / apart)
        gains.append([f"`{name}`", *(f"{ratio:.2f}×" for ratio in ratios)])
        gaps.append([f"`{name}`", *("" if np.isnan(one) else f"{one:.3f}" for one in (gap, *their_gaps))])
    print_table(["Time", "sgdem", "of which training", "sgdem without trees", *peers], times)
    print_table(["Gain", "Over the usual peers", "Over all peers", "of which trees", "and kernels"], gains)
    print_table(["Mean gap", "sgdem", *peers], gaps)


def threads(names: list[str]) -> None:
    rows = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            write(w := WORKLOADS[name], Path(folder))
            rows.append([f"`{name}`"])
            for seeds in (w.seeds, 1):
                command = ["experiment.toml", "--device", "cpu", "--set", f"sweep.seeds={seeds}", "--threads"]
                one, two = np.min([[time_sgdem(folder, *command, n) for n in "12"] for _ in range(ROUNDS)], 0)
                rows[-1] += [f"{one[column] / two[column]:.2f}×" for column in (0, 2)]
    print_table(["Two threads", "Whole process", "Training", "One seed: whole process", "One seed: training"], rows)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["compare", *chosen]:
            compare(chosen or list(ON_CPU))
        case ["threads", *chosen]:
            threads(chosen or list(ON_CPU))
        case ["write", name, folder]:
            write(WORKLOADS[name], Path(folder))
        case ["time", name, peer, *device] if peer in USUAL + TUNED:
            seconds, gap = run_peer(WORKLOADS[name], peer, device[0] if device else "cpu")
            print(f"{name} {peer}: mean gap {gap:.3f}, seconds {seconds:.3f}")
        case _:
            sys.exit(__doc__)
