"""What deep networks are built with: layer normalisation, skip connections and stacking."""

from collections.abc import Callable, Iterable
from typing import Any

from engine import dot
from nn.dropout import Dropout
from nn.mlp import MLP, Layer, Neuron
from nn.module import Inputs, Module, Outputs, Parameter, as_list, bare_if_single, check_count
from nn.parts import marked


class LayerNorm(Module):
    """Bring n numbers to mean 0 and variance 1, then apply a learned gain and shift to each."""

    def __init__(self, n: int, eps: float = 1e-5) -> None:
        if not eps > 0:
            raise ValueError(f"eps keeps the variance from 0, so it must be positive, not {eps}")
        self.gain = [Parameter(1.0) for _ in range(check_count("n", n, least=2))]
        self.shift = [Parameter(0.0) for _ in range(n)]
        self.eps = float(eps)
        self.name_parts("")

    def name_parts(self, number: int | str) -> None:
        for i, (gain, shift) in enumerate(zip(self.gain, self.shift, strict=True)):
            gain.label, shift.label = f"gain{number}[{i}]", f"shift{number}[{i}]"

    def __call__(self, x: Inputs) -> Outputs:
        xs, n = as_list(x), len(self.gain)
        if len(xs) != n:
            raise ValueError(f"LayerNorm({n}) got {len(xs)} input(s): give it the layer's size")
        mean = sum(xs[1:], xs[0]) / n
        centred = [v - mean for v in xs]
        spread = (dot(centred, centred) / n + self.eps).sqrt()
        scaled = zip(self.gain, centred, self.shift, strict=True)
        return marked("layer norm", [gain * (v / spread) + shift for gain, v, shift in scaled], xs)

    def __repr__(self) -> str:
        return f"LayerNorm({len(self.gain)})"


class Residual(Module):
    """x + inner(x). The gradient has a way round `inner`, with a slope of 1."""

    def __init__(self, inner: Module) -> None:
        self.inner = _checked_step(inner)

    def __call__(self, x: Inputs) -> Outputs:
        xs = as_list(x)
        changes = as_list(self.inner(xs))
        if len(changes) != len(xs):
            raise ValueError(
                f"a Residual adds its input to its output, but {len(xs)} went in and "
                f"{len(changes)} came out: make the inner module keep the size"
            )
        sums = [v + change for v, change in zip(xs, changes, strict=True)]
        return bare_if_single(marked("residual sum", sums, xs + changes))

    def __repr__(self) -> str:
        return f"Residual({self.inner})"


class Sequential(Module):
    """Modules, or functions such as softmax, one after another. It numbers their layers anew."""

    def __init__(self, *steps: Any) -> None:
        listed = steps[0] if len(steps) == 1 and isinstance(steps[0], Iterable) else steps
        self.steps = [_checked_step(step) for step in listed]
        if not self.steps:
            raise ValueError("Sequential needs at least one module, as in Sequential(Layer(2, 3))")
        for kind in (Layer, LayerNorm):
            for number, part in enumerate((m for m in self.modules() if isinstance(m, kind)), 1):
                part.name_parts(number)

    def __call__(self, x: Inputs) -> Outputs:
        for step in self.steps:
            x = step(x)
        return x

    def __repr__(self) -> str:
        return f"Sequential of [{', '.join(map(str, self.steps))}]"


def _checked_step(step: Any) -> Callable[[Any], Any]:
    if not callable(step) or isinstance(step, type):
        raise TypeError(f"expected a module, such as Layer(2, 3), not {step!r}")
    return step  # type: ignore[no-any-return]


def input_size(model: object) -> int | None:
    """How many inputs a model takes, where its kind tells."""
    match model:
        case Neuron():
            return len(model.w)
        case Layer():
            return input_size(model.neurons[0])
        case MLP():
            return input_size(model.layers[0])
        case LayerNorm():
            return len(model.gain)
        case Residual():
            return input_size(model.inner)
        case Sequential():
            return input_size(next((s for s in model.steps if not isinstance(s, Dropout)), None))
    return None


def likely_input_size(model: Module) -> int:
    """`input_size`, or for a module of the user's own, that of the first part inside it."""
    size = next(filter(None, map(input_size, model.modules())), None)
    if size is None:
        name = type(model).__name__
        raise ValueError(f"a {name} does not show how many inputs it takes: pass that as nin=")
    return size
