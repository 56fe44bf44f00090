"""Finding neurons by their shape, in a graph that was written by hand and so has no record."""

from collections import Counter
from collections.abc import Sequence

from engine import Op, Value, ops
from engine.graph import rule_of
from engine.printing.formulas import function_name
from engine.weighted_sums import Sum, weighted_sums
from nn.module import Parameter
from nn.record.layers import Unit
from viz.graph_view import GraphView


def find_units(view: GraphView, nodes: Sequence[Value], guess: bool) -> dict[Unit, list[Value]]:
    """Return the neurons among these nodes, each with the nodes that it is made of.

    `guess` lets any leaf be a weight.
    """
    everything = view.names.nodes
    roots = set(view.roots)
    # In a graph that has Parameters, only those can be weights. In any other, names give a hint.
    has_parameters = any(isinstance(node, Parameter) for node in everything)

    def rank(node: Value) -> int:
        """Score how much a factor looks like a weight. The score is 0 if it cannot be one."""
        if has_parameters or node._prev or node not in view.names:
            return int(isinstance(node, Parameter))
        return 2 if view.names[node].lower().startswith("w") else 1

    def as_unit(z: Value, found: Sum) -> Unit | None:
        """Read a sum as weights times inputs, plus at most a bias. Return None if it is not."""
        pairs = [(b, a) if rank(b) > rank(a) else (a, b) for a, b in found.products]
        if not pairs or len(found.others) > 1 or any(v._prev for v in found.others):
            return None
        if any(not rank(w) or isinstance(x, Parameter) for w, x in pairs):
            return None
        bias = found.others[0] if found.others else None
        return Unit([w for w, _ in pairs], [x for _, x in pairs], bias, z, z, "linear")

    uses = Counter(v for node in everything for v in node._prev if v._prev)
    free = set(nodes)
    keep = {v for v in uses if v not in free or uses[v] > 1 or (has_parameters and v.label)} | roots
    sums = weighted_sums(nodes, keep)
    if not (has_parameters or guess):
        sums = {z: found for z, found in sums.items() if rule_of(z) is ops.weighted_sum}
    units = {z: unit for z in nodes if z in sums and (unit := as_unit(z, sums[z]))}
    for node in nodes:
        z = node._prev[0]
        op = rule_of(node) or Op(node._op, float)
        is_activation = len(node._prev) == 1 and op.family not in ("power", "neg", "detach")
        if is_activation and z in units and uses[z] == 1 and z not in roots:
            units[z].a = node
            units[z].activation = function_name(op)
    in_order = sorted(units.values(), key=lambda u: (len(u.weights[0].label), u.weights[0].label))
    return {unit: [unit.z, unit.a, *sums[unit.z].inside] for unit in in_order}
