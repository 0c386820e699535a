#!/usr/bin/env python3
"""Makes assets/data/fashion-small.npz from the four gzipped IDX files of Fashion-MNIST.

Usage: make_fashion_small.py FOLDER    (Debian's dataset-fashion-mnist puts them in /usr/share/datasets/fashion-mnist)
"""

import gzip
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def read(path: Path, header: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)


def part(folder: Path, prefix: str, count: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    blocks = read(folder / f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 14, 2, 14, 2)[:count]
    labels = read(folder / f"{prefix}-labels-idx1-ubyte.gz", 8)[:count]
    return blocks.mean(axis=(2, 4)).round().astype(np.uint8), labels


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    x_train, y_train = part(Path(sys.argv[1]), "train", 4000)
    x_test, y_test = part(Path(sys.argv[1]), "t10k", 2000)
    target = Path(__file__).parent.parent / "assets/data/fashion-small.npz"
    np.savez_compressed(target, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)
