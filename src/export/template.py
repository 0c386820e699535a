"""One run of sgdem, in PyTorch. It needs torch and numpy, and prints the final losses and accuracies as JSON.

The update is that of Ramezani-Kebrya et al. (JMLR 25, 2024), for t = 1 to T:

    v = mu_t * v - alpha_t * (g + gamma * w)
    w = P(w + v)

torch.optim.SGD is the same only for a constant step without projection, so the rule is written out below.
The run's own examples and starting weights are at the end of this file, and its batches come from sgdem's generator.
"""

from __future__ import annotations

import base64
import json
import math
import zlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F

TITLE = ""
SETTING = ""
SEED = 0
FEATURES = 1
# Height, width and channels, if the examples are images.
IMAGE = [1, 1, 1]
# A ResNet's stages: (kind, input, size, stride, input channels, channels, residual, activated).
# Tensor 0 is the image, and stage k makes tensor k + 1. The means of the last one go to the dense layers.
STAGES: list[tuple[str, int, int, int, int, int, int | None, bool]] = []
WIDTHS = [1, 1]
ACTIVATION = "relu"
BIAS = True
STEPS = 0
BATCH_SIZE = 1
# Equal shares of a batch, which pass in turn. Each has its own batch norm, and the first moves the running statistics.
REPLICAS = 1
SAMPLING = "uniform"
STEP_SIZE = 0.0
STEP_DECAY = 0.0
# (step, factor): each multiplies the step size after that step.
STEP_DROPS: list[tuple[int, float]] = []
MOMENTUM = 0.0
# (step, share of MOMENTUM), joined by lines. [(t_d, 1.0), (t_d, 0.0)] is early momentum.
MOMENTUM_SHARES: list[tuple[int, float]] = []
# "matched-sgd" is the control: no momentum, and a step of alpha_t / (1 - mu_t).
METHOD = "sgdem"
WEIGHT_DECAY = 0.0
RADIUS: float | None = None
AVERAGE = False
AUGMENT = False
TRAIN_SIZE = 0
TEST_SIZE = 0
INPUTS_ARE_BYTES = False

DIVERGENCE_BOUND = 1e15
ACTIVATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "relu": F.relu,
    "softplus": F.softplus,
    "tanh": torch.tanh,
    "gelu": lambda z: F.gelu(z, approximate="tanh"),
}


def rates(t: int) -> tuple[float, float]:
    """alpha_t and mu_t."""
    step_size = STEP_SIZE / t**STEP_DECAY * math.prod(factor for step, factor in STEP_DROPS if t > step)
    before = [point for point in MOMENTUM_SHARES if point[0] < t]
    after = MOMENTUM_SHARES[len(before) :]
    if before and after:
        (start, low), (end, high) = before[-1], after[0]
        share = low + (high - low) * (t - start) / (end - start)
    else:
        share = before[-1][1] if before else after[0][1]
    momentum = MOMENTUM * share
    return (step_size / (1 - momentum), 0.0) if METHOD == "matched-sgd" else (step_size, momentum)


def layer_shapes() -> list[list[int]]:
    """The shape of each convolution's weights, its scales and its shifts, then those of each matrix and its bias."""
    units = [(new, old, size) for kind, _, size, _, old, new, _, _ in STAGES if kind == "convolve"]
    trunk = [shape for new, old, size in units for shape in [[new, old, size, size], [new], [new]]]
    pairs = [(WIDTHS[k + 1], WIDTHS[k]) for k in range(len(WIDTHS) - 1)]
    return trunk + [shape for outputs, inputs in pairs for shape in [[outputs, inputs], [outputs]][: 1 + BIAS]]


def statistic_sizes() -> list[int]:
    """Each batch norm has running means and variances."""
    return [stage[5] for stage in STAGES if stage[0] == "convolve" for _ in range(2)]


def run_stages(tensors: Iterator[torch.Tensor], statistics: torch.Tensor, x: torch.Tensor, trains: bool) -> torch.Tensor:
    values, running = [x.view(-1, *IMAGE).permute(0, 3, 1, 2)], iter(statistics.data.split(statistic_sizes()))
    for kind, source, size, stride, old, new, residual, activated in STAGES:
        if kind == "convolve":
            x = F.conv2d(values[source], next(tensors), None, stride, size // 2)
            x = F.batch_norm(x, next(running), next(running), next(tensors), next(tensors), trains)
            x = x if residual is None else x + values[residual]
        elif kind == "max-pool":
            x = F.max_pool2d(values[source], size, stride, size // 2)
        else:
            x = F.pad(values[source][:, :, ::stride, ::stride], (0, 0, 0, 0, (new - old) // 2, (new - old) // 2))
        values.append(ACTIVATIONS[ACTIVATION](x) if activated else x)
    return values[-1].mean((2, 3))


def evaluate(
    weights: torch.Tensor, statistics: torch.Tensor, x: torch.Tensor, y: torch.Tensor, trains: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    """The loss of each example, and whether it is classed rightly. All parameters are one vector."""
    shapes = layer_shapes()
    tensors = map(torch.Tensor.view, weights.split([math.prod(shape) for shape in shapes]), shapes)
    x = run_stages(tensors, statistics, x, trains) if STAGES else x
    for layer, matrix in enumerate(tensors):
        x = ACTIVATIONS[ACTIVATION](x) if layer > 0 else x
        x = F.linear(x, matrix, next(tensors) if BIAS else None)
    if WIDTHS[-1] == 1:
        return F.binary_cross_entropy_with_logits(x[:, 0], y.to(x.dtype), reduction="none"), (x[:, 0] > 0) == y
    return F.cross_entropy(x, y, reduction="none"), x.argmax(1) == y


def train(weights: torch.Tensor, statistics: torch.Tensor, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor | int:
    """The weights to report, followed by the statistics, or the step at which the run diverged."""
    velocity, state = torch.zeros_like(weights), torch.cat([weights, statistics])
    total = state.double()
    for t in range(1, STEPS + 1):
        rows = torch.from_numpy(batch(t).astype(np.int64))
        inputs = torch.stack([crop(x[row], t, slot) for slot, row in enumerate(rows)]) if AUGMENT else x[rows]
        gradient, largest_loss = torch.zeros_like(weights), torch.tensor(0.0)
        for share, labels in enumerate(y[rows].chunk(REPLICAS)):
            running = statistics.clone() if share > 0 else statistics
            losses = evaluate(weights.requires_grad_(), running, inputs.chunk(REPLICAS)[share], labels, trains=True)[0]
            gradient += torch.autograd.grad(losses.mean() / REPLICAS, weights)[0]
            largest_loss = largest_loss.maximum(losses.detach().max())
        step_size, momentum = rates(t)
        with torch.no_grad():
            velocity = momentum * velocity - step_size * (gradient + WEIGHT_DECAY * weights)
            moved = weights + velocity
            if RADIUS is not None and moved.norm() > RADIUS:
                moved = moved * (RADIUS / moved.norm())
                velocity = moved - weights
            weights, state = moved, torch.cat([moved, statistics])
            total = total + state if AVERAGE else total
            if not (largest_loss <= DIVERGENCE_BOUND and state.abs().max() <= DIVERGENCE_BOUND):
                return t
    return (total / (STEPS + 1)).to(weights.dtype) if AVERAGE else state


def crop(features: torch.Tensor, t: int, slot: int) -> torch.Tensor:
    """A small image is shifted, and a large one cropped and resized, as sgdem does it. Half of them are mirrored."""
    area, form, top, left = (int(bits[0]) for key in (10, 11) for bits in threefry(key, t, np.array([slot], np.uint32)))
    (height, width, _), image = IMAGE, features.view(1, *IMAGE).permute(0, 3, 1, 2)
    if min(height, width) <= 64:
        down, across = (height + 4) // 8, (width + 4) // 8
        top, left = top % (2 * down + 1), left % (2 * across + 1)
        image = F.pad(image, (across, across, down, down))[:, :, top : top + height, left : left + width]
    else:
        area, ratio = 82 + area % 943, 1024 - (form >> 2) % 257
        shares = [math.isqrt(area * ratio), min(math.isqrt(area * 1024**2 // ratio), 1024)][:: -1 if form & 2 else 1]
        high, wide = height * shares[0] // 1024, width * shares[1] // 1024
        top, left = top % (height - high + 1), left % (width - wide + 1)
        image = F.interpolate(image[:, :, top : top + high, left : left + wide], (height, width), mode="bilinear")
    return (image.flip(3) if form & 1 else image).permute(0, 2, 3, 1).flatten()


def batch(t: int) -> np.ndarray:
    """The training rows of step t, as sgdem draws them."""
    slots = np.arange(BATCH_SIZE, dtype=np.uint32)
    if SAMPLING == "uniform":
        return threefry(0, t, slots)[0] % TRAIN_SIZE
    if SAMPLING == "in-order":
        return ((t - 1) * BATCH_SIZE + slots.astype(np.int64)) % TRAIN_SIZE
    # Each epoch's order is a swap-or-not shuffle.
    epoch, step = divmod(t - 1, math.ceil(TRAIN_SIZE / BATCH_SIZE))
    rows = (step * BATCH_SIZE + slots.astype(np.int64)) % TRAIN_SIZE
    pivots, swaps = (mix(key + np.arange(32, dtype=np.uint32)) for key in threefry(1, epoch, slots[:1]))
    for k in range(32):
        partners = (int(pivots[k]) - rows) % TRAIN_SIZE
        rows = np.where(mix(swaps[k] ^ np.maximum(rows, partners).astype(np.uint32)) & 1, partners, rows)
    return rows


def threefry(purpose: int, a: int, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Threefry-2x32 with 20 rounds, keyed by the seed and a purpose."""
    keys = np.array([SEED, purpose, SEED ^ purpose ^ 0x1BD11BDA], dtype=np.uint32)
    x, y = np.full_like(b, a) + keys[0], b + keys[1]
    for block in range(5):
        for turn in [(13, 15, 26, 6), (17, 29, 16, 24)][block % 2]:
            x = x + y
            y = ((y << turn) | (y >> (32 - turn))) ^ x
        x, y = x + keys[(block + 1) % 3], y + keys[(block + 2) % 3] + np.uint32(block + 1)
    return x, y


def mix(x: np.ndarray) -> np.ndarray:
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def unpack() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The starting weights and statistics, the scaled inputs and their labels. Training rows come before test rows."""
    data, rows, start = zlib.decompress(base64.b64decode(PAYLOAD)), TRAIN_SIZE + TEST_SIZE, 0

    def take(kind: str, count: int) -> torch.Tensor:
        nonlocal start
        values = np.frombuffer(data, kind, count, start)
        start += values.nbytes
        return torch.from_numpy(values.copy())

    labels, weights = take("<i4", rows).long(), take("<f4", sum(map(math.prod, layer_shapes())) + sum(statistic_sizes()))
    if not INPUTS_ARE_BYTES:
        return weights, take("<f4", rows * FEATURES).view(rows, -1), labels
    offset, factor = take("<f4", FEATURES), take("<f4", FEATURES)
    return weights, (take("u1", rows * FEATURES).view(rows, -1) - offset) * factor, labels


def main() -> None:
    weights, x, y = unpack()
    count = len(weights) - sum(statistic_sizes())
    trained = train(weights[:count], weights[count:].clone(), x[:TRAIN_SIZE], y[:TRAIN_SIZE])
    report: dict[str, object] = {"title": TITLE, "seed": SEED}
    if isinstance(trained, int):
        report["diverged_at"] = trained
    else:
        for name, rows in [("train", slice(TRAIN_SIZE)), ("test", slice(TRAIN_SIZE, None))]:
            fits = map(partial(evaluate, trained[:count], trained[count:]), x[rows].split(64), y[rows].split(64))
            losses, right = map(torch.cat, zip(*fits))  # noqa: B905
            report[f"{name}_loss"] = losses.double().mean().item()
            report[f"{name}_accuracy"] = right.double().mean().item()
    print(json.dumps(report, indent=2))


PAYLOAD = ""

if __name__ == "__main__":
    main()
