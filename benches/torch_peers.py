"""The sweeps in PyTorch: as a plain loop, and batched by hand. On CUDA every step is replayed from a graph."""

import copy
import dataclasses
import itertools
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from workloads import Workload, load

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from torch_resnets import resnet

torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
torch.set_flush_denormal(True)

ACTIVATIONS = {"relu": nn.ReLU(), "tanh": nn.Tanh(), "gelu": nn.GELU("tanh")}


def tensors(w: Workload, device: str) -> list[Tensor]:
    arrays = [torch.from_numpy(array).to(device) for array in load(w)]
    return [array.permute(0, 3, 1, 2) if array.dim() == 4 else array for array in arrays]


def loss(logits: Tensor, y: Tensor) -> Tensor:
    if logits.shape[1] == 1:
        return functional.binary_cross_entropy_with_logits(logits[:, 0], y.float())
    return functional.cross_entropy(logits, y)


def repeat(step: Callable[[], None], times: int, device: str) -> float:
    """Takes so many steps. Returns the seconds spent on making a graph, which count as compilation."""
    if device == "cpu" or times <= 3:
        for _ in range(times):
            step()
        return 0.0
    with torch.cuda.stream(side := torch.cuda.Stream()):
        side.wait_stream(torch.cuda.default_stream())
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    start, graph = time.perf_counter(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    spent = time.perf_counter() - start
    for _ in range(times - 3):
        graph.replay()
    return spent


def loop(w: Workload, device: str) -> tuple[float, float]:
    """One run at a time with torch.optim.SGD. Times a run for each t_d, and scales to the sweep."""
    x, y, x_test, y_test = tensors(w, device)

    def run(steps: int, step_size: float, mu: float, switch: int) -> tuple[float, float]:
        start = time.perf_counter()
        if w.kind == "resnet20":
            model = resnet(w.kind, 3, 10).to(device, memory_format=torch.channels_last)
        else:
            layers = [m for shape in w.layers for m in (nn.Linear(*shape), ACTIVATIONS[w.activation])]
            for layer in layers[::2]:
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)
            model = nn.Sequential(*layers[:-1]).to(device)
        optimizer = torch.optim.SGD(model.parameters(), lr=step_size, momentum=mu)

        def step() -> None:
            rows = torch.randint(len(x), (w.batch,), device=device)
            optimizer.zero_grad()
            loss(model(x[rows]), y[rows]).backward()
            optimizer.step()

        start += repeat(step, switch, device)
        optimizer.param_groups[0]["momentum"] = 0
        start += repeat(step, steps - switch, device)
        with torch.no_grad():
            gap = float(loss(model.eval()(x_test), y_test) - loss(model(x), y))
        return time.perf_counter() - start, gap

    run(2, 0.01, 0.5, 1)  # The first run triggers slow imports, and the choice of kernels.
    runs = [run(w.steps, w.step_sizes[0], mu, switch) for mu, switch in zip(itertools.cycle(w.momenta), w.switches)]
    seconds, gap = np.mean(runs, axis=0)
    return seconds * w.run_count, gap


class Stack:
    """Some runs of some seeds, with gradients by hand. The first layers of a seed's runs are one matrix.

    It has one step size, and one hidden layer of ReLUs at most. Those runs are sorted by falling t_d, so the ones with momentum come first,
    and only they touch a velocity.
    """

    def __init__(self, w: Workload, seeds: int, runs: list[tuple[float, int]], data: list[Tensor]) -> None:
        self.w, self.runs, self.data, device = w, runs, data, data[0].device
        hidden = self.hidden_units = sum(w.hidden)
        features, self.width = data[0].shape[1], max(hidden, 1)
        self.first = torch.zeros(seeds, len(runs) * self.width, features, device=device)
        self.last = torch.zeros(seeds, len(runs), 10, hidden, device=device)
        self.bias = torch.zeros(seeds, len(runs), 1, 10, device=device)
        if hidden:
            self.first[..., :-1].uniform_(-1, 1).mul_((6 / (features - 1 + hidden)) ** 0.5)
            self.last.uniform_(-1, 1).mul_((6 / (hidden + 10)) ** 0.5)
        self.velocities = [torch.zeros_like(own) for own in (self.first, self.last, self.bias)]
        self.momenta = torch.tensor([mu for mu, _ in runs], device=device)
        self.first_momenta = self.momenta.repeat_interleave(self.width)[:, None]
        self.classes = torch.eye(10, device=device)[data[1]] if hidden else data[1].float()[:, None]

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The hidden values and the logits, by seed, run, example and unit."""
        sums = torch.bmm(x, self.first.mT).unflatten(2, (-1, self.width)).transpose(1, 2)
        return (sums, sums.relu_() @ self.last.mT + self.bias) if self.hidden_units else (sums, sums)

    def step(self, moving: int) -> None:
        rows = torch.randint(len(self.classes), (len(self.first), self.w.batch), device=self.first.device)
        x = self.data[0][rows]
        hidden, logits = self.forward(x)
        moves = (logits.softmax(3) if self.hidden_units else logits.sigmoid()).sub_(self.classes[rows][:, None])
        moves *= -self.w.step_sizes[0] / self.w.batch
        if self.hidden_units:
            own = [moves.mT @ hidden, moves.sum(2, keepdim=True)]
            moves = (moves @ self.last).mul_(hidden.sign())
            for weight, velocity, move in zip((self.last, self.bias), self.velocities[1:], own, strict=True):
                move[:, :moving].addcmul_(velocity[:, :moving], self.momenta[:moving, None, None])
                velocity.copy_(move)
                weight += move
        moves, cut = moves.mT.flatten(1, 2), moving * self.width
        self.first[:, cut:].baddbmm_(moves[:, cut:], x)
        velocity = self.velocities[0][:, :cut]
        if len({mu for mu, _ in self.runs[:moving]}) == 1:
            self.first[:, :cut] += velocity.baddbmm_(moves[:, :cut], x, beta=self.runs[0][0])
        elif moving:
            self.first[:, :cut] += velocity.mul_(self.first_momenta[:cut]).baddbmm_(moves[:, :cut], x)

    def train(self) -> float:
        stops = sorted({0, self.w.steps, *(switch for _, switch in self.runs)})
        return sum(
            repeat(partial(self.step, sum(switch >= end for _, switch in self.runs)), end - t, self.first.device.type)
            for t, end in itertools.pairwise(stops)
        )

    def mean_loss(self, x: Tensor, y: Tensor) -> Tensor:
        total = x.new_zeros(())
        for some, labels in zip(x.split(500), y.split(500), strict=True):
            logits = self.forward(some.expand(len(self.first), -1, -1))[1].flatten(0, 2)
            total += loss(logits, labels.repeat(len(logits) // len(labels))) * len(labels)
        return total / len(y)


def in_stacks(w: Workload, size: tuple[int, int], data: list[Tensor]) -> tuple[float, float]:
    seeds, runs = size
    settings = sorted(itertools.product(w.momenta, w.switches), key=lambda run: -run[1])
    start, gaps = time.perf_counter(), []
    for seed, first in itertools.product(range(0, w.seeds, seeds), range(0, len(settings), runs)):
        stack = Stack(w, min(seeds, w.seeds - seed), settings[first : first + runs], data)
        start += stack.train()
        gaps.append(float(stack.mean_loss(*data[2:]) - stack.mean_loss(*data[:2])))
    return time.perf_counter() - start, float(np.mean(gaps))


def batched(w: Workload, device: str) -> tuple[float, float]:
    """The size of the stacks is the one that did best in a short trial, which is not timed."""
    if w.kind == "resnet20":
        return stacked_resnets(w, device)
    if not w.sweeps_switch:
        return stacked_networks(w, device)
    data, each = tensors(w, device), len(w.settings)
    data[::2] = [functional.pad(x, (0, 1), value=1) for x in data[::2]]  # The first layer's bias is one more weight.
    sizes = [(seeds, each) for seeds in (1, 2, 5, 10, w.seeds) if w.seeds % seeds == 0] + [(1, 1)] * (
        sum(w.hidden) > 100
    )
    trial, few = dataclasses.replace(w, steps=50), [own[: w.batch] for own in data]
    best = min(sizes * 2, key=lambda size: in_stacks(trial, size, few)[0])
    return in_stacks(w, best, data)


def stacked_networks(w: Workload, device: str) -> tuple[float, float]:
    """Any dense network with momentum throughout, as batched products under autograd.

    The first layers of a seed's runs are one matrix, in which the bias is the weight of a constant input.
    """
    x, y, x_test, y_test = tensors(w, device)
    x, x_test = (functional.pad(inputs, (0, 1), value=1) for inputs in (x, x_test))
    each, activation = len(w.settings), ACTIVATIONS[w.activation]
    step_sizes, momenta, _ = torch.tensor(w.settings * w.seeds, device=device).T[..., None, None]

    def initial(inputs: int, outputs: int) -> Tensor:
        layer = torch.zeros(w.run_count, outputs, inputs + 1, device=device)
        layer[..., :-1].uniform_(-1, 1).mul_((6 / (inputs + outputs)) ** 0.5)
        return layer

    first, *others = itertools.starmap(initial, w.layers)
    later = [(layer[..., :-1].contiguous(), layer[..., -1:].contiguous()) for layer in others]
    parameters = [own.requires_grad_() for own in (first, *itertools.chain(*later))]
    velocities = [torch.zeros_like(own) for own in parameters]

    def total_loss(x: Tensor, y: Tensor) -> Tensor:
        """The sum over the runs of their mean losses. `x` and `y` have a batch for each seed."""
        values = torch.bmm(first.view(w.seeds, -1, first.shape[2]), x.mT).view(w.run_count, first.shape[1], -1)
        for weight, bias in later:
            values = torch.baddbmm(bias, weight, activation(values))
        return w.run_count * loss(values, y.repeat_interleave(each, 0))

    def for_each_seed(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return x.expand(w.seeds, -1, -1), y.expand(w.seeds, -1)

    def step() -> None:
        if w.is_full_batch:
            batch = for_each_seed(x, y)
        else:
            rows = torch.randint(len(x), (w.seeds, w.batch), device=device)
            batch = x[rows], y[rows]
        gradients = torch.autograd.grad(total_loss(*batch), parameters)
        with torch.no_grad():
            for velocity, gradient in zip(velocities, gradients, strict=True):
                velocity.mul_(momenta).addcmul_(gradient, step_sizes, value=-1)
            torch._foreach_add_(parameters, velocities)

    step()  # The first step chooses its kernels.
    start = time.perf_counter()
    start += repeat(step, w.steps - 1, device)
    with torch.no_grad():
        gap = float(total_loss(*for_each_seed(x_test, y_test)) - total_loss(*for_each_seed(x, y))) / w.run_count
    return time.perf_counter() - start, gap


def stacked_resnets(w: Workload, device: str) -> tuple[float, float]:
    """All runs under `vmap`, which makes grouped convolutions of them."""
    x, y, x_test, y_test = tensors(w, device)
    model = resnet(w.kind, 3, 10).to(device)
    weights, statistics = torch.func.stack_module_state([copy.deepcopy(model) for _ in range(w.run_count)])
    own = list(weights.values())
    velocities, momenta = [torch.zeros_like(weight) for weight in own], x.new_zeros(w.run_count)
    shaped = [momenta.view(-1, *[1] * (weight.dim() - 1)) for weight in own]

    def total_loss(x: Tensor, y: Tensor) -> Tensor:
        def of_run(*state: dict[str, Tensor]) -> Tensor:
            return loss(torch.func.functional_call(model, state, x), y)

        return torch.vmap(of_run)(weights, statistics).sum()

    def step() -> None:
        rows = torch.randint(len(x), (w.batch,), device=device)
        gradients = torch.autograd.grad(total_loss(x[rows], y[rows]), own)
        with torch.no_grad():
            torch._foreach_mul_(velocities, shaped)
            torch._foreach_add_(velocities, gradients, alpha=-w.step_sizes[0])
            torch._foreach_add_(own, velocities)

    def mean_loss(x: Tensor, y: Tensor) -> float:
        return float(sum(map(total_loss, x.split(50), y.split(50)))) * 50 / len(x) / w.run_count

    # The first pass of each kind chooses its kernels.
    torch.autograd.grad(total_loss(x[: w.batch], y[: w.batch]), own)
    with torch.no_grad():
        model.eval()
        mean_loss(x[:50], y[:50])
    model.train()
    start = time.perf_counter()
    for t, end in itertools.pairwise(w.switches):
        momenta.copy_(torch.tensor([mu * (switch >= end) for _, mu, switch in w.settings * w.seeds]))
        start += repeat(step, end - t, device)
    model.eval()
    with torch.no_grad():
        gap = mean_loss(x_test, y_test) - mean_loss(x, y)
    return time.perf_counter() - start, gap
