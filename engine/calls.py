"""The record of a pass: which call of which module made a node. nn/record writes it.

A call's outputs keep its record in `_call`. A record refers only to older nodes and to the call
around it, and never to a module. So it makes no reference cycle.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from engine.value import Value


@dataclass(eq=False, slots=True)
class Call:
    """One call of a module, or of a function such as softmax."""

    parent: Call | None  # the call in which this one was made
    inputs: Sequence[Value]
    path: str  # the attributes that lead to the module from the outermost call, as in "attn.q"
    prefix: str  # what goes before its labels: "attn.q." in a user's module, but "" in an MLP
    position: int  # how often the outermost call had used this module before
    title: str  # what a diagram calls its nodes, such as "layer norm"
    leaves: dict[Value, str]  # the leaves in the module's own attributes, with their paths
    kind: str  # the module's class, or "" for a function


@dataclass(eq=False, slots=True)
class NeuronCall:
    """One call of a neuron. The node that keeps this record is its output, a."""

    parent: Call | None
    inputs: Sequence[Value]
    prefix: str
    time: int  # counts up with every call of a neuron
    activation: str
    weights: Sequence[Value]
    bias: Value
    z: Value | None  # None if z is the output itself


Firing = NeuronCall  # its name in the pickles of release dd9a8e1


def record_on(node: Value) -> Call | NeuronCall | None:
    return getattr(node, "_call", None)


def enclosing(record: Call | NeuronCall | None) -> list[Call]:
    """The calls in which a record lies, from the outermost inwards."""
    calls = [record] if isinstance(record, Call) else []
    while record and (record := record.parent):
        calls.append(record)
    return calls[::-1]


class Modules:
    """The call of a module in which each computed node was made. The nodes are in forward order."""

    def __init__(self, nodes: Sequence[Value]) -> None:
        self.makers = makers(nodes)
        own = {maker: _module_of(maker) for maker in dict.fromkeys(self.makers.values())}
        self.call_of = {node: own[maker] for node, maker in self.makers.items()}
        calls = filter(None, own.values())
        self._containers = {outer for call in calls for outer in enclosing(call.parent)}

    def innermost(self, node: Value) -> Call | NeuronCall | None:
        """That call, unless it calls other modules: then the node only joins those."""
        call = self.call_of.get(node)
        return None if call in self._containers else call


def _module_of(record: Call | NeuronCall) -> Call | NeuronCall | None:
    """A neuron counts as its layer, if it has one, and a function as the module that calls it."""
    if isinstance(record, NeuronCall) and (
        not record.parent or record.prefix != record.parent.prefix
    ):
        return record
    return next((call for call in enclosing(record)[::-1] if call.kind), None)


def name_of(call: Call | NeuronCall) -> str:
    return (call.path or call.kind) if isinstance(call, Call) else call.prefix[:-1] or "Neuron"


def makers(nodes: Sequence[Value]) -> dict[Value, Call | NeuronCall]:
    """The innermost call that made each computed node. The nodes are in forward order.

    A node without a record of its own belongs to the call that used it, unless it was passed in.
    """
    made: dict[Value, Call | NeuronCall] = {}
    inputs: dict[Call | NeuronCall, set[Value]] = {}
    for node in reversed(nodes):
        if not node._prev or not (maker := record_on(node) or made.get(node)):
            continue
        made[node] = maker
        for child in (v for v in node._prev if v._prev and not record_on(v)):
            call: Call | NeuronCall | None = maker
            while call and child in (inputs.get(call) or inputs.setdefault(call, set(call.inputs))):
                call = call.parent
            if call:
                made[child] = call
    return made
