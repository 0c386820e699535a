"""The sweeps that speed is judged on, with their data, and the same work as an experiment for sgdem."""

import gzip
import itertools
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Setting(NamedTuple):
    """What tells the runs of one seed apart. `switch` is t_d."""

    step_size: float
    momentum: float
    switch: int


@dataclass(frozen=True, kw_only=True)
class Workload:
    kind: str = "mlp"
    hidden: tuple[int, ...] = ()
    activation: str = "relu"
    # "mnist" is read from $SGDEM_DATA. "clouds" are generated, and so need no file.
    data: str = "clouds"
    features: int = 784
    # Two classes have one output, with the logistic loss.
    classes: int = 10
    # Added to every pixel. MNIST has many zeros, which sgdem's CPU backend passes over, and this leaves it none.
    offset: float = 0
    train: int = 2000
    test: int = 1000
    steps: int
    batch: int = 10
    step_sizes: tuple[float, ...] = (0.01,)
    momenta: tuple[float, ...] = (0.9,)
    seeds: int

    @property
    def sweeps_switch(self) -> bool:
        """With one step size, eleven t_d are swept. With several, momentum lasts, and no two runs share a step."""
        return len(self.step_sizes) == 1

    @property
    def switches(self) -> list[int]:
        return [self.steps * k // 10 for k in range(11)] if self.sweeps_switch else [self.steps]

    @property
    def settings(self) -> list[Setting]:
        return list(itertools.starmap(Setting, itertools.product(self.step_sizes, self.momenta, self.switches)))

    @property
    def run_count(self) -> int:
        return self.seeds * len(self.settings)

    @property
    def is_full_batch(self) -> bool:
        return self.batch == self.train

    @property
    def layers(self) -> list[tuple[int, int]]:
        """The inputs and the outputs of each dense layer."""
        return list(itertools.pairwise([self.features, *self.hidden, 1 if self.classes == 2 else self.classes]))


def falling(count: int, largest: float) -> tuple[float, ...]:
    return tuple(round(largest * 0.9**k, 6) for k in range(count))


THREE_MOMENTA = (0.5, 0.9, 0.95)
SMALL = Workload(
    data="mnist", features=196, hidden=(32,), train=500, test=2000, steps=1500, momenta=THREE_MOMENTA, seeds=8
)
WIDE = Workload(data="mnist", hidden=(1000,), train=1000, test=500, steps=500, seeds=2)
RESNET = Workload(kind="resnet20", features=3 * 32 * 32, train=100, test=100, steps=60, seeds=1)

ON_CPU = {
    "logistic": Workload(
        kind="linear", data="mnist", classes=2, train=500, test=500, steps=1000, momenta=(0.5, 0.9), seeds=50
    ),
    "small": SMALL,
    "wide": WIDE,
    "small-dense": replace(SMALL, offset=-0.13),
    "wide-dense": replace(WIDE, offset=-0.13),
    "resnet20": RESNET,
}

# Each is long enough to take the best peer a second or more on a large card.
ON_GPU = {
    "small-long": replace(SMALL, data="clouds", steps=60_000, step_sizes=(0.001,)),
    "paper": Workload(hidden=(1000,), train=15000, test=2724, steps=14000, momenta=(0.5, 0.9, 0.95), seeds=4),
    "resnet20-long": replace(RESNET, train=2000, test=1000, steps=1000),
    "tiny": Workload(
        step_sizes=falling(32, 0.003), features=4, hidden=(6,), classes=3, batch=1, steps=200_000, seeds=16
    ),
    "two-inputs": Workload(
        step_sizes=falling(32, 0.01),
        features=2,
        hidden=(32, 32),
        activation="tanh",
        classes=2,
        batch=16,
        steps=60_000,
        seeds=8,
    ),
    "deep": Workload(
        step_sizes=falling(32, 0.003), features=64, hidden=(32,) * 6, activation="gelu", batch=32, steps=20_000, seeds=8
    ),
    "softmax": Workload(step_sizes=falling(32, 0.01), kind="linear", batch=128, steps=30_000, seeds=8),
    "two-layers": Workload(
        step_sizes=falling(16, 0.003), features=49, hidden=(100, 100), batch=100, steps=20_000, seeds=8
    ),
    "full-batch": Workload(step_sizes=falling(16, 0.01), features=25, hidden=(16,), batch=2000, steps=20_000, seeds=8),
    "wide-batch": Workload(step_sizes=falling(8, 0.01), hidden=(1024, 1024), batch=256, steps=1500, seeds=4),
}
WORKLOADS = ON_CPU | ON_GPU


def clouds(w: Workload, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A normal cloud for each class. They overlap, so that there is something to learn and a gap to open."""
    random = np.random.default_rng(0)
    y = random.integers(0, w.classes, count)
    centres = random.standard_normal((w.classes, w.features)) * 2 / w.features**0.5
    x = ((centres[y] + random.standard_normal((count, w.features))) / 3).astype(np.float32)
    return x.reshape(count, 32, 32, 3) if w.kind == "resnet20" else x, y


def mnist(w: Workload, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The first images, averaged down to the workload's features. Two classes are the digits 2 and 9."""
    folder = Path(os.environ["SGDEM_DATA"]) / "mnist"

    def read(name: str, skip: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=skip)

    x = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    y = read("train-labels-idx1-ubyte.gz", 8).astype(np.int64)
    if w.classes == 2:
        keep = (y == 2) | (y == 9)
        x, y = x[keep], (y[keep] == 9).astype(np.int64)
    side = math.isqrt(w.features)
    pooled = x[:count].reshape(count, side, 28 // side, side, 28 // side).mean((2, 4))
    return (pooled.reshape(count, -1) / 255 + w.offset).astype(np.float32), y[:count]


def load(w: Workload) -> tuple[np.ndarray, ...]:
    """The training inputs and labels, then the test ones. A ResNet's inputs are N×H×W×C."""
    x, y = (mnist if w.data == "mnist" else clouds)(w, w.train + w.test)
    return x[: w.train], y[: w.train], x[w.train :], y[w.train :]


def write(w: Workload, folder: Path) -> None:
    """Writes data.npz, experiment.toml, and apart.toml, in which the runs share no steps."""
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "data.npz", **dict(zip(("x_train", "y_train", "x_test", "y_test"), load(w), strict=True)))
    hidden = f'hidden = {list(w.hidden)}\nactivation = "{w.activation}"\n' if w.hidden else ""
    sampling = "in-order" if w.is_full_batch else "uniform"
    common = (
        f'[data]\nsource = "data.npz"\nscale = "none"\n\n[model]\nkind = "{w.kind}"\n{hidden}\n'
        f'[train]\nsteps = {w.steps}\nbatch_size = {w.batch}\nsampling = "{sampling}"\n\n[record]\ncurve_points = 0\n\n'
        f"[sweep]\nseeds = {w.seeds}\nstep_size = {list(w.step_sizes)}\nmomentum = {list(w.momenta)}\n"
    )
    (folder / "experiment.toml").write_text(f"{common}momentum_steps = {w.switches}\n")
    # Each t_d has a μ that differs in its sixth digit, from the second step on.
    shapes = [[[max(switch, 2), 1 - k / 1e6], [max(switch, 2), 0]] for k, switch in enumerate(w.switches)]
    (folder / "apart.toml").write_text(f"{common}momentum_shape = {shapes}\n")
