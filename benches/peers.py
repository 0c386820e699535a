"""Times sgdem beside the same sweeps in JAX and PyTorch, written as a capable user of each would write them.

    peers.py compare [WORKLOAD...]        everything on one core, as a table (Linux)
    peers.py write WORKLOAD DIR           the same work for sgdem: DIR/data.npz and DIR/experiment.toml
    peers.py time WORKLOAD PEER [DEVICE]  seconds for the sweep, printed last; DEVICE is cpu or cuda

It needs numpy, jax, torch, `cargo build --release`, and MNIST's gzipped IDX files in $SGDEM_DATA/mnist.
A peer's time leaves out imports, loading and compilation; sgdem is timed as a whole process.
The cuda paths have not been run.
"""

import gzip
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# An array of JAX or PyTorch, or a nest of them. Neither is imported until it is timed.
Array = Any

BATCH, STEP_SIZE = 10, 0.01


@dataclass(frozen=True)
class Workload:
    hidden: int  # 0 is logistic regression on two classes
    pool: int
    train: int
    test: int
    steps: int
    momenta: tuple[float, ...]
    seeds: int

    @property
    def switches(self) -> list[int]:
        return [self.steps * k // 10 for k in range(11)]

    @property
    def runs(self) -> list[tuple[int, float, int]]:
        return list(itertools.product(range(self.seeds), self.momenta, self.switches))


WORKLOADS = {
    "logistic": Workload(0, 1, 500, 500, 1000, (0.5, 0.9), 50),
    "small": Workload(32, 2, 500, 2000, 1500, (0.5, 0.9, 0.95), 8),
    "wide": Workload(1000, 1, 1000, 500, 500, (0.9,), 2),
    "paper": Workload(1000, 1, 15000, 2724, 14000, (0.5, 0.9, 0.99), 10),  # for a GPU
}


def load(w: Workload) -> tuple[np.ndarray, ...]:
    folder = Path(os.environ["SGDEM_DATA"]) / "mnist"

    def read(name: str, skip: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=skip)

    x = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    y = read("train-labels-idx1-ubyte.gz", 8).astype(np.int64)
    if not w.hidden:
        keep = (y == 2) | (y == 9)
        x, y = x[keep], (y[keep] == 9).astype(np.int64)
    n, side = w.train + w.test, 28 // w.pool
    x = (x[:n].reshape(n, side, w.pool, side, w.pool).mean((2, 4)).reshape(n, -1) / 255).astype(np.float32)
    return x[: w.train], y[: w.train], x[w.train :], y[w.train : n]


def widths(w: Workload, features: int) -> list[tuple[int, int]]:
    return [(features, w.hidden), (w.hidden, 10)] if w.hidden else [(features, 1)]


def write(w: Workload, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "data.npz", **dict(zip(("x_train", "y_train", "x_test", "y_test"), load(w), strict=True)))
    model = f'kind = "mlp"\nhidden = [{w.hidden}]' if w.hidden else 'kind = "linear"'
    (folder / "experiment.toml").write_text(
        f'[data]\nsource = "data.npz"\nscale = "none"\n\n[model]\n{model}\n\n'
        f"[train]\nsteps = {w.steps}\nbatch_size = {BATCH}\nstep_size = {STEP_SIZE}\n\n"
        f"[sweep]\nseeds = {w.seeds}\nmomentum = {list(w.momenta)}\nmomentum_steps = {w.switches}\n\n"
        "[record]\ncurve_points = 0\n"
    )


def jax_sweep(w: Workload, batched: bool) -> tuple[float, float]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_default_matmul_precision", "highest")  # f32, not TF32
    data = [jnp.asarray(a) for a in load(w)]

    def loss(params: Array, x: Array, y: Array) -> Array:
        for weight, bias in params[:-1]:
            x = jax.nn.relu(x @ weight + bias)
        z = x @ params[-1][0] + params[-1][1]
        if not w.hidden:
            return jnp.mean(jax.nn.softplus(z[:, 0]) - y * z[:, 0])
        return -jnp.mean(jax.nn.log_softmax(z)[jnp.arange(len(y)), y])

    def sweep(runs: Array, x: Array, y: Array, x_test: Array, y_test: Array) -> Array:
        def run(config: Array) -> Array:
            seed, mu, switch = config
            keys = jax.random.split(jax.random.PRNGKey(seed), 3)
            init = jax.nn.initializers.glorot_uniform()
            params = [(init(k, s), jnp.zeros(s[1])) for k, s in zip(keys, widths(w, x.shape[1]), strict=False)]

            def step(state: Array, inputs: Array) -> Array:
                (params, velocity), (t, rows) = state, inputs
                grads = jax.grad(loss)(params, x[rows], y[rows])
                mu_t = jnp.where(t < switch, mu, 0.0)
                velocity = jax.tree.map(lambda v, g: mu_t * v - STEP_SIZE * g, velocity, grads)
                return (jax.tree.map(jnp.add, params, velocity), velocity), None

            rows = jax.random.randint(keys[2], (w.steps, BATCH), 0, len(x))
            start = (params, jax.tree.map(jnp.zeros_like, params))
            (params, _), _ = jax.lax.scan(step, start, (jnp.arange(w.steps), rows))
            return loss(params, x_test, y_test) - loss(params, x, y)

        return jax.vmap(run)(runs) if batched else jax.lax.map(run, runs)

    runs = tuple(jnp.array(column) for column in zip(*w.runs, strict=True))
    compiled = jax.jit(sweep).lower(runs, *data).compile()
    start = time.perf_counter()
    gap = float(compiled(runs, *data).mean())
    return time.perf_counter() - start, gap


def torch_loop(w: Workload, device: str) -> tuple[float, float]:
    """One run at a time with torch.optim.SGD. Times eleven runs and scales to the sweep."""
    import torch
    from torch import nn

    x, y, x_test, y_test = (torch.from_numpy(a).to(device) for a in load(w))

    def loss(model: Array, x: Array, y: Array) -> Array:
        if w.hidden:
            return nn.functional.cross_entropy(model(x), y)
        return nn.functional.binary_cross_entropy_with_logits(model(x)[:, 0], y.float())

    torch.optim.SGD([torch.zeros(1, requires_grad=True)])  # the first optimizer triggers slow imports
    gaps, start = [], time.perf_counter()
    for switch in w.switches:
        layers = [m for s in widths(w, x.shape[1]) for m in (nn.Linear(*s), nn.ReLU())]
        model = nn.Sequential(*layers[:-1]).to(device)
        optimizer = torch.optim.SGD(model.parameters(), lr=STEP_SIZE, momentum=w.momenta[-1])
        for t, rows in enumerate(torch.randint(len(x), (w.steps, BATCH), device=device)):
            if t == switch:
                optimizer.param_groups[0]["momentum"] = 0
            optimizer.zero_grad()
            loss(model, x[rows], y[rows]).backward()
            optimizer.step()
        with torch.no_grad():
            gaps.append(float(loss(model, x_test, y_test) - loss(model, x, y)))
    return (time.perf_counter() - start) * len(w.runs) / len(gaps), float(np.mean(gaps))


PEERS: dict[str, Callable[[Workload, str], tuple[float, float]]] = {
    "jax-map": lambda w, device: jax_sweep(w, batched=False),
    "jax-vmap": lambda w, device: jax_sweep(w, batched=True),
    "torch-loop": torch_loop,
}


def time_sgdem(w: Workload) -> float:
    program = Path(__file__).parent.parent / "target/release/sgdem"
    with tempfile.TemporaryDirectory() as folder:
        write(w, Path(folder))
        start = time.perf_counter()
        command = [str(program), "run", "experiment.toml", "--device", "cpu", "--threads", "1"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start


def time_peer(name: str, peer: str) -> float:
    printed = subprocess.run([sys.executable, __file__, "time", name, peer], check=True, stdout=subprocess.PIPE).stdout
    return float(printed.split()[-1])


def compare(names: list[str]) -> None:
    """Each time is the best of three rounds, in which all take turns."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("| Workload | sgdem |", " | ".join(PEERS), "| Fastest peer / sgdem |")
    print("|---" * (len(PEERS) + 3) + "|")
    for name in names:
        rounds = [[time_sgdem(WORKLOADS[name]), *(time_peer(name, peer) for peer in PEERS)] for _ in range(3)]
        best = np.min(rounds, axis=0)
        times = " | ".join(f"{seconds:.2f} s" for seconds in best)
        print(f"| `{name}` | {times} | {best[1:].min() / best[0]:.1f}× |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["compare", *chosen]:
            compare(chosen or ["logistic", "small", "wide"])
        case ["write", name, folder]:
            write(WORKLOADS[name], Path(folder))
        case ["time", name, peer, *device]:
            seconds, gap = PEERS[peer](WORKLOADS[name], device[0] if device else "cpu")
            print(f"{name} {peer}: mean gap {gap:.3f}, seconds {seconds:.2f}")
        case _:
            sys.exit(__doc__)
