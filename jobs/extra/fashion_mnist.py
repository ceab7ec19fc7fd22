"""Converts Fashion-MNIST into fashion_mnist_train.h5 and fashion_mnist_test.h5, beside this script.

    python3 fashion_mnist.py [FOLDER]

FOLDER holds the four .gz files; by default it is that of Debian's package dataset-fashion-mnist. The data
are by Han Xiao, Kashif Rasul and Roland Vollgraf (Zalando, 2017; MIT licence).
"""

import gzip
import sys
from pathlib import Path

import h5py
import numpy as np

source = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/datasets/fashion-mnist")
if not (source / "train-images-idx3-ubyte.gz").is_file():
    sys.exit(f"Fashion-MNIST is not in {source}; install dataset-fashion-mnist, or name its folder")
for name, prefix in (("train", "train"), ("test", "t10k")):
    images, labels = (
        np.frombuffer(
            gzip.decompress((source / f"{prefix}-{part}-ubyte.gz").read_bytes()), np.uint8, offset=header
        )
        for part, header in (("images-idx3", 16), ("labels-idx1", 8))
    )
    with h5py.File(Path(__file__).with_name(f"fashion_mnist_{name}.h5"), "w") as file:
        file["X"], file["y"] = images.reshape(len(labels), -1) / np.float32(255), labels
