"""Typed formulas and typed answers. Python's `ast` reads them, and no code is ever run."""

import ast
import math
import re
import warnings
from collections.abc import Mapping

from engine import ops
from engine.callers import warn
from engine.ops import Op
from engine.parsing import messages
from engine.parsing.translation import Translation, python_name
from engine.value import Value, record

LONGEST = 10_000  # characters
DEEPEST = 100  # brackets inside brackets
OPERATORS = {ast.Add: ops.add, ast.Sub: ops.sub, ast.Mult: ops.mul, ast.Div: ops.div}
FUNCTIONS = {
    **{op.name.lower(): op for op in (ops.exp, ops.log, ops.sqrt, ops.sin, ops.cos, ops.absolute)},
    **{op.name.lower(): op for op in (ops.relu, ops.sigmoid, ops.tanh, ops.softplus)},
    "leaky_relu": ops.leaky_relu(0.01),
    "ln": ops.log,
    "σ": ops.sigmoid,
    "pow": ops.raise_to,
    **dict.fromkeys(["max", "maximum"], ops.maximum),
    **dict.fromkeys(["min", "minimum"], ops.minimum),
}
Operand = Value | float


def parse(text: str, /, **values: Operand) -> Value:
    """Build the graph of a formula, and return the result of its last statement.

    >>> parse("q = x + y; f = q * z", x=-2, y=5, z=-4).data
    -12.0
    """
    reader = _Reader(text, {})
    for name, x in values.items():
        label = reader.text.spelling.get(python_name(name), name)
        reader.scope[python_name(name)] = x if isinstance(x, Value) else Value(x, label=label)
    result = reader.result()
    return result if isinstance(result, Value) else Value(result)


def variables(text: str) -> list[str]:
    """The names that a formula needs values for, in the order in which it uses them."""
    needed: dict[str, None] = {}
    known = {"pi"}
    for statement in _Reader(text, {}).syntax().body:
        nodes = list(ast.walk(statement))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        called |= {n.left for n in nodes if isinstance(n, ast.BinOp) and _is_power_of_e(n)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        for name in sorted(names, key=lambda name: (name.lineno, name.col_offset)):
            if isinstance(name.ctx, ast.Load) and name.id not in known:
                needed[name.id] = None
        known.update(name.id for name in names)
    return list(needed)


def read_number(text: str) -> float:
    """A number or a little arithmetic, as a person types it.

    >>> read_number("0,25"), read_number("−1/4"), read_number("2.5 × 10^-1")
    (0.25, -0.25, 0.25)
    """
    words = {"inf": math.inf, "infinity": math.inf, "nan": math.nan}
    text = text.strip().lower().replace("∞", "inf").removeprefix("=")
    text = re.sub(r"(?<=[\d) ])x(?=[-−\d(. ])", "*", text)  # among numbers, x means times
    if names := [name for name in variables(text) if name not in words]:
        raise ValueError(f"{names[0]} is a name: put in its number")
    result = _Reader(text, words).result()
    return result.data if isinstance(result, Value) else result


def _is_power_of_e(node: ast.BinOp) -> bool:
    """Only as a base is e Euler's number. Elsewhere it is as likely a variable left unset."""
    return isinstance(node.op, ast.Pow) and getattr(node.left, "id", "") == "e"


class _Reader:
    def __init__(self, text: str, scope: Mapping[str, Operand]) -> None:
        if not isinstance(text, str):
            raise TypeError(f'a formula is text, such as "x * y", not a {type(text).__name__}')
        if len(text) > LONGEST:
            raise ValueError(
                f"the formula has {len(text):,} characters, and the limit is {LONGEST:,}: "
                "build a graph of this size in Python"
            )
        self.text = Translation(text, FUNCTIONS)
        self.scope = dict(scope)
        self.unused: dict[str, ast.stmt] = {}
        self.unnamed: dict[int, Value] = {}  # by id: results that no statement has named yet

    def result(self) -> Operand:
        statements = self.syntax().body
        if not statements:
            raise self.text.error("the formula is empty: write one such as x * y + 1", 0)
        for statement in statements[:-1]:
            if isinstance(statement, ast.Expr):
                raise self._error("this result is never used: name it, as in q = x + y", statement)
            self._statement(statement)
        result = self._statement(statements[-1])
        for name, statement in self.unused.items():
            if statement is statements[-1]:
                continue
            after = self.text.original[self._place(statements[statements.index(statement) + 1]) :]
            if after[:1] in "+-−–":
                message = f"{name} is never used. If this continues the line above, join the two"
                raise self.text.error(message, len(self.text.original) - len(after))
            warn(f"the formula never uses {name}: its result is its last statement")
        return result

    def syntax(self) -> ast.Module:
        depth = 0
        for place, c in enumerate(self.text.original):
            depth += (c in "([{") - (c in ")]}")
            if depth > DEEPEST:
                raise self.text.error(f"brackets nest more than {DEEPEST} deep here", place)
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text.source)
        except (RecursionError, MemoryError):
            raise self.text.error("this nests too deeply: split it into statements", 0) from None
        except SyntaxError as error:
            lines = self.text.source.split("\n")
            line = min(error.lineno or 1, len(lines))
            message, column = messages.on_syntax(lines[line - 1], error)
            raise self.text.error(message, self.text.place(line, column)) from None

    def _statement(self, statement: ast.stmt) -> Operand:
        match statement:
            case ast.Expr(value=expression):
                return self._evaluate(expression)
            case ast.Assign(targets=[ast.Name(id=name)], value=expression):
                result, label = self._evaluate(expression), self.text.spelling.get(name, name)
                self.unused[name] = statement
                if not isinstance(result, Value):
                    if name in self.scope:
                        raise self._error(f"{name} is given two values: keep one", statement)
                    result = Value(result, label=label)
                elif id(result) in self.unnamed:
                    self.unnamed.pop(id(result)).named(label)
                self.scope[name] = result
                return result
        raise self._error("write an expression, or name = expression", statement)

    def _evaluate(self, expression: ast.expr) -> Operand:
        results: list[Operand] = []
        stack: list[ast.expr | tuple[Op]] = [expression]
        while stack:  # a long sum nests as deeply as it is long, so no recursion
            match stack.pop():
                case (Op() as op,):
                    n = len(op.partials)
                    results[-n:] = [self._apply(op, results[-n:])]
                case ast.Constant(value=int() | float() as x) as node if not isinstance(x, bool):
                    if not abs(x) < 1e308:
                        raise self._error("this number is too large for a float", node)
                    results.append(float(x))
                case ast.Name() as node:
                    results.append(self._look_up(node))
                case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                    stack.append(operand)
                case ast.expr() as node:
                    op, operands = self._operation(node)
                    stack += [(op,), *reversed(operands)]
        return results[0]

    def _operation(self, node: ast.expr) -> tuple[Op, list[ast.expr]]:
        match node:
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return ops.neg, [operand]
            case ast.BinOp(right=right) if _is_power_of_e(node) and "e" not in self.scope:
                return ops.exp, [right]
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return ops.raise_to, [left, right]
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)], [left, right]
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name not in self.scope:
                op = FUNCTIONS.get(name.lower() if name.isascii() else name)
                if op is None:
                    raise self._error(messages.on_function(name, FUNCTIONS), node)
                if len(args) != len(op.partials):
                    message = f"{name} takes {len(op.partials)} argument(s), not {len(args)}"
                    raise self._error(message, node)
                return op, args
            case ast.Call(func=ast.Name(id=name), args=[first], keywords=[]):
                raise self._error(f"{name} is no function: write {name}*(...) for a product", first)
        raise self._error(messages.on_form(node), node)

    def _apply(self, op: Op, operands: list[Operand]) -> Operand:
        if op is ops.raise_to and not isinstance(exponent := operands[1], Value):
            op, operands = ops.power(exponent), operands[:1]
        if not any(isinstance(x, Value) for x in operands):
            return record(op, operands).data  # arithmetic on plain numbers stays a plain number
        result: Value = op(*operands)
        self.unnamed[id(result)] = result
        return result

    def _look_up(self, node: ast.Name) -> Operand:
        name = node.id
        self.unused.pop(name, None)
        if name in self.scope:
            return self.scope[name]
        if name == "pi":
            return math.pi
        raise self._error(
            messages.on_name(self.text.spelling.get(name, name), self.scope, FUNCTIONS), node
        )

    def _place(self, node: ast.expr | ast.stmt) -> int:
        line = self.text.source.split("\n")[node.lineno - 1]
        column = len(line.encode()[: node.col_offset].decode())  # ast counts bytes
        return self.text.place(node.lineno, column)

    def _error(self, message: str, node: ast.expr | ast.stmt) -> ValueError:
        return self.text.error(message, self._place(node))
