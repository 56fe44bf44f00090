"""demos/gpt.py once more in PyTorch, with tensors and a mask. It shares only the weights' names."""

import torch
from torch.nn import functional

torch.set_default_dtype(torch.float64)

WIDTH = 16  # the numbers at each position
HEADS = 4
HIDDEN = 64  # the units of the MLP
POSITIONS = 16


def shapes(tokens: int) -> dict[str, tuple[int, int]]:
    attention = {f"attn.{name}.W": (WIDTH, WIDTH) for name in ("q", "k", "v", "out")}
    mlp = {"up.W": (HIDDEN, WIDTH), "down.W": (WIDTH, HIDDEN), "head.W": (tokens, WIDTH)}
    return {"emb.rows": (tokens, WIDTH), "pos.rows": (POSITIONS, WIDTH), **attention, **mlp}


def weights_from(state: dict[str, float], tokens: int) -> dict[str, torch.Tensor]:
    return {
        name: torch.tensor(
            [[state[f"{name}[{i}][{j}]"] for j in range(m)] for i in range(n)], requires_grad=True
        )
        for name, (n, m) in shapes(tokens).items()
    }


def normed(x: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(x, [WIDTH], eps=1e-5)


def attend(w: dict[str, torch.Tensor], x: torch.Tensor) -> torch.Tensor:
    batch, length, _ = x.shape

    def by_head(name: str) -> torch.Tensor:
        projected = functional.linear(x, w[f"attn.{name}.W"])
        return projected.view(batch, length, HEADS, WIDTH // HEADS).transpose(1, 2)

    q, k, v = map(by_head, "qkv")
    mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    return functional.linear(mixed.transpose(1, 2).reshape(x.shape), w["attn.out.W"])


def loss_of(w: dict[str, torch.Tensor], X: torch.Tensor, Y: torch.Tensor) -> torch.Tensor:
    """The mean over the sequences of each one's mean loss. A target of -1 is padding."""
    _, length = X.shape
    x = functional.embedding(X, w["emb.rows"]) + w["pos.rows"][:length]
    x = x + attend(w, normed(x))
    hidden = functional.linear(normed(x), w["up.W"]).relu()
    x = x + functional.linear(hidden, w["down.W"])
    scores = functional.linear(normed(x), w["head.W"]).flatten(0, 1)
    each = functional.cross_entropy(scores, Y.flatten(), ignore_index=-1, reduction="none")
    return (each.view(Y.shape).sum(1) / (Y >= 0).sum(1)).mean()
