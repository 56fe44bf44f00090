"""Record PyTorch's numbers, so that the tests need no torch.

python benchmarks/record_torch.py > tests/data/torch.json
"""

import json

import torch
from torch.nn import functional

torch.set_default_dtype(torch.float64)

OPTIMIZERS = [
    ("SGD", {"lr": 0.05}),
    ("SGD", {"lr": 0.02, "momentum": 0.9, "weight_decay": 0.1}),
    ("Adam", {"lr": 0.1}),
    ("Adam", {"lr": 0.1, "betas": [0.8, 0.9], "eps": 1e-3, "weight_decay": 0.1}),
    ("AdamW", {"lr": 0.1}),
    ("AdamW", {"lr": 0.1, "weight_decay": 0.3}),
]
LOSSES = [
    ("mse", functional.mse_loss, [0.5, -2.0], [1.0, 1.0]),
    ("binary_cross_entropy", functional.binary_cross_entropy, [0.2, 0.9], [1.0, 0.3]),
    ("binary_cross_entropy", functional.binary_cross_entropy, [0.0, 1.0], [1.0, 1.0]),
    ("bce_with_logits", functional.binary_cross_entropy_with_logits, [-1000.0, 0.4], [1.0, 0.0]),
    ("cross_entropy", functional.cross_entropy, [1.0, 2.0, 0.0], 1),
    ("cross_entropy", functional.cross_entropy, [1000.0, 0.0], 1),
    ("cross_entropy", functional.cross_entropy, [3.0, 3.0, -1.0], [0.2, 0.5, 0.3]),
]


def path_of(name, options):
    """Twenty steps on (a*b - 1)**2 + sin(a) + b**2 / 10, from (1.5, -0.5)."""
    w = torch.tensor([1.5, -0.5], requires_grad=True)
    optimizer = getattr(torch.optim, name)([w], **options)
    path = []
    for _ in range(20):
        optimizer.zero_grad()
        ((w[0] * w[1] - 1) ** 2 + w[0].sin() + w[1] ** 2 / 10).backward()
        optimizer.step()
        path.append(w.tolist())
    return {"name": name, "options": options, "path": path}


def loss_of(name, f, prediction, target):
    x = torch.tensor(prediction, requires_grad=True)
    loss = f(x, torch.tensor(target))
    loss.backward()
    given = {"name": name, "prediction": prediction, "target": target}
    return given | {"loss": loss.item(), "grads": x.grad.tolist()}


record = {
    "torch": torch.__version__,
    "optimizers": [path_of(*case) for case in OPTIMIZERS],
    "losses": [loss_of(*case) for case in LOSSES],
}
print(json.dumps(record).replace(', {"name"', ',\n{"name"'))  # a line for each case
