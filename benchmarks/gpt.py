"""A step of demos/gpt.py beside its PyTorch twin, on one thread: python benchmarks/gpt.py"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import random
import resource
import runpy
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from common import ROOT, hardware, race

from chalkgrad import Adam, Trainer, cross_entropy

GPT = runpy.run_path(str(ROOT / "demos/gpt.py"))["GPT"]
TOKENS = 27
SEQUENCES = 3200
LENGTH = 16  # of a sequence
X, Y = np.random.default_rng(0).integers(TOKENS, size=(2, SEQUENCES, LENGTH))
STEPS = 20


def ours(batch: int) -> Trainer:
    random.seed(0)
    model = GPT(TOKENS)
    adam = Adam(model.parameters(), 0.01)
    trainer = Trainer(model, X, Y, loss=cross_entropy, optimizer=adam, batch_size=batch, seed=0)
    with trainer._loop.running():
        trainer._loop.step()
    return trainer


def steps_of_fit(trainer: Trainer) -> None:
    """Take steps as `fit` does, without copying the parameters back to the Values after each."""
    for _ in range(STEPS):
        trainer._loop.step()


def steps_of_twin(trainer: Trainer, batch: int) -> Callable[[], None]:
    """Return a function that takes as many steps in PyTorch, from the trainer's weights."""
    import torch  # only now, so that its memory is not counted
    from gpt_twin import loss_of, weights_from

    weights = weights_from(trainer.model.state_dict(), TOKENS)
    adam = torch.optim.Adam(weights.values(), 0.01)
    data = torch.tensor(np.array([X, Y]))

    def steps() -> None:
        for first in range(0, STEPS * batch, batch):
            adam.zero_grad()
            loss_of(weights, *data[:, first : first + batch]).backward()
            adam.step()

    return steps


def main() -> None:
    print(hardware())
    start = time.perf_counter()
    trainers = {32: ours(32)}
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(trainers[32]._loop.runner)
    print(f"set-up {seconds:.2f} s; the whole process has taken {peak / 1e3:.0f} MB")
    trainers[1] = ours(1)
    for batch, trainer in sorted(trainers.items()):
        seconds_each = race([partial(steps_of_fit, trainer), steps_of_twin(trainer, batch)])
        us, them = (t * 1e3 / STEPS for t in seconds_each)
        print(f"batch of {batch:2}: {us:.2f} ms, PyTorch {them:.2f} ms ({them / us:.2f})")


if __name__ == "__main__":
    main()
