"""A teacher's exercise: its given numbers, which of them vary, and what is asked."""

import copy
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from chalkgrad.examples import Example, filled, single_numbers
from chalkgrad.worksheets.by_hand import FormulaByHand, NetworkByHand, Pencil
from engine import Value
from engine.callers import warn
from engine.formatting import abridged, plain
from engine.parsing.formulas import variables
from engine.parsing.tokens import canonical_name
from engine.printing.maths import LARGEST, Math
from engine.printing.scalar_lines import ScalarWriter
from nn.analysis.matrix_lines import MatrixWriter
from nn.analysis.worked import Worked
from nn.losses import BUILT_IN

MOST_NODES, MOST_PARAMETERS = 40, 100
Names = str | Iterable[str] | None
Numbers = Mapping[str, float]


def whole_name(name: str) -> str:
    """The name without its indices."""
    return name.partition("[")[0]


class Exercise:
    """`given` has each single number by name. One that the teacher left open is nan."""

    def __init__(self, example: Example, vary: Names, ask: Names) -> None:
        self.example = example = replace(example, model=copy.deepcopy(example.model))
        self.is_network = example.model is not None
        self._by_hand: Callable[[Pencil, Any], None]
        self.given: dict[str, float] = {}
        self.shapes: dict[str, Any] = {}  # a network's givens, as lists
        answers, usual = self._read_network() if self.is_network else self._read_formula()
        if long := [name for name, x in self.given.items() if abs(x - _short(x)) > 1e-15 * abs(x)]:
            listed = ", ".join(dict.fromkeys(map(whole_name, long)))
            warn(f"the sheet rounds the long numbers of {listed} to 3 significant digits.")
        self.given = {name: _short(x) for name, x in self.given.items()}
        self.asked = _chosen("--ask", usual if ask is None else ask, answers)
        if not self.asked:
            raise ValueError(f"--ask names nothing: try --ask {','.join(usual[:3])}")
        self.must_differ = vary is None or bool(_listed(vary))
        if vary is None:
            fixed = (
                ("y", "lr")
                if self.is_network
                else [k for k, x in self.given.items() if x in (0, 1)]
            )
            vary = [name for name in self.given if whole_name(name) not in fixed]
        self.varied = _chosen("--vary", vary, {name: [name] for name in self.given})
        if unset := [k for k, x in self.given.items() if math.isnan(x) and k not in self.varied]:
            raise ValueError(f"{unset[0]} has no value: give it one, or add it to --vary")

    def _read_formula(self) -> tuple[dict[str, list[str]], list[str]]:
        """What each name that may be asked stands for, and the names that usually are."""
        values = {canonical_name(name): Value(x).data for name, x in self.example.given.items()}
        self.given = dict.fromkeys(variables(self.example.formula), math.nan)
        self.given |= {k: x for k, x in values.items() if k in (*self.given, "e", "pi")}
        if not self.given:
            raise ValueError("a worksheet varies the formula's names, and it has none: try x*y + 1")
        if not all(map(math.isfinite, values.values())):
            raise ValueError("a worksheet needs finite numbers")
        solution = self.solution(self.given, 4)
        writer, self.labels = solution.source, _labels(solution)
        assert isinstance(writer, ScalarWriter)
        self._by_hand, names, root = FormulaByHand(writer), writer.names, writer.root
        nodes = [node for node in names.nodes if node in names]
        if not 1 < len(nodes) <= MOST_NODES:
            raise ValueError(
                f"this formula has {len(nodes)} nodes, and a worksheet holds 2 to {MOST_NODES}"
            )
        computed, leaves = ([v for v in nodes if bool(v._prev) == has] for has in (True, False))
        gradients = {v: names.derivative(root, v) for v in [*computed[-2::-1], *leaves]}
        answers = {name: [name] for name in [*(names[v] for v in computed), *gradients.values()]}
        usual = [*answers]
        for node, gradient in gradients.items():  # a node stands for its value and its gradient
            answers.setdefault(names[node], []).append(gradient)
        return answers, usual

    def _read_network(self) -> tuple[dict[str, list[str]], list[str]]:
        example = self.example
        if example.model and len(example.model.parameters()) > MOST_PARAMETERS:
            raise ValueError(
                f"a worksheet holds {MOST_PARAMETERS} parameters: use a smaller network"
            )
        if example.loss not in BUILT_IN:
            raise ValueError(f"a worksheet takes {', '.join(f.__name__ for f in BUILT_IN)} as loss")
        solution = example.solution()
        self._run, values = solution.source, solution.values
        assert not isinstance(self._run, ScalarWriter)
        self.shapes = {k: v for k, v in values.items() if k in "xy" or k[0] in "Wb"}
        self.given = single_numbers(self.shapes)
        if example.lr is not None:
            self.given["lr"] = example.lr
        if any(f"[{LARGEST}]" in name for name in self.given):
            raise ValueError(f"a worksheet holds {LARGEST} inputs, rows or neurons of a layer")
        self.has_rows = isinstance(values["x"][0], list)
        writer = MatrixWriter(self._run, example.loss, solution.rounding)
        self._by_hand = NetworkByHand(writer, solution.examples, self.has_rows)
        self.head = writer.kind(last := writer.last)
        self.labels = _labels(solution)
        self.labels["yhat"] = self.labels[f"a{last}"]
        usual = [f"{part}{n}" for n in range(1, last) for part in "za"]
        usual += [f"z{last}"] * (self.head != "linear") + ["yhat", "L"]
        usual += [f"{part}{n}" for n in range(last, 0, -1) for part in ("delta", "dW")]
        if len(single_numbers({name: values[name] for name in usual})) > 30:
            usual = [name for name in usual if name[0] not in "za"]
        usual += ["new_W1", "new_L"] * ("new_L" in values)
        found = {k: v for k, v in values.items() if k in self.labels and k not in self.shapes}
        return {name: [name] for name in single_numbers(found)}, usual

    def solution(self, numbers: Numbers, decimals: int) -> Worked:
        """The real backward pass, on one copy's numbers."""
        if not self.is_network:
            return replace(self.example, given=numbers).solution(decimals)
        assert not isinstance(self._run, ScalarWriter)
        for n, layer in enumerate(self._run.layers, 1):
            for j, unit in enumerate(layer.units):
                names = [*(f"W{n}[{j}][{i}]" for i in range(len(unit.weights))), f"b{n}[{j}]"]
                for p, name in zip(unit.parameters, names, strict=True):
                    p.data = numbers[name]
        data = {name: filled(name, self.shapes[name], numbers) for name in "xy"}
        return replace(self.example, given=data, lr=numbers.get("lr")).solution(decimals)

    def by_hand(self, numbers: Numbers, decimals: int) -> Pencil:
        pencil, varied = Pencil(decimals), set(self.varied)
        self._by_hand(pencil, {k: pencil.number(x, k in varied) for k, x in numbers.items()})
        return pencil


def _labels(solution: Worked) -> dict[str, Math]:
    return {line.name: line.sides[0] for section in solution.sections for line in section.lines}


def _short(x: float) -> float:
    """A student cannot be given 1/3, or a trained weight, with all its digits."""
    is_short = math.isclose(x, typed := float(f"{x:.8g}"), rel_tol=1e-15)
    return typed if is_short else float(f"{x:.3g}")


def _listed(names: str | Iterable[str]) -> list[str]:
    words = re.split(r"[,;\s]+", names) if isinstance(names, str) else map(str, names)
    return [word for word in words if word and word.lower() != "none"]


def _chosen(option: str, names: str | Iterable[str], known: Mapping[str, list[str]]) -> list[str]:
    """The single numbers that these names stand for, in the order of the working."""

    def starting(typed: str, fold: Callable[[str], str]) -> list[str]:
        return [k for k in known if f"{fold(k)}[".startswith(f"{fold(typed)}[")]

    found: set[str] = set()
    for typed in _listed(names):
        meant = starting(typed, str) or starting(typed, lambda s: canonical_name(s).casefold())
        if len({*map(whole_name, meant)}) != 1:
            choices = ", ".join(abridged(list(dict.fromkeys(map(whole_name, known))), 40, "..."))
            advice = ". The update needs --lr" * typed.lower().startswith("new_")
            raise ValueError(plain(f"{option} has no {typed!r:.40}: choose from {choices}{advice}"))
        found.update(name for key in meant for name in known[key])
    return [name for name in known if name in found]
