"""The sweeps that speed is judged on, with their data, and the same work as an experiment for sgdem."""

import gzip
import itertools
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BATCH, STEP_SIZE = 10, 0.01


@dataclass(frozen=True)
class Workload:
    kind: str  # A linear model tells 2 from 9.
    hidden: int
    pool: int
    train: int
    test: int
    steps: int
    momenta: tuple[float, ...]
    seeds: int
    # Added to every pixel. MNIST has many zeros, which sgdem passes over, and this leaves it none.
    offset: float = 0

    @property
    def switches(self) -> list[int]:
        return [self.steps * k // 10 for k in range(11)]

    @property
    def runs(self) -> list[tuple[int, float, int]]:
        return list(itertools.product(range(self.seeds), self.momenta, self.switches))

    def widths(self, features: int) -> list[tuple[int, int]]:
        return [(features, self.hidden), (self.hidden, 10)] if self.hidden else [(features, 1)]


WORKLOADS = {
    "logistic": Workload("linear", 0, 1, 500, 500, 1000, (0.5, 0.9), 50),
    "small": Workload("mlp", 32, 2, 500, 2000, 1500, (0.5, 0.9, 0.95), 8),
    "wide": Workload("mlp", 1000, 1, 1000, 500, 500, (0.9,), 2),
    "small-dense": Workload("mlp", 32, 2, 500, 2000, 1500, (0.5, 0.9, 0.95), 8, -0.13),
    "wide-dense": Workload("mlp", 1000, 1, 1000, 500, 500, (0.9,), 2, -0.13),
    "resnet20": Workload("resnet20", 0, 1, 100, 100, 60, (0.9,), 1),
    # These two are for a GPU.
    "paper": Workload("mlp", 1000, 1, 15000, 2724, 14000, (0.5, 0.9, 0.99), 10),
    "resnet20-long": Workload("resnet20", 0, 1, 2000, 1000, 2000, (0.9,), 1),
}


def load(w: Workload) -> tuple[np.ndarray, ...]:
    """The training inputs and labels, then the test ones. A ResNet's are noise of CIFAR's shape, as N×H×W×C."""
    n = w.train + w.test
    if w.kind == "resnet20":
        x, y = np.random.default_rng(0).random((n, 32, 32, 3), np.float32), np.arange(n) % 10
        return x[: w.train], y[: w.train], x[w.train :], y[w.train :]
    folder = Path(os.environ["SGDEM_DATA"]) / "mnist"

    def read(name: str, skip: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=skip)

    x = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    y = read("train-labels-idx1-ubyte.gz", 8).astype(np.int64)
    if w.kind == "linear":
        keep = (y == 2) | (y == 9)
        x, y = x[keep], (y[keep] == 9).astype(np.int64)
    side = 28 // w.pool
    x = (x[:n].reshape(n, side, w.pool, side, w.pool).mean((2, 4)).reshape(n, -1) / 255 + w.offset).astype(np.float32)
    return x[: w.train], y[: w.train], x[w.train :], y[w.train : n]


def write(w: Workload, folder: Path) -> None:
    """Writes data.npz, experiment.toml, and apart.toml, in which the runs share no steps."""
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "data.npz", **dict(zip(("x_train", "y_train", "x_test", "y_test"), load(w), strict=True)))
    hidden = f"hidden = [{w.hidden}]\n" if w.hidden else ""
    common = (
        f'[data]\nsource = "data.npz"\nscale = "none"\n\n[model]\nkind = "{w.kind}"\n{hidden}\n'
        f"[train]\nsteps = {w.steps}\nbatch_size = {BATCH}\nstep_size = {STEP_SIZE}\n\n[record]\ncurve_points = 0\n\n"
        f"[sweep]\nseeds = {w.seeds}\nmomentum = {list(w.momenta)}\n"
    )
    (folder / "experiment.toml").write_text(f"{common}momentum_steps = {w.switches}\n")
    # Each t_d has a μ that differs in its sixth digit, from the second step on.
    shapes = [[[max(switch, 2), 1 - k / 1e6], [max(switch, 2), 0]] for k, switch in enumerate(w.switches)]
    (folder / "apart.toml").write_text(f"{common}momentum_shape = {shapes}\n")
