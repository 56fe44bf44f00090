"""Whether one trace holds for every call: the function must build the same graph each time."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache

from engine import ops
from engine.compiled.plain import STALE
from engine.compiled.reach import GLOBAL_RANDOM, Reach
from engine.compiled.trace import CannotCompile, Trace, Traced
from engine.graph import forward_order, rule_of
from engine.ops import Op
from engine.symbolic import Applied, Symbol, Term, forward_formula, partial_formula
from engine.value import Value


class Impure(Exception):
    """Raised when one trace would not hold for every call, so the function must run on Values."""


def check_repeats(
    first: Trace, trace_again: Callable[[], Trace], reach: Callable[[], Reach]
) -> Trace:
    """Trace a second time, and return that trace. Raise if it differs from the first.

    If the second call leaves the same graph and the same state as the first, so will every later
    call.
    """
    after_first = reach().summary
    try:
        second = trace_again()
    except CannotCompile:
        raise Impure("it uses a number that it kept from its last call") from None
    for (name, old), new in zip(after_first, reach().summary, strict=False):
        if (name, old) != new:
            if name == new[0] == GLOBAL_RANDOM:
                raise CannotCompile("it draws random numbers, which a trace would freeze")
            raise Impure(f"each call changes `{name}`")
    if signature(second) != signature(first):
        raise Impure("it builds a different graph on each call")
    made_first = {id(node) for node in first.nodes if isinstance(node, Traced)}
    if not made_first.isdisjoint(map(id, second.nodes)):
        # A node was kept from the first call, as a cached_property would keep it.
        raise Impure(STALE)
    return second


def signature(traced: Trace) -> list[Hashable]:
    """The whole graph as a list, which is equal for two traces that compute the same."""
    place = {id(v): i for i, v in enumerate([*traced.inputs, *traced.params])}
    entries: list[Hashable] = [len(traced.inputs), len(traced.params)]
    describe = cache(_op_signature)
    for node in traced.nodes:
        if id(node) in place:
            continue
        place[id(node)] = len(place)
        if not isinstance(node, Traced):
            entries.append(repr(node.data))
        elif not node._rule:
            raise Impure("it uses an activation that it kept from its last call")
        else:
            entries.append((describe(node._rule), *map(place.get, map(id, node._prev))))
    return [*entries, *map(place.get, map(id, traced.outputs))]


def check_constants(traced: Trace) -> None:
    """Raise if a node from before the trace depends on a parameter or an input.

    The plan treats a node that the trace did not make as a constant, so it must not change.
    """
    older: Sequence[Value] = [v for v in traced.nodes if v._prev and not isinstance(v, Traced)]
    moving = {*traced.params, *traced.inputs} if older else set()
    for node in forward_order(older):
        if any(child in moving or isinstance(child, Traced) for child in node._prev):
            if rule_of(node):
                raise Impure(STALE)
            name = node.label or node._op
            raise CannotCompile(f"{name!r} is a closure node; write it as Op(name, f, partial)")


def _op_signature(op: Op) -> Hashable:
    """Return a key that is equal for two Ops that compute the same.

    A built-in Op is its own key. A user's Op may read a variable, so its key holds its formulas as
    they are now.
    """
    if all(getattr(partial, "__module__", "") == ops.__name__ for partial in op.partials):
        return op
    terms = [forward_formula(op), *(partial_formula(op, i) for i in range(len(op.partials)))]
    is_called = any(term is None for term in terms)  # the plan then calls the Op's own functions
    called_op = op if is_called else None
    return called_op, *map(_term_signature, terms)


def _term_signature(term: Term | None) -> Hashable:
    """Return a formula as nested tuples, which can be compared, as a Formula cannot."""
    if isinstance(term, Symbol):
        return "symbol", term.index
    if not isinstance(term, Applied):
        return repr(term)
    is_built_in = term.op.partials[0].__module__ == ops.__name__
    inner = None if is_built_in else forward_formula(term.op)
    return term.op, _term_signature(inner), *map(_term_signature, term.args)
