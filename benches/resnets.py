"""Times the ResNets beside PyTorch on one core, and takes sgdem's peak memory (Linux).

Usage: resnets.py [ROUNDS]    (needs numpy, torch, torchvision and `cargo build --release`)

A step's time is the difference between a long and a short run, so both sides leave out their start and their evaluation.
Each figure is the best of the rounds. The images are noise, which costs what any other image does.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from torch_resnets import resnet

# The model, the images' side, the batch size, and the steps of the short and the long run.
WORKLOADS = [("resnet20", 32, 10, 20, 120), ("resnet18", 224, 32, 1, 3)]


def sgdem(folder: Path, source: str, keys: dict[str, object]) -> tuple[float, float]:
    """The seconds of training, and the process's peak in MB."""
    (folder / "run.toml").write_text(f'[data]\nsource = "{source}"\n[sweep]\nseeds = 1\n[record]\ncurve_points = 0\n')
    shutil.rmtree(folder / "out", ignore_errors=True)
    settings = [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]
    command = [f"{ROOT}/target/release/sgdem", "run", "run.toml", "--out", "out", "--device", "cpu", "--threads", "1"]
    # A child of this process would start with PyTorch's memory as its peak.
    timed = ["/usr/bin/time", "--format", "%M", *command, *settings]
    notes = subprocess.run(timed, cwd=folder, check=True, capture_output=True, text=True).stderr
    return json.loads((folder / "out/meta.json").read_text())["seconds"], int(notes.split()[-1]) * 1.024e-3


def torch_step(kind: str, side: int, batch: int, steps: int, layout: torch.memory_format) -> float:
    model = resnet(kind, 3, 10).to(memory_format=layout)
    x, y = torch.randn(batch, 3, side, side).to(memory_format=layout), torch.arange(batch) % 10
    optimizer, started = torch.optim.SGD(model.parameters(), 0.001, 0.9), 0.0
    for step in range(2 + steps):
        started = time.perf_counter() if step == 2 else started
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
    return (time.perf_counter() - started) / steps


def compare_steps(folder: Path, rounds: int) -> None:
    print("| Step | sgdem | PyTorch | channels last | Faster PyTorch / sgdem | sgdem's peak |\n|---|---|---|---|---|---|")
    for kind, side, batch, short, long in WORKLOADS:
        images = np.random.default_rng(0).integers(0, 256, (batch + 2, side, side, 3), np.uint8)
        np.savez(folder / "images.npz", x=images, y=np.arange(batch + 2) % 10)
        keys = {"model.kind": kind, "train.batch_size": batch, "train.step_size": 0.001, "data.test_size": 2}
        found = []
        for _ in range(rounds):
            (first, _), (last, peak) = (sgdem(folder, "images.npz", {**keys, "train.steps": n}) for n in (short, long))
            layouts = (torch.contiguous_format, torch.channels_last)
            found.append([first, last, *(torch_step(kind, side, batch, long - short, own) for own in layouts)])
        first, last, *theirs = np.min(found, axis=0)
        ours = (last - first) / (long - short)
        times = " | ".join(f"{1000 * seconds:.0f} ms" for seconds in (ours, *theirs))
        print(f"| {kind}, {side}×{side}, batch {batch} | {times} | {min(theirs) / ours:.2f}× | {peak:.0f} MB |")


def compare_folders(folder: Path) -> None:
    print("\n| Streamed images | As pixels | Peak |\n|---|---|---|")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)).save(folder / "noise.jpg")
    keys = {"model.kind": "resnet18", "train.steps": 2, "data.train_size": 20, "data.test_size": 10}
    for count in (2_000, 20_000):
        for number in range(count):
            (folder / f"{count}/{number % 10}").mkdir(parents=True, exist_ok=True)
            os.link(folder / "noise.jpg", folder / f"{count}/{number % 10}/{number}.jpg")
        print(f"| {count} | {count * 224 * 224 * 3 / 1e6:.0f} MB | {sgdem(folder, str(count), keys)[1]:.0f} MB |")


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    print(f"PyTorch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as scratch:
        compare_steps(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 3)
        compare_folders(Path(scratch))
