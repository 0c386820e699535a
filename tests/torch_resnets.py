"""The two ResNets in PyTorch, which the tests and `benches/resnets.py` compare with. ResNet-18 is torchvision's own.

Usage: torch_resnets.py FOLDER

FOLDER has job.json, start.safetensors and the arrays x_train, y_train, x_test and y_test. After the job's steps of SGDEM
in float64, on rows in order, it writes each tensor to <name>.f32 and prints the losses as JSON. Several replicas
are processes under DistributedDataParallel.
"""

import json
import os
import sys
from collections import OrderedDict
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, outputs // inputs, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.padding = (outputs - inputs) // 2

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        y += functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.padding, self.padding)) if self.padding else x
        return y.relu_()


def resnet(kind: str, channels: int, outputs: int) -> nn.Module:
    if kind == "resnet18":
        import torchvision

        model = torchvision.models.resnet18(num_classes=outputs)
        model.conv1 = nn.Conv2d(channels, 64, 7, 2, 3, bias=False)
        return model
    parts = OrderedDict(conv1=nn.Conv2d(channels, 16, 3, 1, 1, bias=False), bn1=nn.BatchNorm2d(16), relu=nn.ReLU(True))
    for number, (before, width) in enumerate([(16, 16), (16, 32), (32, 64)], 1):
        parts[f"layer{number}"] = nn.Sequential(Block(before, width), Block(width, width), Block(width, width))
    parts.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(64, outputs))
    return nn.Sequential(parts)


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    file = path.read_bytes()
    start = 8 + int.from_bytes(file[:8], "little")
    tensors = {}
    for name, entry in json.loads(file[8:start]).items():
        if entry.get("dtype") == "F32":
            first, end = (start + offset for offset in entry["data_offsets"])
            tensors[name] = torch.from_numpy(np.frombuffer(file[first:end], "<f4").reshape(entry["shape"]).copy())
    return tensors


def train(rank: int, folder: Path, job: dict) -> None:
    start, replicas = read_tensors(folder / "start.safetensors"), job["replicas"]
    x, y = ({part: np.load(folder / f"{axis}_{part}.npy") for part in ("train", "test")} for axis in "xy")
    model = resnet(job["kind"], x["train"].shape[3], len(start["fc.bias"])).double()
    model.load_state_dict(start)
    shared = model
    if replicas > 1:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
        torch.distributed.init_process_group("gloo", (folder / "meeting").as_uri(), world_size=replicas, rank=rank)
        shared = nn.parallel.DistributedDataParallel(model)

    def loss(model: nn.Module, part: str, rows: np.ndarray) -> torch.Tensor:
        images = torch.from_numpy(x[part][rows]).permute(0, 3, 1, 2).double() / 255
        logits, labels = model(images), torch.from_numpy(y[part][rows]).long()
        if logits.shape[1] == 1:
            return functional.binary_cross_entropy_with_logits(logits[:, 0], labels.double())
        return functional.cross_entropy(logits, labels)

    optimizer = torch.optim.SGD(model.parameters(), job["step_size"], job["momentum"], weight_decay=job["weight_decay"])
    for step in range(job["steps"]):
        if step == job["momentum_steps"]:
            optimizer.param_groups[0]["momentum"] = 0
        optimizer.zero_grad()
        rows = (step * job["batch_size"] + np.arange(job["batch_size"])) % len(x["train"])
        loss(shared, "train", np.split(rows, replicas)[rank]).backward()
        optimizer.step()
    if rank > 0:
        return
    for name, tensor in model.state_dict().items():
        tensor.float().contiguous().numpy().tofile(folder / f"{name}.f32")
    model.eval()
    with torch.no_grad():
        parameters = sum(tensor.numel() for tensor in model.parameters())
        test_loss = loss(model, "test", np.arange(len(x["test"]))).item()
        print(json.dumps({"test_loss": test_loss, "parameters": parameters}), flush=True)


def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    if job["replicas"] > 1:
        torch.multiprocessing.spawn(train, (folder, job), job["replicas"])
    else:
        train(0, folder, job)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
