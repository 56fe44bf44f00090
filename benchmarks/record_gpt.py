"""Record the loss and gradients of the GPT's PyTorch twin, so that the tests need no torch.

python benchmarks/record_gpt.py > tests/data/gpt.json
"""

import json
import math

import torch
from gpt_twin import loss_of, shapes

TOKENS = 27
PADDING = -1


def matrix(name: str, rows: int, columns: int) -> torch.Tensor:
    """Weights that look random, by a formula that tests/test_gpt.py has too."""
    offset = len(name) + ord(name[-3])
    entries = [
        [math.sin(offset + i * i + 3 * i * j + j) / 2 for j in range(columns)] for i in range(rows)
    ]
    return torch.tensor(entries, requires_grad=True)


X = torch.randint(TOKENS, (3, 16), generator=torch.Generator().manual_seed(0))
Y = X.roll(-1, 1)  # each target is the next token
Y[0, 4] = PADDING
Y[1, 9:] = PADDING
Y[2, 1:] = PADDING
weights = {name: matrix(name, *shape) for name, shape in shapes(TOKENS).items()}
loss = loss_of(weights, X, Y)
loss.backward()
grads = {name: w.grad.round(decimals=12).tolist() for name, w in weights.items()}
record = {"torch": torch.__version__, "X": X.tolist(), "Y": Y.tolist(), "loss": loss.item()}
text = json.dumps(record | {"grads": grads}, separators=(",", ":"))
print(text.replace(']],"', ']],\n"'))  # a line for each matrix
