"""The lines of working for a stack of layers, in matrices and deltas."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from engine import Value, ops
from engine.printing.equations import (
    Line,
    Numbers,
    Rounding,
    arranged,
    equation,
    flat,
    given,
    together,
)
from engine.printing.maths import (
    LARGEST,
    Math,
    brackets,
    call,
    derivative,
    factor,
    fraction,
    function_symbol,
    group,
    joined,
    numeral,
    row,
    scripts,
    transposed,
    typeset,
    variable,
)
from engine.symbolic import (
    Symbol,
    Term,
    clamp_note,
    evaluate,
    formula_between,
    on_paper,
    slope_between,
    total,
)
from nn.analysis.stack import StackPass
from nn.losses import TINY, Loss, bce, bce_with_logits, binary_cross_entropy, cross_entropy

L, RATE, NAN = variable("L"), variable("eta"), math.nan
FUNCTIONS = {"linear": "There is no activation", "relu": "ReLU", "leaky_relu": "leaky ReLU"}
FUNCTIONS |= {"sigmoid": "the sigmoid", "tanh": "tanh", "step": "the threshold (1 from 0 on)"}


def product(a: Numbers, b: Numbers, sign: str = "") -> Math:
    """Two arrays of numerals, multiplied. Single numbers get a dot between them."""
    left, right = arranged(a), factor(arranged(b))
    if left.kind != "matrix" or right.kind != "matrix":
        sign = "·"
    return row(left, *[sign] * bool(sign), right)


def times(W: list[list[float]], x: Sequence[float], b: Sequence[float]) -> list[float]:
    products = ([w * v for w, v in zip(ws, x, strict=True)] for ws in W)
    return [on_paper([*terms, bias]) for terms, bias in zip(products, b, strict=True)]


def columns(W: list[list[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*W, strict=True)]


class MatrixWriter:
    """It writes the lines for one example. `v` holds its numbers by name."""

    def __init__(self, run: StackPass, loss: Loss, rounding: Rounding) -> None:
        self.run, self.loss, self.rounding = run, loss, rounding
        self.v, self.last = run.numbers(), len(run.layers)

    def symbol(self, letter: str, n: int | None = None, index: Sequence[int] = ()) -> Math:
        """Bold for a vector or a matrix. a is x before the first layer, and ŷ after the last."""
        if letter == "a" and n in (0, self.last):
            letter, n = "yhat" if n else "x", None
        is_several = len(flat(self.v[f"{letter}{n or ''}"])) > 1
        return variable(letter, n, index, bold=is_several and not index)

    def line(self, words: str, name: str, layer: int, symbols: Sequence[Math], *how: Any) -> Line:
        """`how` is `write`, `compute` and the operands."""
        write, compute, *operands = how
        return equation(
            words, symbols, write, compute, operands, self.v[name], self.rounding,
            name=name, layer=layer,
        )  # fmt: skip

    def entry_by_entry(self, terms: Sequence[Term | None], *operands: list[float]) -> list[Any]:
        """The `how` of a column in which entry j is terms[j], over each operand's entry j."""

        def write(*shown: list[Math]) -> Math:
            rows = zip(terms, columns(list(shown)), strict=True)
            return arranged([typeset(t, row.__getitem__) for t, row in rows if t is not None])

        def compute(*shown: list[float]) -> list[float]:
            rows = zip(terms, columns(list(shown)), strict=True)
            return [NAN if term is None else evaluate(term, row) for term, row in rows]

        return [write, compute, *operands]

    def data(self) -> Iterator[Line]:
        target = "The target"
        if self.loss is cross_entropy and 1.0 in self.v["y"]:
            target += ", with a 1 for the right class"
        yield given("The input", self.symbol("x"), self.v["x"], self.rounding, name="x")
        yield given(target, self.symbol("y"), self.v["y"], self.rounding, name="y")

    def parameters(self) -> Iterator[Line]:
        for n in range(1, self.last + 1):
            words = f"The weights and biases of layer {n}"
            words += ". Each row belongs to one neuron" * (n == 1)
            W, b = (given(words, self.symbol(c, n), self.v[f"{c}{n}"], self.rounding) for c in "Wb")
            yield together(W, b)

    def forward(self) -> Iterator[Line]:
        for n in range(1, self.last + 1):
            z, W, b = (self.symbol(letter, n) for letter in "zWb")
            yield self.line(
                f"The weighted sums of layer {n}", f"z{n}", n,
                [z, row(W, self.symbol("a", n - 1), "+", b)],
                lambda W, x, b: row(product(W, x), "+", factor(arranged(b))), times,
                self.v[f"W{n}"], self.v[f"a{n - 1}" if n > 1 else "x"], self.v[f"b{n}"],
            )  # fmt: skip
            yield self.activation(n)
        yield self.loss_line()

    def units(self, n: int) -> list[tuple[Value, Value]]:
        units = self.run.layers[n - 1].units
        outputs = self.run.yhat if n == self.last else [unit.a for unit in units]
        return [(unit.z, a) for unit, a in zip(units, outputs, strict=True)]

    def kind(self, n: int) -> str:
        return (self.run.head if n == self.last else "") or self.run.layers[n - 1].activation

    def function(self, n: int) -> Math:
        kind = self.kind(n)
        is_known = kind in FUNCTIONS or kind == "softmax"
        name = {"leaky_relu": "LeakyReLU", "step": "threshold"}.get(kind, kind)
        return function_symbol(name if is_known else "f")

    def shared(self, terms: Sequence[Term | None], n: int) -> list[Math]:
        """The formula over the vectors z and a, if all neurons have the same one."""
        vectors = [self.symbol("z", n), self.symbol("a", n)]
        sign = "⊙" if len(terms) > 1 else "·"
        found = {
            None if term is None else typeset(term, vectors.__getitem__, sign) for term in terms
        }
        return [m for m in found if m and len(found) == 1]

    def activation(self, n: int) -> Line:
        kind, z, a = self.kind(n), self.symbol("z", n), self.symbol("a", n)
        zs, f = self.v[f"z{n}"], self.function(n)
        if kind == "softmax":
            words = "Softmax turns the scores into probabilities"
            return self.line(words, f"a{n}", n, [a, call(f, z)], _softmax_in_numbers, _softmax, zs)
        terms = [formula_between(out, [inside]) for inside, out in self.units(n)]
        write, compute, _ = self.entry_by_entry(terms, zs)
        if kind == "linear":
            return self.line(FUNCTIONS[kind], f"a{n}", n, [a, z], write, compute, zs)
        symbols = [a, call(f, z), *([] if kind in FUNCTIONS else self.shared(terms, n))]
        words = f"Apply {FUNCTIONS.get(kind, 'the activation')}" + " to each" * (len(zs) > 1)
        return self.line(words, f"a{n}", n, symbols, write, compute, zs)

    def slope(self, n: int) -> Line:
        terms = [slope_between(a, z, [z, a]) for z, a in self.units(n)]
        words = "The slope of the activation"
        if self.kind(n) in ("relu", "leaky_relu"):
            words += ". Here step is 1 for a number above 0, and 0 otherwise"
        how = self.entry_by_entry(terms, self.v[f"z{n}"], self.v[f"a{n}"])
        return self.line(words, f"slope{n}", n, [self.prime(n), *self.shared(terms, n)], *how)

    def prime(self, n: int) -> Math:
        return call(scripts(self.function(n), above=Math("mark", "′")), self.symbol("z", n))

    def output_symbols(self) -> list[Math]:
        """Each ŷ, and then each y."""
        sizes = {"yhat": len(self.v["yhat"]), "y": len(self.v["y"])}
        return [variable(s, None, (j,) * (n > 1)) for s, n in sizes.items() for j in range(n)]

    def loss_terms(self) -> tuple[Term | None, list[Term | None]]:
        """L and each dL/dŷ, over `output_symbols`."""
        run, n = self.run, len(self.run.yhat)
        if not run.loss_applies_head:
            known = [*run.yhat, *run.y]
            return formula_between(run.L, known), [slope_between(run.L, p, known) for p in run.yhat]
        pairs = [(Symbol(j), Symbol(n + j)) for j in range(n)]
        if run.head == "softmax":
            used = [y * ops.log(p) for (p, y), t in zip(pairs, self.v["y"], strict=True) if t]
            return -total(used), [-(y / p) for p, y in pairs]
        each = [[f(p, y, None) for p, y in pairs] for f in (bce.textbook_value, bce.textbook[0])]
        return (
            (total(each[0]), each[1]) if n == 1 else (total(each[0]) / n, [t / n for t in each[1]])
        )

    def loss_line(self) -> Line:
        term, symbols = self.loss_terms()[0], self.output_symbols()
        name = getattr(self.loss, "__name__", "")
        words = {
            "half_squared_error": "The loss, half the squared error",
            "mse": "The loss, the mean squared error",
            "cross_entropy": "The loss, cross-entropy. A class whose target is 0 adds nothing",
        }.get(name, "The loss, binary cross-entropy" if self.is_bce else "The loss")
        pairs = zip(self.v["yhat"], self.v["y"], strict=False)
        if self.loss is binary_cross_entropy and any(p != y and not TINY < p < 1 for p, y in pairs):
            term = None
            words += ". The output has rounded to 0 or 1, so its log is clamped at −100, as in "
            words += "PyTorch. A linear head with bce_with_logits needs no clamp"
        if term is None or (len(self.v["yhat"]) > LARGEST and self.loss is not cross_entropy):
            left = [L, call(Math("text", "loss"), self.symbol("a", self.last), self.symbol("y"))]
            return self.line(words, "L", 0, left, None, lambda: NAN)
        return self.line(
            words, "L", 0, [L, typeset(term, symbols.__getitem__)],
            lambda shown: typeset(term, shown.__getitem__), lambda shown: evaluate(term, shown),
            self.v["yhat"] + self.v["y"],
        )  # fmt: skip

    @property
    def is_bce(self) -> bool:
        return self.loss in (binary_cross_entropy, bce_with_logits)

    def loss_slope(self) -> Line:
        terms, symbols = self.loss_terms()[1], self.output_symbols()
        known = [term for term in terms if term is not None]

        def write(shown: list[Math]) -> Math:
            return arranged([typeset(term, shown.__getitem__) for term in known])

        sides = [derivative(L, self.symbol("a", self.last))]
        edges = (
            (v, i) for v in self.run.grads for i, p in enumerate(v._prev) if p in self.run.yhat
        )
        words = "How the loss changes with the output"
        words += ". This is clamped, as in PyTorch" * any(clamp_note(*edge) for edge in edges)
        return self.line(
            words, "dyhat", 0,
            [*sides, write(symbols)] if len(known) == len(terms) else sides, write,
            lambda shown: [NAN if term is None else evaluate(term, shown) for term in terms],
            self.v["yhat"] + self.v["y"],
        )  # fmt: skip

    def backward(self, n: int) -> Iterator[Line]:
        if n == self.last:
            yield self.loss_slope()
        if self.kind(n) not in ("linear", "softmax"):
            yield self.slope(n)
        yield self.delta(n)
        delta, before = self.symbol("delta", n), self.symbol("a", n - 1)
        deltas, inputs = self.v[f"delta{n}"], self.v[f"a{n - 1}" if n > 1 else "x"]
        outer = [[d * a for a in inputs] for d in deltas]
        line = self.parameter_line(
            "Each weight's gradient is its neuron's delta times its input", "W", n,
            row(delta, transposed(before) if len(inputs) > 1 else before), outer,
            lambda d, a: product(d, [a]), lambda d, a: [[x * y for y in a] for x in d],
            deltas, inputs,
        )  # fmt: skip
        line.factors = [[d] * len(inputs) for d in deltas], [inputs] * len(deltas)
        yield line
        words = "Each bias's gradient is its neuron's delta"
        yield self.parameter_line(words, "b", n, delta, deltas, arranged, list, deltas)
        if n > 1:
            yield self.line(
                f"Pass the gradient back to layer {n - 1}, through the weights", f"da{n - 1}", n,
                [derivative(L, before), self.passed_back(n)], product,
                lambda W, d: times(W, d, [0.0] * len(W)), columns(self.v[f"W{n}"]), deltas,
            )  # fmt: skip

    def parameter_line(
        self, words: str, letter: str, n: int, formula: Math, usual: Numbers, *how: Any
    ) -> Line:
        """A loss with a penalty on the weights adds a term to the usual gradient."""
        (write, compute, *operands), name = how, f"d{letter}{n}"
        left = derivative(L, self.symbol(letter, n))
        pairs = list(zip(flat(self.v[name]), flat(usual), strict=True))
        if all(math.isclose(real, part, rel_tol=1e-9) or math.isnan(real) for real, part in pairs):
            return self.line(words, name, n, [left, formula], *how)
        width = len(pairs) // len(usual)
        rest = [[a - b for a, b in pairs[i : i + width]] for i in range(0, len(pairs), width)]
        return self.line(
            f"{words}. The loss also uses them directly, which adds R", name, n,
            [left, row(formula, "+", variable("R", bold=len(pairs) > 1))],
            lambda R, *shown: row(write(*shown), "+", factor(arranged(R))),
            lambda R, *shown: [a + b for a, b in zip(flat(R), flat(compute(*shown)), strict=True)],
            rest, *operands,
        )  # fmt: skip

    def passed_back(self, n: int) -> Math:
        return row(transposed(self.symbol("W", n)), self.symbol("delta", n))

    def delta(self, n: int) -> Line:
        is_last, deltas = n == self.last, self.v[f"delta{n}"]
        left = [self.symbol("delta", n), derivative(L, self.symbol("z", n))]
        yhat, y, size = self.symbol("a", self.last), self.symbol("y"), len(deltas)
        upstream = self.v["dyhat" if is_last else f"da{n}"]
        arriving = derivative(L, yhat) if is_last else brackets(self.passed_back(n + 1))
        if is_last and (divisor := self.shortcut()):

            def difference(p: Math, t: Math) -> Math:
                whole = row(p, "−", factor(t))
                share = fraction(numeral("1"), numeral(str(divisor)))
                return whole if divisor == 1 else row(share, brackets(whole))

            words = (
                "Delta of the output layer. The slope of the sigmoid cancels the denominator of "
                "the loss's derivative" + f", and the mean divides by {size}" * (size > 1)
                if self.is_bce
                else "Delta of the output layer. The derivative of softmax has the probability as "
                "a factor. That cancels the division above, and the targets add up to 1"
            )
            return self.line(
                words, f"delta{n}", n, [*left, difference(yhat, y)],
                lambda p, t: difference(arranged(p), arranged(t)),
                lambda p, t: [on_paper([a, -b]) / divisor for a, b in zip(p, t, strict=True)],
                self.v["yhat"], self.v["y"],
            )  # fmt: skip
        if self.kind(n) == "softmax":
            mean = row(transposed(yhat), arriving)
            return self.line(
                "Delta of the output layer. In softmax, each score changes every output",
                f"delta{n}", n, [*left, row(yhat, "⊙", brackets(row(arriving, "−", mean)))],
                lambda p, g, s: row(arranged(p), "⊙", brackets(row(arranged(g), "−", factor(s)))),
                lambda p, g, s: [a * (b - s) for a, b in zip(p, g, strict=True)],
                self.v["yhat"], upstream, times([self.v["yhat"]], upstream, [0.0])[0],
            )  # fmt: skip
        if self.kind(n) == "linear":
            words = f"Delta of layer {n}. Without an activation, the slope is 1"
            return self.line(words, f"delta{n}", n, [*left, arriving], arranged, list, upstream)
        line = self.line(
            f"Delta of layer {n}: the gradient that arrives, times the slope", f"delta{n}", n,
            [*left, row(arriving, "⊙" if size > 1 else "·", self.prime(n))],
            lambda g, s: product(g, s, "⊙"), lambda g, s: list(map(float.__mul__, g, s)),
            upstream, self.v[f"slope{n}"],
        )  # fmt: skip
        line.factors = upstream, self.v[f"slope{n}"]
        return line

    def shortcut(self) -> int:
        """k, if the output's delta is (ŷ - y) / k by the usual argument; otherwise 0."""
        fits = self.kind(self.last) == "sigmoid" if self.is_bce else self.loss is cross_entropy
        k = len(self.v["yhat"]) if self.is_bce else 1
        numbers = zip(self.v["yhat"], self.v["y"], self.v[f"delta{self.last}"], strict=False)
        holds = all(
            math.isclose((p - y) / k, d, rel_tol=1e-6, abs_tol=1e-12) for p, y, d in numbers
        )
        return k if fits and holds else 0


def _softmax(zs: list[float]) -> list[float]:
    exps = [math.exp(z - max(zs)) for z in zs]
    return [e / sum(exps) for e in exps]


def _softmax_in_numbers(zs: list[Math]) -> Math:
    exps = [scripts(Math("symbol", "e"), above=z) for z in zs]
    if len(zs) > 4:  # the sum would not fit a line
        return call(Math("text", "softmax"), arranged(zs))
    return row(fraction(numeral("1"), joined("+", exps)), arranged(exps))


def new(symbol: Math) -> Math:
    return scripts(symbol, Math("text", "new"))


def mean_line(
    words: str, symbol: Math, each: list[Numbers], result: Numbers, rounding: Rounding, **more: Any
) -> Line:
    def write(*shown: Numbers) -> Math:
        share = fraction(numeral("1"), numeral(str(len(shown))))
        return joined("+", (group(share, "·", factor(arranged(item))) for item in shown))

    def compute(*shown: Numbers) -> list[float]:
        return [on_paper(parts) / len(shown) for parts in columns([flat(item) for item in shown])]

    return equation(words, [symbol], write, compute, each, result, rounding, **more)


def update_line(
    words: str,
    symbol: Math,
    operands: list[Numbers],
    result: Numbers,
    rounding: Rounding,
    **more: Any,
) -> Line:
    """The operands are the parameters, the learning rate and the gradient."""
    return equation(
        words,
        [new(symbol), row(symbol, "−", RATE, derivative(L, symbol))],
        lambda p, rate, g: row(arranged(p), "−", group(product(rate, g))),
        lambda p, rate, g: [
            on_paper([a, -rate * b]) for a, b in zip(flat(p), flat(g), strict=True)
        ],
        operands,
        result,
        rounding,
        **more,
    )
