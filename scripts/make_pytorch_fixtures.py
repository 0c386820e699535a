"""Trains small models for 50 steps with PyTorch in float64, and writes what the tests compare both backends with.

Usage: make_pytorch_fixtures.py    (needs torch and safetensors)

Inputs and starting weights come from `pattern`, which the tests repeat, so only the results are stored.
"""

import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

STEPS, TRAIN, TEST = 50, 300, 140
# Rounding could put a weighted sum that is nearer than this on the other side of ReLU's kink.
KINK_MARGIN = 2e-5

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "softplus": functional.softplus,
    "tanh": torch.tanh,
    "gelu": lambda z: functional.gelu(z, approximate="tanh"),
}
OPTIONS: dict[str, dict[str, Any]] = {
    "sgd": {"momentum_steps": 0},
    "sgdm": {},
    "sgdem": {"momentum_steps": 20},
    "late": {"momentum_steps": 20, "momentum_shape": "late"},
    "ramp": {"momentum_steps": 30, "momentum_shape": "ramp-down"},
    "points": {"momentum_shape": [[5, 0.2], [20, 1.0], [40, 0.0]]},
    "control": {"momentum_steps": 20, "method": "matched-sgd"},
    "steps": {"step_decay": 0.5, "step_drops": [[10, 2.0], [35, 0.1]]},
    "decay": {"weight_decay": 0.05, "momentum_steps": 40},
    "radius": {"radius": True},
    "average": {"average": True, "momentum_steps": 25},
    "all": {"radius": True, "average": True, "weight_decay": 0.02, "step_decay": 0.2, "momentum_steps": 33},
}
# Features, hidden widths, classes, batch size and bias. Each of 1, 63, 65 and 257 comes up in each role.
NETWORKS = [
    (257, [1], 2, 63, True),
    (1, [257], 3, 1, True),
    (63, [65], 2, 10, False),
    (65, [9], 63, 65, True),
    (5, [63, 1, 17], 65, 7, True),
    (3, [4], 257, 257, True),
    (16, [16, 32], 10, 10, True),
]
LINEAR = [(257, 2, 65, True), (1, 65, 1, True), (63, 3, 257, False), (65, 10, 63, True), (2, 257, 10, False)]


@dataclass(frozen=True)
class Case:
    name: str
    widths: list[int]
    classes: int
    activation: str | None
    bias: bool
    train: dict[str, Any]


def pattern(count: int, salt: int) -> Tensor:
    """Multiples of 1/128 from -1 to 1, from a linear congruential generator."""
    states = itertools.accumulate(range(count), lambda x, _: (x * 1664525 + 1013904223) % 2**32, initial=salt)
    return torch.tensor([(state >> 24) / 128 - 1 for state in states][1:], dtype=torch.float64)


def start(case: Case, salt: int) -> dict[str, Tensor]:
    weights = {}
    for index, (inputs, outputs) in enumerate(itertools.pairwise(case.widths)):
        scale = 0.125 if inputs > 32 else 0.5
        weights[f"layers.{index}.weight"] = scale * pattern(inputs * outputs, salt + 2 * index).view(outputs, inputs)
        if case.bias:
            weights[f"layers.{index}.bias"] = 0.5 * pattern(outputs, salt + 2 * index + 1)
    return weights


def rates(train: dict[str, Any], t: int) -> tuple[float, float]:
    step_size = train["step_size"] / t ** train.get("step_decay", 0)
    for after, factor in train.get("step_drops", []):
        step_size *= factor if t > after else 1
    switch = train.get("momentum_steps", STEPS)
    match train.get("momentum_shape", "early"):
        case "early":
            share = float(t <= switch)
        case "late":
            share = float(t > STEPS - switch)
        case "ramp-down":
            share = max(0.0, 1 - t / switch)
        case points:
            share = points[0][1] if t <= points[0][0] else points[-1][1]
            for (left, a), (right, b) in itertools.pairwise(points):
                share = a + (b - a) * (t - left) / (right - left) if left <= t <= right else share
    momentum = train["momentum"] * share
    return (step_size / (1 - momentum), 0.0) if train.get("method") == "matched-sgd" else (step_size, momentum)


def train_case(case: Case, salt: int) -> tuple[dict[str, Any], dict[str, Tensor]] | None:
    """The case's description with its measures, and its weights. None if a ReLU came too near its kink."""
    inputs = pattern((TRAIN + TEST) * case.widths[0], salt + 1000).view(TRAIN + TEST, -1)
    labels = torch.arange(TRAIN + TEST) * 11 % case.classes
    first = start(case, salt)
    margins = [1.0]

    def named(flat: Tensor) -> dict[str, Tensor]:
        parts = flat.split([tensor.numel() for tensor in first.values()])
        return {name: part.view_as(first[name]) for name, part in zip(first, parts, strict=True)}

    def fit(flat: Tensor, rows: Tensor) -> tuple[Tensor, float]:
        weights, x, y = named(flat), inputs[rows], labels[rows]
        for index in range(len(case.widths) - 1):
            if index > 0 and case.activation:
                margins.append(float(x.detach().abs().min()) if flat.requires_grad else 1.0)
                x = ACTIVATIONS[case.activation](x)
            x = functional.linear(x, weights[f"layers.{index}.weight"], weights.get(f"layers.{index}.bias"))
        if case.classes == 2:
            loss, guess = functional.binary_cross_entropy_with_logits(x[:, 0], y.double()), (x[:, 0] > 0).long()
        else:
            loss, guess = functional.cross_entropy(x, y), x.argmax(1)
        return loss, float((guess == y).double().mean())

    def objective(flat: Tensor, rows: Tensor) -> tuple[float, Tensor]:
        flat = flat.clone().requires_grad_()
        value = fit(flat, rows)[0] + train.get("weight_decay", 0) / 2 * flat.square().sum()
        return value.item(), torch.autograd.grad(value, flat)[0]

    train = dict(case.train)
    iterates = [torch.cat([tensor.flatten() for tensor in first.values()])]
    if "radius" in train:
        train["radius"] = round(0.9 * float(iterates[0].norm()), 3)
    for t in range(1, STEPS + 1):
        rows = torch.arange((t - 1) * train["batch_size"], t * train["batch_size"]) % TRAIN
        (step_size, momentum), now, before = rates(train, t), iterates[-1], iterates[max(0, t - 2)]
        # The paper's own form, with the difference of the last two iterates.
        new = now + momentum * (now - before) - step_size * objective(now, rows)[1]
        iterates.append(new * min(1.0, train.get("radius", torch.inf) / float(new.norm())))
    final = torch.stack(iterates).mean(0) if train.get("average") else iterates[-1]
    assert (final - iterates[0]).norm() > 0.005 * final.norm(), f"{case.name} barely moved"

    value, gradient = objective(final, torch.arange(TRAIN))
    if case.activation == "relu" and min(margins) < KINK_MARGIN:
        return None
    measures = {"objective": value, "gradient_norm": float(gradient.norm())}
    for part, rows in (("train", torch.arange(TRAIN)), ("test", TRAIN + torch.arange(TEST))):
        loss, measures[f"{part}_accuracy"] = fit(final, rows)
        measures[f"{part}_loss"] = float(loss)
    return {**vars(case), "train": train, "salt": salt, "measures": measures}, named(final)


def cases() -> list[Case]:
    found = []
    networks, linear = itertools.cycle(NETWORKS), itertools.cycle(LINEAR)
    for activation, (option, keys) in itertools.product([None, *ACTIVATIONS], OPTIONS.items()):
        if activation:
            features, hidden, classes, batch_size, bias = next(networks)
        else:
            (features, classes, batch_size, bias), hidden = next(linear), []
        widths = [features, *hidden, 1 if classes == 2 else classes]
        train = {"batch_size": batch_size, "step_size": 0.01 if batch_size == 1 else 0.05, "momentum": 0.8, **keys}
        found.append(Case(f"{activation or 'linear'}-{option}", widths, classes, activation, bias, train))
    return found


if __name__ == "__main__":
    described: list[str] = []
    tensors: dict[str, Tensor] = {}
    for number, each in enumerate(cases()):
        description, final_weights = next(filter(None, (train_case(each, number + 100 * k) for k in range(10_000))))
        described.append(json.dumps(description))
        tensors |= {f"{each.name}/{name}": tensor.float().clone() for name, tensor in final_weights.items()}
    folder = Path(__file__).parent.parent / "tests/fixtures"
    (folder / "pytorch.jsonl").write_text("\n".join(described) + "\n")
    save_file(tensors, folder / "pytorch.safetensors")
