"""Record the loss and gradients of the GPT's PyTorch twin, so that the tests need no torch.

python benchmarks/record_gpt.py > tests/data/gpt.json
"""

import json
import math

import torch
from gpt_twin import loss_of, shapes

X = torch.randint(27, (3, 16), generator=torch.Generator().manual_seed(0))
Y = X.roll(-1, 1)
Y[1, 9:] = Y[2, 1:] = Y[0, 4] = -1
weights = {  # the same formula is in tests/test_gpt.py
    name: torch.tensor(
        [
            [math.sin(len(name) + ord(name[-3]) + i * i + 3 * i * j + j) / 2 for j in range(m)]
            for i in range(n)
        ],
        requires_grad=True,
    )
    for name, (n, m) in shapes(27).items()
}
loss = loss_of(weights, X, Y)
loss.backward()
grads = {name: w.grad.round(decimals=12).tolist() for name, w in weights.items()}
record = {"torch": torch.__version__, "X": X.tolist(), "Y": Y.tolist(), "loss": loss.item()}
print(json.dumps(record | {"grads": grads}, separators=(",", ":")).replace(']],"', ']],\n"'))
