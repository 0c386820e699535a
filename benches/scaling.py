"""How time and memory grow with the rows of a table and the runs of a sweep, and what hostile files cost.

Usage: cargo build --release && python3 benches/scaling.py [ROUNDS]
Each figure is the median over the rounds, of the whole process.
"""

import gzip
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(__file__).parent.parent / "target/release/sgdem"
ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 5


def measure(arguments: list[str], status: int = 0) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MB."""
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            # A child of this process would start with this one's memory as its peak.
            command = ["/usr/bin/time", "--format", "%M", str(PROGRAM), *arguments]
            started = time.perf_counter()
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            seconds = time.perf_counter() - started
            assert done.returncode == status, done.stderr
            rounds.append((seconds, int(done.stderr.split()[-1]) * 1024 / 1e6))
    return statistics.median(own[0] for own in rounds), statistics.median(own[1] for own in rounds)


def compare(name: str, small: list[str], large: list[str]) -> None:
    (seconds, megabytes), (more_seconds, more_megabytes) = measure(small), measure(large)
    print(
        f"{name}: {seconds:.2f} s and {megabytes:.0f} MB, then {more_seconds:.2f} s and {more_megabytes:.0f} MB:",
        f"{more_seconds / seconds:.1f} and {more_megabytes / megabytes:.1f} times",
    )


def write_pixels(path: Path, rows: int, shades: list[str]) -> None:
    """A label and 784 pixels, of which a fifth are not 0, as in MNIST."""
    chance = random.Random(0)
    images = [
        ",".join(chance.choice(shades) if chance.random() < 0.2 else shades[0] for _ in range(784)) for _ in range(997)
    ]
    with path.open("w") as file:
        file.write(",".join(["label", *(f"pixel{at}" for at in range(784))]) + "\n")
        file.writelines(f"{row % 10},{images[row % 997]}\n" for row in range(rows))


def write_people(path: Path, rows: int) -> None:
    """An identifier, free text, categories, numbers and gaps."""
    chance = random.Random(0)
    with path.open("w") as file:
        file.write("id,name,port,age,fare,label\n")
        for row in range(rows):
            age = chance.randrange(90) if row % 7 else ""
            file.write(f'{row},"No. {row}, Jr.",{chance.choice("CQS")},{age},{chance.random():.4f},{row % 2}\n')


def main(folder: Path) -> None:
    small, large = folder / "small.csv", folder / "large.csv"
    kinds = {"bytes": [str(byte) for byte in range(256)], "fractions": [str(round(k / 255, 4)) for k in range(256)]}
    for kind, shades in kinds.items():
        write_pixels(small, 6_000, shades)
        write_pixels(large, 60_000, shades)
        name = f"6,000 and 60,000 rows of 785 {kind} ({large.stat().st_size / 1e6:.0f} MB)"
        compare(name, ["data", str(small)], ["data", str(large)])
    write_people(small, 100_000)
    write_people(large, 1_000_000)
    compare("100,000 and a million mixed rows", ["data", str(small)], ["data", str(large)])

    sweep = ["run", "quickstart", "--device", "cpu", "--set"]
    compare("264 and 2,640 runs of quickstart", [*sweep, "sweep.seeds=8"], [*sweep, "sweep.seeds=80"])
    tiny = [*sweep, "data.source=moons", "--set", "train.steps=20", "--set", "data.test_size=50", "--set"]
    compare("9,900 and 99,000 tiny runs", [*tiny, "sweep.seeds=300"], [*tiny, "sweep.seeds=3000"])

    hostile = {
        "an error page named .gz": b"<!DOCTYPE html><title>404</title>",
        "a truncated IDX": struct.pack(">4I", 0x803, 60_000, 28, 28) + bytes(20_000_000),
        "a header that claims a billion images": struct.pack(">4I", 0x803, 10**9, 28, 28) + bytes(784),
        "a gzip of 10 GB": gzip.compress(bytes(10**8)) * 100,
        "20 million rows": b"1,a\n2,b\n" * 10**7,
        "one line of 100 MB": b"1," * 50_000_000,
    }
    (folder / "labels-idx1").write_bytes(struct.pack(">2I", 0x801, 1) + b"\0")
    for name, content in hostile.items():
        (folder / "images-idx3.gz").write_bytes(content)
        seconds, megabytes = measure(["data", str(folder / "images-idx3.gz")], status=2)
        print(f"Refusing {name}: {seconds:.2f} s and {megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
