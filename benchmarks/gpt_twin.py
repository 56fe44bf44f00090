"""demos/gpt.py once more in PyTorch, with tensors and a mask. It shares only the weights' names."""

import torch
from torch.nn import functional

torch.set_default_dtype(torch.float64)


def shapes(tokens: int) -> dict[str, tuple[int, int]]:
    attention = {f"attn.{name}.W": (16, 16) for name in ("q", "k", "v", "out")}
    mlp = {"up.W": (64, 16), "down.W": (16, 64), "head.W": (tokens, 16)}
    return {"emb.rows": (tokens, 16), "pos.rows": (16, 16), **attention, **mlp}


def weights_from(state: dict[str, float], tokens: int) -> dict[str, torch.Tensor]:
    return {
        name: torch.tensor(
            [[state[f"{name}[{i}][{j}]"] for j in range(m)] for i in range(n)], requires_grad=True
        )
        for name, (n, m) in shapes(tokens).items()
    }


def loss_of(w: dict[str, torch.Tensor], X: torch.Tensor, Y: torch.Tensor) -> torch.Tensor:
    def normed(x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(functional.rms_norm(x, [16], eps=1e-5), w[name])

    batch, length = X.shape
    linear = functional.linear
    x = functional.embedding(X, w["emb.rows"]) + w["pos.rows"][:length]
    inside = functional.rms_norm(x, [16], eps=1e-5)
    heads = (
        linear(inside, w[f"attn.{c}.W"]).view(batch, length, 4, 4).transpose(1, 2) for c in "qkv"
    )
    mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
    x = x + linear(mixed.transpose(1, 2).reshape(x.shape), w["attn.out.W"])
    x = x + linear(normed(x, "up.W").relu(), w["down.W"])
    scores = normed(x, "head.W").flatten(0, 1)
    each = functional.cross_entropy(scores, Y.flatten(), ignore_index=-1, reduction="none")
    return (each.view(Y.shape).sum(1) / (Y >= 0).sum(1)).mean()
