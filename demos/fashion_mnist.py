"""A 784-128-64-10 classifier on Fashion-MNIST or MNIST: the same scalar code, compiled."""

import argparse
import gzip
import sys
import zlib
from pathlib import Path

import numpy as np
from matplotlib import pyplot

from chalkgrad import MLP, Adam, compile_batch, cross_entropy, fit, predict

CLOTHES = "T-shirt trousers pullover dress coat sandal shirt sneaker bag boot"
WHERE = """\
The folder needs the four IDX files, such as train-images-idx3-ubyte.gz (unpacked is fine too).
Fashion-MNIST, by Zalando Research, is at https://github.com/zalandoresearch/fashion-mnist
On Debian or Ubuntu, `apt install dataset-fashion-mnist` puts it in
/usr/share/datasets/fashion-mnist. MNIST's files have the same names, and work with --digits."""


def read_idx(folder, part, kind, dimensions):
    """Return the array in an IDX file.

    The file starts with two zero bytes, an 8 (the code for unsigned bytes) and the number of
    dimensions. The size of each dimension follows in four bytes, and then the data.
    """
    found = sorted(
        p for p in folder.glob(f"{part}-{kind}[-.]idx{dimensions}-ubyte*") if p.is_file()
    )
    if not found:
        sys.exit(f"There is no {part}-{kind}-idx{dimensions}-ubyte in {folder}.\n{WHERE}")
    path = found[0]
    open_file = gzip.open if path.suffix == ".gz" else open
    try:
        with open_file(path, "rb") as file:
            content = file.read()
        if content[:4] != bytes([0, 0, 8, dimensions]):
            raise ValueError("it does not start as an IDX file does")
        shape = np.frombuffer(content, ">u4", dimensions, offset=4)
        return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        sys.exit(f"{path} is damaged ({error}). Download it again.\n{WHERE}")


def read_part(folder, part):
    images = read_idx(folder, part, "images", 3)
    labels = read_idx(folder, part, "labels", 1)
    if len(images) != len(labels):
        sys.exit(f"{folder} has {len(images)} {part} images but {len(labels)} labels.\n{WHERE}")
    return images, images.reshape(len(images), -1) / np.float32(255), labels


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="the folder with the four IDX files")
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--digits", action="store_true", help="name the classes 0 to 9, for MNIST")
options = parser.parse_args()
names = list("0123456789") if options.digits else CLOTHES.split()

_, X, y = read_part(options.folder.expanduser(), "train")
pictures, X_test, y_test = read_part(options.folder.expanduser(), "t10k")

model = MLP(X.shape[1], [128, 64, 10], init="he", seed=options.seed)
print(compile_batch(model, model.parameters(), X.shape[1]))

history = fit(
    model,
    X,
    y,
    loss=cross_entropy,
    optimizer=Adam(model.parameters(), lr=0.001),
    epochs=options.epochs,
    batch_size=64,
    seed=options.seed,
)
guesses = predict(model, X_test).argmax(axis=1)
print(history)
print(f"Test accuracy: {(guesses == y_test).mean():.1%}")

figure, axes = pyplot.subplots(3, 8, figsize=(11, 5.2), layout="constrained")
figure.suptitle("The first mistakes on the test set")
for ax in axes.flat:
    ax.axis("off")
for ax, i in zip(axes.flat, np.flatnonzero(guesses != y_test), strict=False):
    ax.imshow(pictures[i], cmap="gray_r")
    ax.set_title(f"said {names[guesses[i]]}\nis {names[y_test[i]]}", fontsize=10)
Path("out").mkdir(exist_ok=True)
figure.savefig("out/mistakes.png")
print("Wrote out/mistakes.png")
