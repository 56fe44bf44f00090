"""Scalar automatic differentiation. The core is ops.py and value.py; the rest stands on it."""

from engine import copying, ops  # noqa: F401  (importing `copying` teaches Values to be copied)
from engine.calculus import grad, jvp
from engine.check import gradcheck
from engine.compiled import compile_batch
from engine.explain.nudging import nudge
from engine.explain.paths import why
from engine.explain.step import Step
from engine.explain.walking import Walk, walk
from engine.mistakes import check_op
from engine.ops import Op, maximum, minimum
from engine.parsing import parse
from engine.value import Value, dot

__all__ = [
    "Value",
    "Op",
    "ops",
    "dot",
    "maximum",
    "minimum",
    "grad",
    "jvp",
    "gradcheck",
    "check_op",
    "walk",
    "Walk",
    "Step",
    "why",
    "nudge",
    "parse",
    "compile_batch",
]
