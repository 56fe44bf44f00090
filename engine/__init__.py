"""Scalar automatic differentiation. The core is ops.py and value.py; the rest builds on it."""

from engine import ops
from engine.calculus import grad, jvp
from engine.checks.check_op import check_op
from engine.checks.gradcheck import gradcheck
from engine.compiled import compile_batch
from engine.lookup import pick
from engine.ops import Op, maximum, minimum
from engine.parsing.formulas import parse
from engine.repl import Step, Walk, nudge, walk, why
from engine.support.released import keep_old_names
from engine.value import Value, dot

__all__ = [
    "Value", "Op", "ops", "dot", "maximum", "minimum", "grad", "jvp", "gradcheck", "check_op",
    "walk", "Walk", "Step", "why", "nudge", "parse", "compile_batch", "pick",
]  # fmt: skip

keep_old_names({
    "engine.checks.gradcheck": ["engine.check"],
    "engine.checks.check_op": ["engine.mistakes"],
    "engine.checks.finite_differences": ["engine.differences"],
    "engine.marking.bands": ["engine.explain.marking"],
    "engine.marking.quiz": ["engine.explain.quiz"],
    "engine.parsing.formulas": ["engine.parsing.parser"],
    "engine.parsing.source": ["engine.parsing.translation"],
    "engine.repl": [f"engine.explain.{name}" for name in ("walking", "step", "paths", "nudging")],
    "engine.support.callers": ["engine.callers"],
    "engine.support.copying": ["engine.copying"],
    "engine.support.errors": ["engine.errors"],
    "engine.support.formatting": ["engine.formatting", "engine.text"],
})  # fmt: skip
