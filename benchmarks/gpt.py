"""A step of demos/gpt.py beside its PyTorch twin, on one thread: python benchmarks/gpt.py"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import random
import resource
import runpy
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import hardware, race

from chalkgrad import Adam, Trainer, cross_entropy

GPT = runpy.run_path(str(Path(__file__).resolve().parent.parent / "demos/gpt.py"))["GPT"]
X, Y = np.random.default_rng(0).integers(27, size=(2, 3200, 16))
STEPS = 20


def ours(batch: int) -> Trainer:
    random.seed(0)
    model = GPT(27)
    adam = Adam(model.parameters(), 0.01)
    trainer = Trainer(model, X, Y, loss=cross_entropy, optimizer=adam, batch_size=batch, seed=0)
    with trainer._loop.running():
        trainer._loop.step()
    return trainer


def steps_of_fit(trainer: Trainer) -> None:
    """Take steps as `fit` does, without copying the parameters back to the Values after each."""
    for _ in range(STEPS):
        trainer._loop.step()


def main() -> None:
    print(hardware())
    start = time.perf_counter()
    trainers = {32: ours(32)}
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(trainers[32]._loop.runner)
    print(f"set-up {seconds:.2f} s; the whole process has taken {peak / 1e3:.0f} MB")
    trainers[1] = ours(1)

    import torch  # only now, so that its memory is not counted
    from gpt_twin import loss_of, weights_from

    for batch, trainer in sorted(trainers.items()):
        weights = weights_from(trainer.model.state_dict(), 27)
        adam = torch.optim.Adam(weights.values(), 0.01)
        data = torch.tensor(np.array([X, Y]))

        def theirs(weights=weights, adam=adam, data=data, batch=batch) -> None:  # type: ignore[no-untyped-def]
            for first in range(0, STEPS * batch, batch):
                adam.zero_grad()
                loss_of(weights, *data[:, first : first + batch]).backward()
                adam.step()

        us, them = (t * 1e3 / STEPS for t in race([partial(steps_of_fit, trainer), theirs]))
        print(f"batch of {batch:2}: {us:.2f} ms, PyTorch {them:.2f} ms ({them / us:.2f})")


if __name__ == "__main__":
    main()
