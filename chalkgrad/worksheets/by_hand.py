"""An exercise as a student works it: every step is rounded, and the errors add up.

Each number carries a bound on how far the rounding so far can have moved it. That gives the
key its tolerances. The same working shows whether a copy is near a kink, or saturated.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chalkgrad.examples import single_numbers
from engine import Op, ops
from engine.graph import rule_of
from engine.parsing.tokens import canonical_name
from engine.printing.equations import each
from engine.printing.scalar_lines import ScalarWriter
from engine.symbolic import Applied, Formula, Symbol, Term, formula_between, slope_between, total
from nn import cross_entropy
from nn.analysis.matrix_lines import MatrixWriter, columns

# A calculator may have no key for these. The sheet prints the same definitions.
DEFINITIONS: dict[Op, Callable[[Any], Any]] = {
    ops.sigmoid: lambda z: 1 / (1 + ops.exp(-z)),
    ops.tanh: lambda z: (ops.exp(z) - ops.exp(-z)) / (ops.exp(z) + ops.exp(-z)),
    ops.softplus: lambda z: ops.log(1 + ops.exp(z)),
}
KINKED = ("ReLU", "leaky_relu", "abs", "threshold", "maximum", "minimum")
NEEDS_NO_ROUNDING = ("+", "-", "neg", "ReLU", "abs", "maximum", "minimum", "step", "sign")
SATURATED = {"sigmoid": 4, "softplus": 4, "tanh": 2.5, "softmax": 4}  # from this input on
LARGE = 1e6  # from here on, the key has room for 6 digits only
SAFETY = 1.5  # for a student who takes the steps in another order


@dataclass(eq=False, slots=True)
class Rough(Formula):
    value: float
    error: float
    varies: bool  # between copies
    pencil: Pencil

    def _apply(self, op: Op, args: Sequence[Any]) -> Rough:
        return self.pencil.apply(op, args)

    @property
    def tolerance(self) -> float:
        """At least one in the last decimal, and rounded up to one digit."""
        bound = SAFETY * self.error + self.pencil.half
        bound += 1e-5 * abs(self.value) * (abs(self.value) >= LARGE)
        unit = max(2 * self.pencil.half, 10.0 ** math.floor(math.log10(bound)))
        return float(f"{math.ceil(bound / unit - 1e-9) * unit:.1g}")


@dataclass
class Pencil:
    """One working of one copy."""

    decimals: int
    numbers: dict[str, Rough] = field(default_factory=dict)  # named as in "dW1[0][1]"
    kinks: list[Rough] = field(default_factory=list)  # how far each input is from its kink
    saturation: list[tuple[bool, Rough]] = field(default_factory=list)
    off: int = 0  # ReLUs, before the update
    used: dict[Op, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.half = 0.5 * 10.0**-self.decimals

    def number(self, x: float, varies: bool = False) -> Rough:
        is_exact = abs(round(x, self.decimals) - x) <= 1e-13 * abs(x)
        return Rough(x, 0.0 if is_exact else self.half, varies, self)

    def apply(self, op: Op, args: Sequence[Any]) -> Rough:
        inputs = [a if isinstance(a, Rough) else self.number(a) for a in args]
        if op in DEFINITIONS and op is not ops.tanh:
            found: Rough = DEFINITIONS[op](*inputs)
            return found
        values = [a.value for a in inputs]
        result = self.number(op.forward(*values), any(a.varies for a in inputs))
        if any(a.error for a in inputs):
            slopes = zip(op.slopes((*values, result.value)), inputs, strict=True)
            carried = sum(abs(slope) * a.error for slope, a in slopes if a.error)
            result.error = carried + self.half * (carried > 0 and op.name not in NEEDS_NO_ROUNDING)
        if op is ops.tanh and result.error:  # by its definition, the two exps add no more than this
            result.error += self.half
        return result

    def forward(self, op: Op, args: Sequence[Any]) -> Rough:
        """A step of the forward pass."""
        self.used[op] = None
        inputs = [a if isinstance(a, Rough) else self.number(a) for a in args]
        if op.family in KINKED:
            self.kinks.append(self.apply(ops.sub, [*inputs, 0.0][:2]))
            self.off += op.family in ("ReLU", "leaky_relu") and inputs[0].value <= 0
        self.watch(op.family, inputs[0])
        return self.apply(op, inputs)

    def watch(self, function: str, z: Rough) -> None:
        if function in SATURATED:
            self.saturation.append((abs(z.value) > SATURATED[function], z))

    def run(self, term: Term | None, symbols: Sequence[Rough], is_forward: bool = False) -> Rough:
        if term is None:
            raise ValueError("an activation or loss of this network has no formula to print")
        if isinstance(term, Applied):
            args = [self.run(arg, symbols, is_forward) for arg in term.args]
            return (self.forward if is_forward else self.apply)(term.op, args)
        return symbols[term.index] if isinstance(term, Symbol) else self.number(term)  # type: ignore[arg-type]


class FormulaByHand:
    def __init__(self, writer: ScalarWriter) -> None:
        self.root, self.names = writer.root, writer.names

    def __call__(self, pencil: Pencil, given: Mapping[str, Rough]) -> None:
        found: dict[Any, Rough] = {}
        for node in self.names.nodes:
            if op := rule_of(node):
                found[node] = pencil.forward(op, [found[child] for child in node._prev])
            else:
                found[node] = given.get(canonical_name(node.label), pencil.number(node.data))
        grads = {self.root: pencil.number(1.0)}
        for node in (v for v in reversed(self.names.nodes) if v in self.names):
            saved, op = [found[v] for v in (*node._prev, node)], rule_of(node)
            for i, child in enumerate(node._prev):
                if op and child in self.names:
                    amount = pencil.apply(ops.mul, [grads[node], op.partials[i](*saved)])
                    if op is ops.div and i == 1:  # a student may also write -a / b²
                        other: Any = grads[node] * (saved[0] / saved[1] ** 2)
                        amount.error = max(amount.error, other.error)
                    grads[child] = total([grads[child], amount]) if child in grads else amount
            pencil.numbers[self.names[node]] = found[node]
            pencil.numbers[self.names.derivative(self.root, node)] = grads[node]


class NetworkByHand:
    """The formulas of the activations and the loss are those that the worked solution prints."""

    def __init__(self, writer: MatrixWriter, rows: int, has_rows: bool) -> None:
        self.rows, self.has_rows = rows, has_rows
        self.layers = range(1, writer.last + 1)
        self.is_softmax = writer.kind(writer.last) == "softmax"
        self.has_shortcut = writer.loss is cross_entropy
        self.loss, self.loss_slopes = writer.loss_terms()
        self.activations = {
            n: [
                (formula_between(a, [z]), 1.0 if a is z else slope_between(a, z, [z, a]))
                for z, a in writer.units(n)
            ]
            for n in self.layers[: -1 if self.is_softmax else None]
        }
        self.shapes = writer.v

    def __call__(self, pencil: Pencil, given: Mapping[str, Rough]) -> None:
        def part(name: str, shape: Any) -> Any:
            if isinstance(shape, list):
                return [part(f"{name}[{i}]", item) for i, item in enumerate(shape)]
            return given[name]

        params = {k: part(k, v) for k, v in self.shapes.items() if k[0] in "Wb"}
        rows = [f"[{r}]" * self.has_rows for r in range(self.rows)]
        data = [{k: part(k + row, self.shapes[k]) for k in "xy"} for row in rows]
        passes = [self.backward(pencil, self.forward(pencil, params | row)) for row in data]
        found: dict[str, Any] = {}
        for name in passes[0].keys() - params.keys():
            items = [v[name] for v in passes]
            if name == "L" or name.startswith(("dW", "db")):
                found[name] = each(_mean, *items)
            else:
                found[name] = items if self.has_rows else items[0]
        if "lr" in given:
            off = pencil.off
            for name, old in params.items():
                moved = each(lambda p, g: p - given["lr"] * g, old, found[f"d{name}"])
                found[f"new_{name}"] = params[name] = moved
            found["new_L"] = _mean(*(self.forward(pencil, params | row)["L"] for row in data))
            pencil.off = off
        pencil.numbers = {**given, **single_numbers(found)}

    def forward(self, pencil: Pencil, v: dict[str, Any]) -> dict[str, Any]:
        a = v["x"]
        for n in self.layers:
            v[f"z{n}"] = zs = [
                _dot(ws, a) + b for ws, b in zip(v[f"W{n}"], v[f"b{n}"], strict=True)
            ]
            if n in self.activations:
                pairs = zip(self.activations[n], zs, strict=True)
                a = [pencil.run(term, [z], is_forward=True) for (term, _), z in pairs]
            else:
                exps = [pencil.forward(ops.exp, [z]) for z in zs]
                a = [e / total(exps) for e in exps]
                for z in zs:
                    pencil.watch("softmax", max(zs, key=lambda other: other.value) - z)
            v[f"a{n}"] = v["yhat"] = a
        if self.has_shortcut:
            v["L"] = -_dot(v["y"], [pencil.forward(ops.log, [p]) for p in a])
        else:
            v["L"] = pencil.run(self.loss, a + v["y"], is_forward=True)
        return v

    def backward(self, pencil: Pencil, v: dict[str, Any]) -> dict[str, Any]:
        arriving = v["dyhat"] = [pencil.run(term, v["yhat"] + v["y"]) for term in self.loss_slopes]
        for n in reversed(self.layers):
            if n in self.activations:
                units = zip(self.activations[n], v[f"z{n}"], v[f"a{n}"], strict=True)
                v[f"slope{n}"] = [pencil.run(term, [z, a]) for (_, term), z, a in units]
                deltas = each(ops.mul, arriving, v[f"slope{n}"])
            elif self.has_shortcut:
                deltas = each(ops.sub, v["yhat"], v["y"])
            else:
                mean = _dot(v["yhat"], arriving)
                deltas = [p * (g - mean) for p, g in zip(v["yhat"], arriving, strict=True)]
            v[f"delta{n}"] = v[f"db{n}"] = deltas
            v[f"dW{n}"] = [[d * a for a in v[f"a{n - 1}" if n > 1 else "x"]] for d in deltas]
            if n > 1:
                arriving = v[f"da{n - 1}"] = [_dot(ws, deltas) for ws in columns(v[f"W{n}"])]
        return v


def _dot(a: Sequence[Any], b: Sequence[Any]) -> Any:
    return total([x * y for x, y in zip(a, b, strict=True)])


def _mean(*items: Any) -> Any:
    return total(items) / len(items) if items[1:] else items[0]
